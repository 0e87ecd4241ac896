"""Labelled posts whose pictures stay in their files until they are asked for."""

import logging
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import overload

from sarcdemo.core import Example, Label, Picture, Post
from sarcdemo.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PictureRow:
    text: str
    label: Label
    picture: Callable[[], Picture] | None
    block: Hashable = None  # the pictures of one block are downloaded together

    def example(self) -> Example:
        """One damaged picture does not end a long run, nor shorten a test set."""
        try:
            return Example(Post(self.text, self.picture() if self.picture else None), self.label)
        except InputError as error:
            log.warning("%s Its post goes without it.", error)
            return Example(Post(self.text), self.label)


class PictureRows(Sequence[Example]):
    def __init__(self, rows: Iterable[PictureRow]) -> None:
        self.rows = tuple(rows)

    @property
    def labels(self) -> list[Label]:
        return [row.label for row in self.rows]

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, position: int) -> Example: ...
    @overload
    def __getitem__(self, position: slice) -> "PictureRows": ...
    def __getitem__(self, position: int | slice) -> "Example | PictureRows":
        return PictureRows(self.rows[position]) if isinstance(position, slice) else self.rows[position].example()


def rows_of(examples: Sequence[Example]) -> Sequence[PictureRow]:
    """Any split's texts and labels, without fetching a picture."""
    if isinstance(examples, PictureRows):
        return examples.rows
    return [PictureRow(each.post.text, each.label, _held(each.post.image)) for each in examples]


def _held(picture: Picture | None) -> Callable[[], Picture] | None:
    return (lambda: picture) if picture else None
