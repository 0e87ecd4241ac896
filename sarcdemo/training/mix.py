"""The rows that a recipe trains and validates on."""

import logging
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sarcdemo import progress
from sarcdemo.core import LABELS, Example, digest
from sarcdemo.data import catalog
from sarcdemo.data.datasets.duplicates import training_keys
from sarcdemo.data.datasets.picture_rows import rows_of
from sarcdemo.data.datasets.sampling import stratified
from sarcdemo.data.read_options import reading_files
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
        wanted = self.source.rows or min(len(self.train), self.source.pool or len(self.train))
        pools = [[row for row in self.train if row.label == label] for label in LABELS]
        pools = [pool for pool in pools if pool] if self.source.balance else [self.train]
        each = max(1, wanted // len(pools))
        orders = [random.Random(f"{seed}/{self.title}").sample(pool, len(pool)) for pool in pools]
        if self.source.pool:
            orders = [order[: max(1, self.source.pool // len(pools))] for order in orders]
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
        """List each row that some epoch draws, once."""
        parts = [part for part in self.parts if dataset in (None, part.source.dataset)]
        return list(dict.fromkeys(row for each in parts for n in range(self.epochs) for row in each.draw(n, self.seed)))

    def validation(self) -> list[tuple[str, Example]]:
        return [(part.title, row) for part in self.parts for row in part.validation]

    def described(self) -> list[TrainingData]:
        described = []
        for part in {part.source.dataset: part for part in self.parts}.values():
            rows = [[row.post.text, row.label, *row.post.details] for row in self.used(part.source.dataset)]
            known = catalog.DATASETS.get(part.source.dataset)
            licence = known.licence if known else ""
            described.append(TrainingData(dataset=part.name, rows=len(rows), sha256=digest(rows), licence=licence))
        return described


def _keys_of(splits: Iterable[Sequence[Example]]) -> set[str]:
    return {key for split in splits for row in rows_of(split) for key in training_keys(row.post)}


def _text_rows(split: Sequence[Example], held_out: set[str], source: DataSource) -> list[Example]:
    """Drop the held-out and empty rows, and reduce the rest to what a text model reads.

    Annotators saw a flagged picture's words, so those join its caption. Other pictures are never fetched.
    """
    rows = split if source.dataset in catalog.ANNOTATED else rows_of(split)
    kept = [Example(as_text(row.post)[0], row.label) for row in rows if held_out.isdisjoint(training_keys(row.post))]
    if not source.context:
        kept = [replace(row, post=replace(row.post, context=())) for row in kept]
    return [row for row in kept if row.post.text.strip()]


def _kept_out(recipe: Recipe) -> list[str]:
    """Name the datasets whose test rows must be left out. Flags may be on those of any benchmark that was run here."""
    names = list(recipe.keep_out)
    if any(source.dataset in catalog.ANNOTATED for source in recipe.data):
        names += [name for name, info in catalog.DATASETS.items() if info.benchmark and catalog.is_cached(name)]
    return names


def gather(recipe: Recipe) -> Mix:
    """Load a recipe's data, keeping every source's test and validation rows out of every source's training rows."""
    progress.report("Reading the data")
    seed = recipe.schedule.seed
    datasets = [source.load() for source in recipe.data]
    with reading_files(recipe.files):
        tested = [*datasets, *map(catalog.load, _kept_out(recipe))]
    held = _keys_of(dataset.test for dataset in tested)
    validations = []
    for source, dataset in zip(recipe.data, datasets, strict=True):
        rows = _text_rows(dataset.validation, held, source)
        if source.validation_rows is not None:
            rows = list(stratified(rows, source.validation_rows, 0)) if source.validation_rows else []
        validations.append(rows)
    held |= _keys_of(dataset.validation for dataset in datasets)
    parts = []
    for source, dataset, validation in zip(recipe.data, datasets, validations, strict=True):
        train = _text_rows(dataset.train, held, source)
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
