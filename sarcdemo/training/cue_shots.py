"""Chooses the shots: k posts of each label to train on, and as many to validate on."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sarcdemo.core import LABELS, Example
from sarcdemo.data.datasets.dataset import Dataset
from sarcdemo.data.datasets.picture_rows import PictureRow, rows_of
from sarcdemo.data.datasets.sampling import shuffled_positions
from sarcdemo.errors import InputError
from sarcdemo.models.clip.spec import CueSpec

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shots:
    """The chosen examples. Their pictures are fetched as they are read, in the order of the files."""

    examples: Sequence[Example]
    positions: list[int]

    def __iter__(self) -> Iterator[Example]:
        return (self.examples[position] for position in self.positions)


def draw_shots(dataset: Dataset, spec: CueSpec, seed: int) -> tuple[Shots, Shots]:
    """Draw the training and validation shots. With one seed, fewer are part of more, whatever the method."""
    for note in dataset.notes:
        log.warning(note)
    wanted = None if spec.shots == "all" else spec.shots
    train = _draw(dataset.name, "training", dataset.train, spec, seed, wanted or 1)
    return train, _draw(dataset.name, "validation", dataset.validation, spec, seed, 1)


def _draw(name: str, role: str, examples: Sequence[Example], spec: CueSpec, seed: int, fewest: int) -> Shots:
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


def _is_usable(row: PictureRow, spec: CueSpec) -> bool:
    return row.picture is not None if spec.sees_pictures else bool(row.text.strip())
