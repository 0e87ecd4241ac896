"""Chooses the shots: k posts of each label to train on, and as many to validate on."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sarcdemo.core import LABELS, Example, digest
from sarcdemo.data.catalog import DATASETS
from sarcdemo.data.datasets.dataset import Dataset
from sarcdemo.data.datasets.picture_rows import PictureRow, rows_of
from sarcdemo.data.datasets.sampling import shuffled_positions
from sarcdemo.errors import InputError
from sarcdemo.models.picture_spec import PictureSpec
from sarcdemo.runtime.checkpoint import TrainingData
from sarcdemo.training.recipe import DataSource, Recipe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shots:
    """The chosen examples. Their pictures are fetched as they are read, in the order of the files."""

    examples: Sequence[Example]
    positions: list[int]

    def __iter__(self) -> Iterator[Example]:
        return (self.examples[position] for position in self.positions)


def only_source(recipe: Recipe, method: str, *also_refused: str) -> DataSource:
    """Return the recipe's one dataset, and refuse any key that the method would ignore."""
    source = recipe.data[0]
    if recipe.data != (DataSource(dataset=source.dataset, **source.chosen()),):
        raise InputError(f"Recipe {recipe.name}: {method} takes one [[data]], with only `dataset`. Set model.shots.")
    for key in ("keep_out", "augment", "teacher", "parent", *also_refused):
        if getattr(recipe, key):
            raise InputError(f"Recipe {recipe.name}: `{key}` does not apply to {method}. Remove it.")
    return source


def load_shots(source: DataSource, spec: PictureSpec, seed: int) -> tuple[Shots, Shots, str]:
    """Return the training shots, the validation shots, and a hash of both."""
    dataset = source.load()
    train, validation = draw_shots(dataset, spec, seed)
    return train, validation, digest([dataset.sha256, train.positions, validation.positions])


def check_both_labels(readable: Sequence[str]) -> None:
    if len(set(readable)) < 2:
        raise InputError("Too few of the shots' pictures can be read. Mend or remove the damaged ones.")


def training_data(recipe: Recipe, rows: int, sha256: str) -> TrainingData:
    source = recipe.data[0].dataset
    known = DATASETS.get(source)
    return TrainingData(dataset=Path(source).name, rows=rows, sha256=sha256, licence=known.licence if known else "")


def draw_shots(dataset: Dataset, spec: PictureSpec, seed: int) -> tuple[Shots, Shots]:
    """Draw the training and validation shots. With one seed, fewer are part of more, whatever the method."""
    for note in dataset.notes:
        log.warning("%s: %s", dataset.name, note)
    wanted = None if spec.shots == "all" else spec.shots
    train = _draw(dataset.name, "training", dataset.train, spec, seed, wanted or 1)
    return train, _draw(dataset.name, "validation", dataset.validation, spec, seed, 1)


def _draw(name: str, role: str, examples: Sequence[Example], spec: PictureSpec, seed: int, fewest: int) -> Shots:
    rows = rows_of(examples)
    order = [at for at in shuffled_positions(len(rows), seed) if _is_usable(rows[at], spec)]
    if spec.small_download:
        first_met = {block: rank for rank, block in enumerate(dict.fromkeys(rows[at].block for at in order))}
        order.sort(key=lambda at: first_met[rows[at].block])
    chosen: list[int] = []
    for label in LABELS:
        of_label = [at for at in order if rows[at].label == label]
        if len(of_label) < fewest:
            cure = "Lower model.shots, or add posts" if of_label else "Add such posts, or choose another dataset"
            posts = f"{label} {role} posts with {'a picture' if spec.sees_pictures else 'text'}"
            raise InputError(f"{name} has {len(of_label)} {posts}, and needs {fewest}. {cure}.")
        chosen += of_label if spec.shots == "all" else of_label[: spec.shots]
    return Shots(examples, sorted(chosen))


def _is_usable(row: PictureRow, spec: PictureSpec) -> bool:
    return row.picture is not None if spec.sees_pictures else bool(row.text.strip())
