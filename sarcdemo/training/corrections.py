"""The recipe that continues a checkpoint on the annotations' consensus."""

import re
from pathlib import Path

from sarcdemo.data import catalog
from sarcdemo.detectors import registry
from sarcdemo.detectors.trained import TrainedDetector
from sarcdemo.errors import InputError
from sarcdemo.files import validated
from sarcdemo.runtime.checkpoint import Checkpoint
from sarcdemo.storage.annotations.consensus import left_out
from sarcdemo.training.recipe import DataSource, Recipe, Schedule

CORRECTIONS = "corrections"
# Corrections are the parent's errors, so on them alone "say the opposite" is a perfect rule.
# Everyday posts, which the parent gets partly right, make that rule fail.
REPLAY_DATA = ("pairs", "replies")
MIN_REPLAY_ROWS = 400  # rows an epoch from each
MIN_CORRECTIONS = 20
BATCH_SIZE = 16
MIN_ROWS_AN_EPOCH = 200
EARLIER_SHARE = 2  # rows of earlier data for each correction
VALIDATION_ROWS = 1000  # from all the earlier sources together
PARENT_SHARE = 0.4  # of the retrained model's weights, which takes back much of what it forgets and reverses


def parent_checkpoint(name: str) -> Checkpoint:
    parent = registry.load(name)
    if not isinstance(parent, TrainedDetector) or parent.checkpoint.manifest.base_model is None:
        raise InputError(f"{name} cannot be trained further. Choose a LoRA or fine-tuned checkpoint, such as general.")
    return parent.checkpoint


def corrections_recipe(parent: str, name: str | None = None) -> Recipe:
    manifest = parent_checkpoint(parent).manifest
    earlier = validated(Recipe, manifest.recipe, f"The recipe of {parent}")
    corrections = catalog.load(CORRECTIONS)
    count = len(corrections.train) + len(corrections.validation) + len(corrections.test)
    if count < MIN_CORRECTIONS or not (corrections.train and corrections.test):
        raise InputError(
            f"{count} posts have a consensus label, too few to both learn from and hold out. "
            f"Collect more: at least {MIN_CORRECTIONS}. {left_out()}".strip()
        )
    rows = max(len(corrections.train), MIN_ROWS_AN_EPOCH)
    kept = [source for source in earlier.data if source.dataset not in (*catalog.ANNOTATED, *REPLAY_DATA)]
    each = max(2, EARLIER_SHARE * rows // max(1, len(kept)))
    data = [
        # Errors are mostly of one kind, and unbalanced they teach only to give the other label more often.
        DataSource(dataset=CORRECTIONS, rows=rows, balance=True),
        *(DataSource(dataset=replay, rows=max(rows // len(REPLAY_DATA), MIN_REPLAY_ROWS)) for replay in REPLAY_DATA),
        *(source.model_copy(update={"rows": each}) for source in kept),
    ]
    validation_rows = _validation_rows(earlier) | {CORRECTIONS: None}
    # Smaller batches than the parent's take smaller steps.
    rate = earlier.schedule.learning_rate * min(1, BATCH_SIZE / earlier.schedule.batch_size)
    stem = re.sub(r"[^A-Za-z0-9_.-]|-corrected.*", "", Path(parent).name).lstrip("_.-")[:60] or "model"
    values = {
        "name": name or f"{stem}-corrected",
        "summary": f"{Path(parent).name}, trained further on {len(corrections.train):,} corrections.",
        "model": manifest.model | {"revision": manifest.base_revision},
        "data": [source.model_dump() | {"validation_rows": validation_rows.get(source.dataset, 0)} for source in data],
        "keep_out": list(dict.fromkeys([*catalog.ENGLISH_BENCHMARKS, *earlier.keep_out])),
        "files": earlier.files,
        "augment": earlier.augment,
        "parent": parent,
        "parent_share": PARENT_SHARE,
        "calibrate": manifest.calibration is not None,
        "schedule": Schedule(epochs=3, batch_size=BATCH_SIZE, learning_rate=rate, warmup=0.1, decay="linear", clip=1),
    }
    return validated(Recipe, values, "The new detector")


def _validation_rows(earlier: Recipe) -> dict[str, int]:
    """Share the validation rows among the parent's own sources, since new replay data would move its threshold."""
    names = [source.dataset for source in earlier.data if source.validation_rows != 0]
    names = [name for name in names if name not in catalog.ANNOTATED] or list(REPLAY_DATA)
    return dict.fromkeys(names, max(1, VALIDATION_ROWS // len(names)))
