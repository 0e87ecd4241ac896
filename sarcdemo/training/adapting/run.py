"""Learns from reviews: a new checkpoint, and its comparison with what it would replace."""

import json
import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sarcdemo.core import SARCASTIC, Post
from sarcdemo.errors import InputError
from sarcdemo.files import replacing, validated
from sarcdemo.training import run as training
from sarcdemo.training.adapting import deep as deep_learning
from sarcdemo.training.adapting import new_head
from sarcdemo.training.adapting.comparison import compare
from sarcdemo.training.adapting.reviews import Reviews
from sarcdemo.training.recipe import Recipe

ERRORS_ONLY = 0.25  # a parent that gets less than this share of each label right was not shown a random sample
Rival = tuple[str, Mapping[Post, bool]]  # what to compare with in the parent's place: its name, and its verdicts


def new_name(parent: str, name: str | None = None, ending: str = "corrected") -> str:
    """Check the new detector's name, or make one from its parent's."""
    stem = re.sub(r"[^A-Za-z0-9_.-]|-(corrected|adapted).*", "", Path(parent).name).lstrip("_.-")[:60] or "model"
    values = {"name": name or f"{stem}-{ending}", "model": {}, "data": [{"dataset": ""}]}
    return validated(Recipe, values, "The new detector").name


def learn(reviews: Reviews, name: str, folder: Path, deep: bool = False, rival: Rival | None = None) -> dict[str, Any]:
    """Save the new checkpoint. The result is a `train` job's, with `parent`, `comparison` and `notes`."""
    parent = reviews.parent
    adapted = deep_learning.learn(reviews, name, folder) if deep else new_head.learn(reviews)
    truth = [example.label == SARCASTIC for example in adapted.judged]
    _refuse_errors_only(parent.info.name, truth, adapted.parent_said)
    old, said = parent.info.name, adapted.parent_said
    if rival:
        old, said = rival[0], [rival[1][example.post] for example in adapted.judged]
    comparison = compare(old, truth, said, adapted.said, len(reviews.examples))
    how = "trained further" if deep else "with a head fitted"
    history = {"finding": comparison.sentence("the new model"), "parent_fingerprint": parent.checkpoint.fingerprint}
    manifest = adapted.manifest.model_copy(
        update={
            "summary": f"{Path(parent.info.name).name}, {how} on {len(reviews.examples):,} reviewed posts.",
            "parent": parent.info.name,
            "recipe": adapted.manifest.recipe | {"parent": parent.info.name},
            "history": adapted.manifest.history | history,
        }
    )
    # What the parent had learnt from was never held out of this model.
    held_out = adapted.held_out_scores | dict.fromkeys(parent.checkpoint.held_out_scores())
    saved = training.save(name, manifest, adapted.weights, adapted.seen, held_out)
    shutil.rmtree(folder / "trained", ignore_errors=True)
    return {
        "detector": saved.folder.name,
        "folder": str(saved.folder),
        "history": manifest.history,
        "parent": parent.info.name,
        "comparison": comparison.model_dump(),
        "notes": reviews.notes,
    }


def once(folder: Path, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Keep what a job has learnt in its folder, so that resuming it does not make a second checkpoint."""
    if not (file := folder / "trained.json").exists():
        result = work()
        with replacing(file) as draft:
            draft.write_text(json.dumps(result), encoding="utf-8")
    return json.loads(file.read_text(encoding="utf-8"))


def _refuse_errors_only(parent: str, truth: list[bool], said: list[bool]) -> None:
    right = [true for true, called in zip(truth, said, strict=True) if true == called]
    if all(right.count(label) < ERRORS_ONLY * truth.count(label) for label in (True, False)):
        raise InputError(
            f"{parent} is wrong on nearly all of these posts, of both labels, so they seem to be its errors and not a "
            "random sample. Nothing was learnt. Check that the labels are not swapped, and review a random sample."
        )
