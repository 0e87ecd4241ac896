"""The rows that a recipe trains and validates on."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sarcdemo import progress
from sarcdemo.core import LABELS, Example, Post, digest, text_key
from sarcdemo.data import catalog
from sarcdemo.data.cleaning import CLEANERS
from sarcdemo.data.datasets.picture_rows import PictureRows
from sarcdemo.data.datasets.sampling import stratified
from sarcdemo.detectors.picture_words import as_text
from sarcdemo.errors import InputError
from sarcdemo.runtime.checkpoint import TrainingData
from sarcdemo.training.recipe import DataSource, Recipe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    source: DataSource
    train: list[Example]
    validation: list[Example]

    @property
    def name(self) -> str:
        return Path(self.source.dataset).name

    @property
    def title(self) -> str:
        """The name, set apart from that of the same dataset with its context."""
        return self.name if self.source.context else f"{self.name} without context"

    def draw(self, epoch: int, seed: int) -> list[Example]:
        wanted = self.source.rows or len(self.train)
        pools = [[row for row in self.train if row.label == label] for label in LABELS]
        pools = [pool for pool in pools if pool] if self.source.balance else [self.train]
        each = max(1, wanted // len(pools))
        orders = [random.Random(f"{seed}/{self.title}").sample(pool, len(pool)) for pool in pools]
        return [order[turn % len(order)] for order in orders for turn in range(epoch * each, (epoch + 1) * each)]


@dataclass(frozen=True)
class Mix:
    parts: list[Part]
    seed: int
    epochs: int

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(part.name for part in self.parts))

    def draw(self, epoch: int) -> list[Example]:
        return [row for part in self.parts for row in part.draw(epoch, self.seed)]

    def used(self, dataset: str | None = None) -> list[Example]:
        """Each row that some epoch draws, once."""
        parts = [part for part in self.parts if dataset in (None, part.source.dataset)]
        return list(dict.fromkeys(row for each in parts for n in range(self.epochs) for row in each.draw(n, self.seed)))

    def validation(self) -> list[tuple[str, Example]]:
        return [(part.title, row) for part in self.parts for row in part.validation]

    def described(self) -> list[TrainingData]:
        described = []
        for part in {part.source.dataset: part for part in self.parts}.values():
            rows = [[row.post.text, row.label, *row.post.context] for row in self.used(part.source.dataset)]
            known = catalog.DATASETS.get(part.source.dataset)
            licence = known.licence if known else ""
            described.append(TrainingData(dataset=part.name, rows=len(rows), sha256=digest(rows), licence=licence))
        return described


def keys_of(row: Example) -> set[str]:
    """Two sources may hold one post with different links, user names and tags."""
    return {text_key(row.post.text), text_key(CLEANERS["social"](row.post.text))}


def texts_of(split: Sequence[Example]) -> list[Example]:
    """A text model has no use for pictures, which may be gigabytes to fetch."""
    if isinstance(split, PictureRows):
        return [Example(Post(row.text), row.label) for row in split.rows]
    return [Example(replace(row.post, image=None), row.label) for row in split]


def without(split: Sequence[Example], keys: set[str], source: DataSource) -> list[Example]:
    """People judged a flagged picture's words too, so those are learnt with its caption, as they are predicted."""
    rows = split if source.dataset in catalog.ANNOTATED else texts_of(split)
    kept = [Example(as_text(row.post)[0], row.label) for row in rows if not (keys_of(row) - {""}) & keys]
    if not source.context:
        kept = [replace(row, post=replace(row.post, context=())) for row in kept]
    return [row for row in kept if row.post.text.strip()]


def _kept_out(recipe: Recipe) -> list[str]:
    """The error browser's flags are on test rows, of any benchmark that has been run here."""
    names = list(recipe.keep_out)
    if any(source.dataset in catalog.ANNOTATED for source in recipe.data):
        names += [name for name, info in catalog.DATASETS.items() if info.benchmark and catalog.is_cached(name)]
    return names


def gather(recipe: Recipe) -> Mix:
    """No test row is trained or validated on, and no validation row is trained on, whichever source holds it."""
    progress.report("Reading the data")
    seed = recipe.schedule.seed
    datasets = [catalog.load_for_training(source.dataset) for source in recipe.data]
    tested = [*datasets, *map(catalog.load, _kept_out(recipe))]
    held = {key for dataset in tested for row in texts_of(dataset.test) for key in keys_of(row)}
    validations = []
    for source, dataset in zip(recipe.data, datasets, strict=True):
        rows = without(dataset.validation, held, source)
        if source.validation_rows is not None:
            rows = list(stratified(rows, source.validation_rows, 0)) if source.validation_rows else []
        validations.append(rows)
    held |= {key for dataset in datasets for row in texts_of(dataset.validation) for key in keys_of(row)}
    parts = []
    for source, dataset, validation in zip(recipe.data, datasets, validations, strict=True):
        train = without(dataset.train, held, source)
        if not train:
            raise InputError(f"{source.dataset} has no rows to train on, once test rows are left out. Add some.")
        for note in dataset.notes:
            log.warning("%s: %s", dataset.name, note)
        if dropped := len(dataset.train) - len(train):
            log.warning("Left out %d rows of %s that are empty, or in a test or validation set.", dropped, dataset.name)
        parts.append(Part(source, train, validation))
    if len({row.label for part in parts for row in part.train}) < len(LABELS):
        raise InputError("The training rows all have the same label. Add rows with the other label.")
    if not any(validations):
        raise InputError("There are no validation rows to choose the best epoch by. Add more labelled rows.")
    return Mix(parts, seed, recipe.schedule.epochs)
