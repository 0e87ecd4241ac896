"""The rows of a dataset that a suite scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sarcdemo import progress
from sarcdemo.core import Label, Post
from sarcdemo.data import catalog
from sarcdemo.data.columns.ids import ID_NAMES
from sarcdemo.data.datasets.duplicates import row_keys
from sarcdemo.data.datasets.picture_rows import PictureRow, rows_of
from sarcdemo.data.datasets.sampling import stratified_positions
from sarcdemo.errors import InputError
from sarcdemo.evaluation.results import ContextUse, PictureUse
from sarcdemo.evaluation.suite import Suite


@dataclass(frozen=True, eq=False)
class Sample:
    name: str
    file: str | None  # the full path of a user's own
    sha256: str
    test_rows: int
    has_training_rows: bool
    notes: tuple[str, ...]
    posts: list[Post]
    labels: list[Label]
    test_keys: frozenset[str]  # the `row_key` of every test row, in the sample or not
    all_rows: Sequence[PictureRow]  # the whole test split, with no picture fetched
    positions: Sequence[int]  # of `posts` in the test split
    ids: Mapping[str, Sequence[str]]  # of the whole test split, by their column's plain name

    def id_at(self, position: int) -> str | None:
        """Return a test row's id, if the user's file has ids."""
        return next((ids[position] for name, ids in self.ids.items() if name in ID_NAMES), None)

    def would_leak(self, source: str) -> bool:
        """Whether `source` would teach these very rows, as a file with no splits does."""
        same = source == self.name or str(Path(source).expanduser().resolve()) == self.file
        return same and not self.has_training_rows

    def kept_out_of(self, pool: str | None) -> frozenset[str]:
        """Return the test keys to keep out of a pool. The dataset's own training rows hold none of them."""
        return frozenset() if pool in (None, self.name) else self.test_keys

    @cached_property
    def has_pictures(self) -> bool:
        return any(post.image for post in self.posts)

    @cached_property
    def has_context(self) -> bool:
        return any(post.context for post in self.posts)

    def as_given(self, picture: PictureUse | None, context: ContextUse | None) -> list[Post]:
        """Return the posts without the parts that a system does not get."""
        removed: dict[str, Any] = {"image": None} if picture == "ignored" else {}
        if context in ("withheld", "ignored"):
            removed["context"] = ()
        return [replace(post, **removed) for post in self.posts] if removed else self.posts


def load_sample(name: str, suite: Suite) -> Sample:
    progress.report(f"Reading {name}")
    with suite.reading_files():
        dataset = catalog.load(name)
    if not dataset.test:
        raise InputError(f"{name} has no test rows. Choose a benchmark, or a file with labelled rows to test on.")
    posts, labels = [], []
    positions = stratified_positions(dataset.test, suite.limit, suite.sample_seed)
    for example in map(dataset.test.__getitem__, positions):  # once: a picture decodes at each visit
        posts.append(example.post)
        labels.append(example.label)
        progress.report(f"Reading {name}")
    file = None if name in catalog.DATASETS else str(Path(name).expanduser().resolve())
    about = name, file, dataset.sha256, len(dataset.test), bool(dataset.train), dataset.notes
    return Sample(*about, posts, labels, row_keys(dataset.test), rows_of(dataset.test), positions, dataset.test_ids)
