"""Measure a checkpoint on long posts: python -m scripts.long_posts CHECKPOINT [--fit]

With --fit, its pooling is fitted first, on other posts than those measured, and written to its manifest.
Logits are kept in the home, so a stopped run goes on and a second one is quick.
"""

import argparse
import json
import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from sarcdemo import progress
from sarcdemo.cli.output import print_table, showing_progress
from sarcdemo.core import digest
from sarcdemo.detectors import registry
from sarcdemo.detectors.long_posts import Reading, is_long, read_whole
from sarcdemo.detectors.trained import TrainedDetector, load_model
from sarcdemo.files import replacing
from sarcdemo.models.text_model import Encoded
from sarcdemo.runtime.checkpoint import MANIFEST, Calibration, Checkpoint, Manifest, Pooling
from sarcdemo.settings import home
from scripts.long_post_rows import LongPost, halves

TAIL = 0.05  # the share of sincere passages that an exponential tail is fitted to
# The shares of long sincere posts that one passage may make sarcastic. A sting mostly comes last.
ENDING_ALARMS, ELSEWHERE_ALARMS = 0.02, 0.005
LENGTHS = ("under 250 words", "250 to 499 words", "500 words or more")


class KeptLogits:
    """A checkpoint's model, whose logits are computed once and kept in a file."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._model = load_model(checkpoint)
        self._path = home("long-posts") / f"{checkpoint.manifest.weights_sha256[:16]}.json"
        self._kept = json.loads(self._path.read_text()) if self._path.is_file() else {}

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        return self._model.encode(texts)

    def logits(self, rows: Sequence[Encoded]) -> list[float]:
        keys = [digest(row.ids)[:16] for row in rows]
        if new := {key: row for key, row in zip(keys, rows, strict=True) if key not in self._kept}:
            self._kept |= zip(new, self._model.logits(list(new.values())), strict=True)
            with replacing(self._path) as draft:
                draft.write_text(json.dumps(self._kept))
        return [self._kept[key] for key in keys]


def fit(sincere: Sequence[Reading], manifest: Manifest) -> Pooling:
    """Allow single passages a few false alarms, and discount the tone until the total is that of one window."""
    calibration = manifest.calibration or Calibration()
    boundary = (math.log(manifest.threshold / (1 - manifest.threshold)) - calibration.shift) / calibration.scale
    one_window = fmean(fmean(window.logit >= boundary for window in each.windows) for each in sincere)
    tones = np.array([each.tone for each in sincere]) - boundary
    # Any sincere passage might have been the last, so all of them show how high an innocent one can score.
    logits = np.array([passage.logit for each in sincere for passage in each.passages]) - boundary
    start = np.quantile(logits, 1 - TAIL)
    slope = np.mean(logits[logits >= start] - start)
    discounts = {
        "tone": np.quantile(tones, 1 - max(0, one_window - ENDING_ALARMS - ELSEWHERE_ALARMS)),
        "ending": np.quantile(logits, 1 - ENDING_ALARMS),
        "elsewhere": start + slope * math.log(TAIL / ELSEWHERE_ALARMS),
        "per_log_passages": slope,
    }
    return Pooling(**{name: round(max(0.0, float(value)), 4) for name, value in discounts.items()})


def read(model: KeptLogits, posts: Sequence[LongPost], by_passage: bool, step: str) -> Iterator[Reading]:
    for done, post in enumerate(posts):
        progress.report(step, done, len(posts))
        yield read_whole(model, post.text, by_passage)


def report(model: KeptLogits, posts: Sequence[LongPost], manifest: Manifest) -> list[list[str]]:
    """Count the posts called sarcastic from the first window, from the mean of the windows, and as now pooled."""
    groups: defaultdict[tuple[str, str], list[list[bool]]] = defaultdict(list)
    for post, reading in zip(posts, read(model, posts, bool(manifest.pooling), "Measuring"), strict=True):
        (row,) = model.encode([post.text])
        (first,) = model.logits([row])
        in_parts = is_long(row, bool(manifest.pooling))
        logits = (first, reading.tone, reading.pooled(manifest.pooling).logit) if in_parts else (first,) * 3
        kind = f"recall, sarcasm {post.sarcasm}" if post.sarcasm else "false alarms"
        for group in (LENGTHS[bisect((250, 500), len(post.text.split()))], f"all {post.source}", "all"):
            groups[kind, group].append([manifest.score(logit) >= manifest.threshold for logit in logits])
    return [
        [*names, str(len(said)), *(f"{sum(column)} ({fmean(column):.0%})" for column in zip(*said, strict=True))]
        for names, said in sorted(groups.items())
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", help="a trained text model's name or folder")
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--source", choices=("forum", "reviews", "long-posts"), help="measure on these posts only")
    arguments = parser.parse_args()
    if not isinstance(detector := registry.load(arguments.checkpoint), TrainedDetector):
        parser.error(f"{arguments.checkpoint} is not a trained text model.")
    checkpoint = detector.checkpoint
    model, manifest = KeptLogits(checkpoint), checkpoint.manifest

    def is_long_text(text: str) -> bool:
        return is_long(model.encode([text])[0], by_passage=True)

    with showing_progress():
        to_fit, to_measure = halves(checkpoint, is_long_text)
        if arguments.fit:
            sincere = [post for post in to_fit if post.sarcasm is None and is_long_text(post.text)]
            manifest.pooling = fit(list(read(model, sincere, True, "Fitting")), manifest)
            with replacing(checkpoint.folder / MANIFEST) as draft:
                draft.write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
        lines = report(model, [post for post in to_measure if arguments.source in (None, post.source)], manifest)
    print(f"Pooling: {manifest.pooling or 'not fitted'}")
    print_table(("measure", "posts", "count", "first window", "mean of windows", "now"), lines)


if __name__ == "__main__":
    main()
