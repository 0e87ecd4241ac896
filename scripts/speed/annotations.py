"""Times the queue, the lead's views and the exports on a made-up study: python scripts/speed/annotations.py [COUNT]"""

import json
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from sarcdemo.annotation import exporting, flags, queue
from sarcdemo.annotation.flags import Annotator
from sarcdemo.core import LABELS, Post, Prediction, Verdict, label_of
from sarcdemo.storage.annotations import log
from sarcdemo.storage.annotations.events import Event
from sarcdemo.ui.tabs.annotate import lead

PEOPLE = [Annotator(f"person-{number}", f"Person {number}") for number in range(10)]
WORDS = ["great", "another", "train", "delay", "love", "monday", "meeting", "rain", "perfect", "thanks", "coffee"]


def study(count: int) -> Iterator[Event]:
    """Yield a study's events. Each post has a flag with three verdicts, then one to five blind reviews."""
    chance, made = random.Random(0), 0
    while made < count:
        post = Post(f"{' '.join(chance.choices(WORDS, k=18))} {made}")
        flagger, *reviewers = chance.sample(PEOPLE, min(chance.randint(2, 6), count - made))
        scores = {f"model-{number}": chance.random() for number in range(3)}
        said = [
            Verdict(name, None, "f" * 64, Prediction("ok", label_of(p > 0.5), p)).record() for name, p in scores.items()
        ]
        yield Event.about(post, "flag", flagger, label=chance.choice(LABELS), kind="literal", predictions=said)
        yield from (Event.about(post, "review", person, label=chance.choice(LABELS)) for person in reviewers)
        made += 1 + len(reviewers)


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return round(statistics.median(times), 4)


def vote_and_get_next() -> None:
    task = queue.next_post(PEOPLE[0])
    assert task
    queue.vote(PEOPLE[0], task.post_key, "sarcastic")
    queue.next_post(PEOPLE[0])
    queue.progress(PEOPLE[0].id)


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # away from any sarcdemo.toml and its backup
        os.environ.update(SARCDEMO_HOME=scratch, SARCDEMO_BACKUP_DIR="", SARCDEMO_BACKUP_DATASET="")
        figures = {
            "store the study": seconds(lambda: log.append(study(count)), 1),
            "flag": seconds(lambda: flags.flag(Post("One more."), "sarcastic")),
            "vote and next post": seconds(vote_and_get_next),
            "list of posts": seconds(lambda: (lead.annotate_filters(), lead.annotate_search({}, 0))),
            "search for rare words": seconds(lambda: lead.annotate_search({"words": "coffee 77"}, 0)),
            "filter by person": seconds(lambda: lead.annotate_search({"annotator_id": PEOPLE[1].id}, 0)),
            "agreement view": seconds(lead.annotate_agreement),
        }
        for suffix in ("jsonl", "csv", "parquet", "xlsx"):
            export = partial(exporting.export, Path(scratch) / f"out.{suffix}")
            figures[f"export events, {suffix}"] = seconds(export, 1)
            figures[f"export consensus, {suffix}"] = seconds(partial(export, only_consensus=True), 1)
    print(json.dumps({"annotations": count, "seconds": figures}, indent=2))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
