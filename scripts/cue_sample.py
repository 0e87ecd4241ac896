"""Measures `cue` on a dataset with pictures, before and after its recipe, and then on signals planted in those posts.

python scripts/cue_sample.py DATASET [EPOCHS]

EPOCHS cuts short the training on the real labels.
"""

import csv
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import sarcdemo
from sarcdemo.core import Example, Post, label_of
from sarcdemo.data import catalog
from sarcdemo.data.pictures.loading import load_picture, to_pil
from sarcdemo.evaluation.metrics import Answers, intervals, measure
from sarcdemo.evaluation.report.formatting import points
from sarcdemo.models.clip.spec import CueSpec
from sarcdemo.runtime.checkpoint import Checkpoint
from sarcdemo.training import run
from sarcdemo.training.cue_shots import draw_shots
from sarcdemo.training.recipe import load_recipe

SIGNALS: dict[str, Callable[[Post], Post]] = {
    "caption": lambda post: replace(post, text=f"yeah right , {post.text}"),
    "picture": lambda post: replace(post, image=post.image and load_picture(to_pil(post.image).convert("L"))),
}


def report(title: str, detector: str | Path, examples: Iterable[Example]) -> None:
    rows = list(examples)
    answers = Answers.of([row.label for row in rows], sarcdemo.load(detector).predict([row.post for row in rows]))
    found, bounds = measure(answers), intervals([answers])
    cells = [f"{key} {points(found[key])} ({' to '.join(map(points, bounds[key]))})" for key in ("f1_macro", "auc")]
    print(title, *cells, f"{answers.right.sum()} of {len(rows)} right", sep=" | ")


def train(dataset: str | Path, changes: dict[str, Any], recipe: str = "cue") -> Checkpoint:
    started = time.process_time()
    saved = run.train(load_recipe(recipe).varied({"data.0.dataset": str(dataset), **changes}))
    assert saved
    print(f"Trained in {time.process_time() - started:.0f} processor seconds: {saved.manifest.history}")
    return saved


def real_labels(name: str, epochs: str | None) -> None:
    dataset = catalog.load(name)
    report("untrained, test", "cue", dataset.test)
    saved = train(name, {"schedule.epochs": int(epochs)} if epochs else {})
    shots, _ = draw_shots(dataset, CueSpec(**saved.manifest.model["spec"]), saved.manifest.recipe["schedule"]["seed"])
    report("trained, its shots", saved.folder, shots)
    report("trained, test", saved.folder, dataset.test)


def planted(name: str, signal: str) -> None:
    """Put the signal in every other post, and label the posts by that alone."""
    dataset, folder = catalog.load(name), Path(tempfile.mkdtemp(dir=os.environ["SARCDEMO_HOME"]))
    with (folder / "posts.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["image", "text", "label", "split"])
        for split in ("train", "validation", "test"):
            # In order of the real label, so that each planted class has as many of either.
            for number, row in enumerate(sorted(getattr(dataset, split), key=lambda row: row.label)):
                post = SIGNALS[signal](row.post) if number % 2 else row.post
                assert post.image
                to_pil(post.image).save(picture := folder / f"{split}-{number}.bmp")
                table.writerow([picture.name, post.text, label_of(number % 2 == 1), split])
    saved = train(folder / "posts.csv", {"model.prompt_length": 0})  # deep prompts would take many times as long
    report(f"planted in the {signal}, test", saved.folder, catalog.load(str(folder / "posts.csv")).test)


def main(name: str, epochs: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as home:  # in a new home, `cue` is untrained
        os.environ["SARCDEMO_HOME"] = home
        real_labels(name, epochs)
        for signal in SIGNALS:
            planted(name, signal)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
