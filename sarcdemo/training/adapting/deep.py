"""Adapts a checkpoint by training its own weights further, which needs thousands of labels."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sarcdemo.core import SARCASTIC, Detector, Example, Prediction, digest
from sarcdemo.data import catalog, tables
from sarcdemo.data.datasets.duplicates import cleaned_key
from sarcdemo.detectors.trained import TrainedDetector
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.files import validated
from sarcdemo.predicting.prediction_cache import predict_stored
from sarcdemo.runtime import checkpoint
from sarcdemo.runtime.checkpoint import text_hash
from sarcdemo.runtime.model_cache import MODELS
from sarcdemo.settings import home
from sarcdemo.training.adapting.adapted import Adapted
from sarcdemo.training.adapting.head import best_threshold
from sarcdemo.training.adapting.reviews import Reviews
from sarcdemo.training.recipe import Recipe, Schedule
from sarcdemo.training.run import train

EPOCHS = 3
BATCH_SIZE = 16
MIN_ROWS_AN_EPOCH = 200
PARENT_SHARE = 0.4  # of the new model's weights, which takes back much of what it forgets
SPLIT_OF_TENTH = ("test", "test", "validation", *["train"] * 7)


def learn(reviews: Reviews, name: str, folder: Path) -> Adapted:
    """Train in a job's folder, going on from where a stopped run was."""
    from safetensors.torch import load_file

    splits, trained = split(reviews.examples), folder / "trained"
    if not checkpoint.is_checkpoint(trained):
        rows = [[row.post.text, list(row.post.context), row.label, key] for key, each in splits.items() for row in each]
        # Erasing and cleaning reach the uploads. The same posts get the same path, so that a stopped run goes on.
        file = home("uploads", digest(rows)[:16]) / "reviews.jsonl"
        tables.write(file, ("text", "context", "label", "split"), rows)
        try:
            train(recipe(reviews, name, file), trained)
        finally:
            shutil.rmtree(file.parent)
    saved = checkpoint.read(trained)
    parent_said = [answer.label == SARCASTIC for answer in _answers(reviews.parent, splits["test"])]
    MODELS.clear()
    new = TrainedDetector(name, saved, any_language=True, float32=True)
    manifest = saved.manifest.model_copy()
    if manifest.calibration:
        manifest.threshold = best_threshold(np.array([each.score for each in _answers(new, splits["validation"])]))
    return Adapted(
        manifest,
        load_file(trained / checkpoint.WEIGHTS),
        seen=saved.seen_hashes() or set(),
        held_out_scores=dict.fromkeys(text_hash(row.post.text) for row in (*splits["train"], *splits["validation"])),
        judged=splits["test"],
        parent_said=parent_said,
        said=[(answer.score or 0) >= manifest.threshold for answer in _answers(new, splits["test"])],
    )


def split(examples: Sequence[Example]) -> dict[str, list[Example]]:
    """Split the posts by each text's hash, so that a held-out post stays held out as more arrive."""
    splits: dict[str, list[Example]] = {name: [] for name in SPLIT_OF_TENTH}
    for example in examples:
        splits[SPLIT_OF_TENTH[text_hash(cleaned_key(example.post.text)) % 10]].append(example)
    if not all(splits.values()):
        raise InputError(f"{len(examples)} posts are too few to train the adapter. Review more, or fit only a head.")
    return splits


def recipe(reviews: Reviews, name: str, file: Path) -> Recipe:
    """Mix the reviews with as many rows of the parent's own data. Only the reviews choose the epoch and calibrate."""
    parent, manifest = reviews.parent.info.name, reviews.parent.checkpoint.manifest
    earlier = validated(Recipe, manifest.recipe, f"The recipe of {parent}")
    rows = max(len(split(reviews.examples)["train"]), MIN_ROWS_AN_EPOCH)
    kept = [source for source in earlier.data if _can_replay(source.dataset)]
    replay = {"rows": max(2, rows // max(1, len(kept))), "validation_rows": 0}
    # Smaller batches than the parent's take smaller steps.
    rate = earlier.schedule.learning_rate * min(1, BATCH_SIZE / earlier.schedule.batch_size)
    own = {"dataset": str(file), "rows": rows, "text_column": "text", "context_column": "context"}
    values = {
        "name": name,
        "model": manifest.model | {"revision": manifest.base_revision},
        "data": [own, *(source.model_dump() | replay for source in kept)],
        "keep_out": earlier.keep_out,
        "files": earlier.files,
        "augment": earlier.augment,
        "parent": parent,
        "parent_share": PARENT_SHARE,
        "calibrate": True,
        "schedule": Schedule(
            epochs=EPOCHS, batch_size=BATCH_SIZE, learning_rate=rate, warmup=0.1, decay="linear", clip=1
        ),
    }
    return validated(Recipe, values, "The new detector")


def _can_replay(dataset: str) -> bool:
    """The annotations hold flags and the held-out posts, and a user's file may be gone."""
    return dataset not in catalog.ANNOTATED and (dataset in catalog.DATASETS or Path(dataset).exists())


def _answers(detector: Detector, examples: Sequence[Example]) -> list[Prediction]:
    answers = predict_stored(detector, [example.post for example in examples])
    if failed := next((answer for answer in answers if answer.score is None), None):
        raise SarcdemoError(f"{detector.info.name} could not score a reviewed post. {failed.message}")
    return answers
