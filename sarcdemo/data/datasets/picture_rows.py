"""Labelled posts whose pictures stay in their files until they are asked for."""

import logging
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import overload

from sarcdemo.core import Example, Label, Picture, Post
from sarcdemo.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PictureRow:
    """A labelled post, and the function that fetches its picture."""

    post: Post  # without the picture
    label: Label
    picture: Callable[[], Picture] | None
    block: Hashable = None  # the pictures of one block are downloaded together

    @property
    def text(self) -> str:
        return self.post.text

    def example(self) -> Example:
        """Fetch the picture. A damaged one is left out, so that it neither ends a long run nor shortens a test set."""
        try:
            return Example(replace(self.post, image=self.picture()) if self.picture else self.post, self.label)
        except InputError as error:
            log.warning("%s Its post goes without it.", error)
            return Example(self.post, self.label)


class PictureRows(Sequence[Example]):
    def __init__(self, rows: Iterable[PictureRow]) -> None:
        self.rows = tuple(rows)

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, position: int) -> Example: ...
    @overload
    def __getitem__(self, position: slice) -> "PictureRows": ...
    def __getitem__(self, position: int | slice) -> "Example | PictureRows":
        return PictureRows(self.rows[position]) if isinstance(position, slice) else self.rows[position].example()


def rows_of(examples: Sequence[Example]) -> Sequence[PictureRow]:
    """List any split's posts and labels, without fetching a picture."""
    if isinstance(examples, PictureRows):
        return examples.rows
    return list(map(_row_of, examples))


def _row_of(example: Example) -> PictureRow:
    if (picture := example.post.image) is None:
        return PictureRow(example.post, example.label, None)
    return PictureRow(replace(example.post, image=None), example.label, lambda: picture)
