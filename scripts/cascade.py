"""Choose the band of cascade/fast+general on validation rows: python scripts/cascade.py [--test] [--speed]

Run it whenever either checkpoint changes. It writes sarcdemo/detectors/cascade_bands.json.

A few hundred rows cannot tell nearby bands apart by their F1, so the best of them would be chosen by luck. It takes
the widest band around the threshold that is still quick enough on tweets, since `general` is the better model.
"""

import argparse
import json
import time
from collections.abc import Sequence
from functools import cache
from statistics import fmean

import sarcdemo
from sarcdemo.cli.output import print_table, showing_progress
from sarcdemo.core import Detector, Example, Options, Post, Prediction
from sarcdemo.data import catalog
from sarcdemo.data.datasets.sampling import hash_rank
from sarcdemo.detectors import cascade, registry
from sarcdemo.evaluation.measured import BENCHMARKS, measured, score_line
from sarcdemo.evaluation.metrics import Answers, measure
from sarcdemo.files import shipped
from sarcdemo.predicting.prediction_cache import predict_stored

TWEETS = ("semeval", "ghosh", "isarcasm")
MARGINS = [step / 100 for step in range(1, 31)]
SPEED_UP = 3.15  # the target is 3; timed on other tweets, a band can come out slower than its estimate
TIMED_TWEETS = 50  # of each source
TIMED_TEST_TWEETS = 150
AS_BENCHMARKS = Options(any_language=True)


def validation_rows(source: str, count: int, parts: Sequence[Detector]) -> list[Example]:
    rows = sorted(catalog.load(source).validation, key=lambda row: hash_rank(row.post.text))[:count]
    leaky = [part for part in parts if part.count_seen([row.post for row in rows])]
    return [row for row in rows if not any(part.count_seen([row.post]) for part in leaky)]


def processor_seconds(detector: Detector, posts: Sequence[Post]) -> float:
    """Time a loaded model, without the prediction cache."""
    for part in detector.parts():
        part.predict(posts[:2])
    started = time.process_time()
    detector.predict(posts)
    return time.process_time() - started


@cache
def answers_of(part: Detector, posts: tuple[Post, ...]) -> dict[Post, Prediction]:
    return dict(zip(posts, predict_stored(part, posts), strict=True))


def mean_f1(detector: Detector, rows: dict[str, list[Example]]) -> float:
    scores = []
    for examples in rows.values():
        posts = tuple(row.post for row in examples)
        answers = detector.ask_parts(posts, lambda part, asked, posts=posts: [*map(answers_of(part, posts).get, asked)])
        predictions = [detector.combine(each) for each in answers]
        scores.append(measure(Answers.of([row.label for row in examples], predictions))["f1_macro"] or 0.0)
    return 100 * fmean(scores)


def choose_band(count: int) -> None:
    fast, general = parts = [registry.load(name, AS_BENCHMARKS) for name in ("fast", "general")]
    rows = {source: validation_rows(source, count, parts) for source in BENCHMARKS}
    timed = [row.post for source in TWEETS for row in rows[source][:TIMED_TWEETS]]
    fast_share = processor_seconds(fast, timed) / processor_seconds(general, timed)  # of general's time
    tweets = predict_stored(fast, [row.post for source in TWEETS for row in rows[source]])
    threshold = fast.checkpoint.manifest.threshold
    lines = [["fast", "", f"{1 / fast_share:.2f}", f"{mean_f1(fast, rows):.1f}"]]
    chosen = None
    for margin in MARGINS:
        band = round(max(threshold - margin, 0), 2), round(min(threshold + margin, 1), 2)
        candidate = cascade.Cascade(cascade.SHIPPED, fast, general, band)
        passed_on = [answer for answer in tweets if candidate.passes_on(answer)]
        tokens = sum(answer.input_tokens for answer in passed_on) / sum(answer.input_tokens for answer in tweets)
        speed_up = 1 / (fast_share + tokens)
        chosen = band if speed_up >= SPEED_UP else chosen
        share, f1 = len(passed_on) / len(tweets), mean_f1(candidate, rows)
        lines.append([f"{band[0]}-{band[1]}", f"{share:.1%}", f"{speed_up:.2f}", f"{f1:.1f}"])
    lines.append(["general", "", "1.00", f"{mean_f1(general, rows):.1f}"])
    print_table(("band", "tweets passed on", "times general's speed", "validation macro F1"), lines)
    if chosen is None:
        raise SystemExit(f"No band is {SPEED_UP} times as quick as general, so none was written.")
    record = {cascade.SHIPPED: {"band": chosen, "weights": cascade.weights_of(fast, general)}}
    cascade.CHOSEN_BANDS.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    cascade.chosen_bands.cache_clear()
    print(f"Chose {chosen[0]}-{chosen[1]}.")


def score_tests() -> None:
    output = shipped("eval", "results", "cascade.csv")
    for record in sarcdemo.evaluate(detectors=cascade.SHIPPED, datasets=BENCHMARKS, output=output):
        print(f"{record['dataset']}: {100 * record['f1_macro']:.1f}")
    for name in (cascade.SHIPPED, "general", "fast"):
        print(f"{name}: {score_line(measured(name))}")


def time_tweets() -> None:
    """Time both on the same test tweets, in one call as `label` makes it."""
    posts = [
        row.post
        for source in TWEETS
        for row in sorted(catalog.load(source).test, key=lambda row: hash_rank(row.post.text))[:TIMED_TEST_TWEETS]
    ]
    ours, theirs = (len(posts) / processor_seconds(registry.load(name), posts) for name in (cascade.SHIPPED, "general"))
    print(f"Tweets a second of processor time: {ours:.1f}, against general's {theirs:.1f}: {ours / theirs:.2f} times.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200, help="validation rows of each benchmark")
    parser.add_argument("--keep-band", action="store_true", help="measure the band that is already written")
    parser.add_argument("--test", action="store_true", help="then score the test sets, into eval/results/cascade.csv")
    parser.add_argument("--speed", action="store_true", help="then time it against general")
    asked = parser.parse_args()
    with showing_progress():
        if not asked.keep_band:
            choose_band(asked.rows)
        if asked.speed:
            time_tweets()
        if asked.test:
            score_tests()


if __name__ == "__main__":
    main()
