"""Measures `sarcdemo learn` on sources that its parent never saw.

Labels come from five separate samples of a source's training rows. Each gain in macro F1 is given twice: on the other
four samples, which are like the rest of a user's file, and on the source's test split, which may be unlike them.
The parent is trained first, from learning_parent.toml, unless a checkpoint is named.
"""

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file
from sklearn.metrics import f1_score

from sarcdemo.annotation import queue
from sarcdemo.annotation.importing import import_file
from sarcdemo.core import SARCASTIC, Example, Post, label_of
from sarcdemo.data import catalog
from sarcdemo.detectors.features import PostFeatures
from sarcdemo.detectors.trained import TrainedDetector
from sarcdemo.errors import InputError
from sarcdemo.runtime import checkpoint
from sarcdemo.runtime.checkpoint import Checkpoint
from sarcdemo.storage.dataset import examples
from sarcdemo.training.adapting import reviews
from sarcdemo.training.adapting import run as adapting
from sarcdemo.training.adapting.comparison import Comparison
from sarcdemo.training.corrections import parent_checkpoint
from sarcdemo.training.recipe import load_recipe
from sarcdemo.training.run import train

SOURCES = ("headlines", "ghosh", "figlang-reddit", "figlang-twitter", "iac-v2")  # none was used to design the method
SAMPLES, LABELS, TEST_ROWS = 5, 300, 2_000

SCORED_ON = ("other posts", "test split")


class Outcome(NamedTuple):
    gains: list[float]  # in points, on each of SCORED_ON
    recommended: bool


class Remembering(TrainedDetector):
    """Computes each post's features once for all the runs."""

    def __init__(self, name: str) -> None:
        super().__init__(name, parent_checkpoint(name), any_language=True, float32=True)
        self._known: dict[Post, PostFeatures] = {}

    def features(self, posts: Sequence[Post]) -> list[PostFeatures]:
        new = [post for post in posts if post not in self._known]
        self._known.update(zip(new, super().features(new), strict=True))
        return [self._known[post] for post in posts]


def verdicts(saved: Checkpoint, parent: Remembering, rows: Sequence[Example]) -> list[bool]:
    """Run a checkpoint's saved head on the parent's features, which are its own too."""
    weights, manifest = load_file(saved.folder / checkpoint.WEIGHTS), saved.manifest

    def head(vector: np.ndarray, _: float) -> float:
        units = np.maximum(weights["head.0.weight"] @ vector + weights["head.0.bias"], 0)
        return (weights["head.3.weight"] @ units + weights["head.3.bias"]).item()

    read = parent.features([row.post for row in rows])
    return [manifest.score(post.logit(manifest.pooling, head)) >= manifest.threshold for post in read]


def f1_macro(saved: Checkpoint, parent: Remembering, rows: Sequence[Example]) -> float:
    return 100 * f1_score([row.label == SARCASTIC for row in rows], verdicts(saved, parent, rows), average="macro")


def learn(parent: Remembering, usable: reviews.Reviews, scored_on: Sequence[Sequence[Example]]) -> Outcome | None:
    try:
        usable.require_enough("")
        result = adapting.learn(reviews.Reviews(parent, usable.examples, []), "measured", Path())
    except InputError:
        return None
    saved = checkpoint.read(Path(result["folder"]))
    gains = [f1_macro(saved, parent, rows) - f1_macro(parent.checkpoint, parent, rows) for rows in scored_on]
    shutil.rmtree(saved.folder)
    return Outcome(gains, Comparison.model_validate(result["comparison"]).is_better)


def store(rows: Sequence[Example], source: str) -> None:
    records: list[dict[str, Any]] = [
        {"text": row.post.text, "label": row.label, "annotator": "script", "source": source} for row in rows
    ]
    Path("records.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    import_file(Path("records.jsonl"))


def measure(parent: Remembering, source: str) -> dict[str, list[Outcome | None]]:
    dataset, name, chance = catalog.load(source), parent.info.name, random.Random(0)
    pool = chance.sample(dataset.train, SAMPLES * LABELS)
    test = chance.sample(dataset.test, min(TEST_ROWS, len(dataset.test)))
    before = [f"{f1_macro(parent.checkpoint, parent, rows):.1f}" for rows in (pool, test)]
    print(f"{source}: the parent scores {before[0]} on the samples, and {before[1]} on the test split", flush=True)
    outcomes: dict[str, list[Outcome | None]] = {}
    for start in range(0, len(pool), LABELS):
        sample, others = pool[start : start + LABELS], pool[:start] + pool[start + LABELS :]
        said = verdicts(parent.checkpoint, parent, sample)
        errors = [row for row, called in zip(sample, said, strict=True) if called != (row.label == SARCASTIC)]
        store(errors, "flag")
        flipped = [Example(row.post, label_of(row.label != SARCASTIC)) for row in sample[: LABELS // 5]]
        for condition, usable in {
            "300 labels": reviews.usable(name, sample),
            "100 labels": reviews.usable(name, sample[:100]),
            "30 labels": reviews.usable(name, sample[:30]),
            "300 labels, a fifth wrong": reviews.usable(name, [*flipped, *sample[len(flipped) :]]),
            "flags alone": reviews.from_annotations(name),
            "errors passed off as random": reviews.usable(name, errors),
        }.items():
            outcomes.setdefault(condition, []).append(learn(parent, usable, (others, test)))
    return outcomes


def report(title: str, outcomes: Sequence[Outcome | None]) -> None:
    learnt = [each for each in outcomes if each]
    print(f"  {title}: {len(learnt)} of {len(outcomes)} learnt, {sum(each.recommended for each in learnt)} recommended")
    for at, rows in enumerate(SCORED_ON if learnt else ()):
        gains = [each.gains[at] for each in learnt]
        least = min((each.gains[at] for each in learnt if each.recommended), default=None)
        line = f"    {rows}: mean gain {fmean(gains):+.1f} ({min(gains):+.1f} to {max(gains):+.1f})"
        print(line if least is None else f"{line}, the least of those recommended {least:+.1f}", flush=True)


def time_the_command(parent: str, source: str) -> None:
    flagged = {row.post.text for row in examples()}
    rows = [row for row in catalog.load(source).train if row.post.text not in flagged]
    store(random.Random(1).sample(rows, LABELS), "review")
    subprocess.run([sys.executable, "-m", "sarcdemo", "learn", parent], check=True, stderr=subprocess.DEVNULL)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"`sarcdemo learn` on {LABELS} posts of {source}: {used.ru_utime + used.ru_stime:.0f} s of processor time")


def main(name: str | None, sources: Sequence[str], recipe: Path) -> None:
    queue.set_votes_per_post(1)
    parent = Remembering(name or str(train(load_recipe(recipe)).folder))
    if seen := set(sources) & set(parent.info.trained_on):
        sys.exit(f"The parent was trained on {', '.join(sorted(seen))}. Choose other sources.")
    everything: dict[str, list[Outcome | None]] = {}
    for source in sources:
        for condition, outcomes in measure(parent, source).items():
            report(condition, outcomes)
            everything.setdefault(condition, []).extend(outcomes)
    print("All sources")
    for condition, outcomes in everything.items():
        report(condition, outcomes)
    time_the_command(parent.info.name, sources[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=SOURCES)
    parser.add_argument("--parent", help="a shipped checkpoint's name, or an absolute path")
    asked, own_recipe = parser.parse_args(), Path(__file__).resolve().with_name("learning_parent.toml")
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)  # away from any sarcdemo.toml and its backup
        os.environ.update(SARCDEMO_HOME=home, SARCDEMO_BACKUP_DIR="", SARCDEMO_BACKUP_DATASET="")
        main(asked.parent, asked.sources, own_recipe)
