"""The one reader from a table's rows to posts, for labelling, evaluation, training, the queue and import."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from sarcdemo.core import Label, Post
from sarcdemo.data import tables
from sarcdemo.data.pictures.bundles import Bundle, Loader, is_picture, opened_bundle
from sarcdemo.data.tables.columns import TEXT_NAMES
from sarcdemo.errors import InputError
from sarcdemo.settings.section import Section

PICTURE_NAMES = ("image", "picture", "img", "photo", "meme", "image_path", "image_file", "image_name", "file_name")
SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
NO_CAPTIONS = "No captions were found, so the pictures go alone. If there are some, head their column 'text'."


class ReadOptions(Section):
    """What a user says about how to read a table. The reader works out whatever is left as None."""

    sheet: str | None = None
    text_column: str | None = None


DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class Columns:
    """The column that each part of a row is read from. Only a table of pictures can be without text."""

    text: str | None
    picture: str | None
    label: str | None
    split: str | None


@dataclass(frozen=True)
class Reading:
    """What was read from a table, to be shown to its user."""

    columns: Columns
    notes: list[str]
    skipped: Counter[str] = field(default_factory=Counter)  # rows by what was wrong with them, such as "no label"

    def lines(self) -> list[str]:
        skipped = [f"Skipped {count:,} row{'s' * (count != 1)} with {lack}." for lack, count in self.skipped.items()]
        return [*self.notes, *skipped]


@dataclass(frozen=True)
class PostFile:
    """A table of posts."""

    table: tables.Table
    options: ReadOptions = DEFAULTS
    bundle: Bundle | None = None  # where its pictures are; None to read no pictures
    labelled: bool = False  # it must have a label column
    _by_heading: dict[tuple[str, ...], str | None] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def reading(self) -> Reading:
        table = self.table
        picture = _picture_column(table) if self.bundle else None
        if picture and not self.options.text_column:
            text = _caption_column(table, picture)
        else:
            text = tables.find_text_column(table, self.options.text_column)
        if self.bundle and self.bundle.untrusted:  # an export's first picture may come after the sampled rows
            picture = picture or self.column("picture", "image")
        label, split = (tables.find_label_column(table), self.column("split")) if self.labelled else (None, None)
        if picture and text in (label, split):
            text = None
        return Reading(Columns(text, picture, label, split), [*table.notes, *([] if text else [NO_CAPTIONS])])

    @cached_property
    def positions(self) -> dict[str, int]:
        return {column: position for position, column in enumerate(self.table.columns)}

    def column(self, *headings: str) -> str | None:
        """Find the column with the first of these headings that the table has."""
        if headings not in self._by_heading:
            self._by_heading[headings] = tables.find_column(self.table, headings)
        return self._by_heading[headings]

    def rows(self) -> Iterator["PostRow"]:
        """Walk every row, blank ones too, without holding the table in memory."""
        columns = self.reading.columns
        return (PostRow(self, columns, number, cells) for number, cells in enumerate(self.table.rows, 1))


@dataclass(slots=True)
class PostRow:
    """One row of a `PostFile`. Each part is parsed when it is asked for, and a bad one is an InputError."""

    file: PostFile
    columns: Columns
    number: int  # from 1, below the header
    cells: tables.Row

    def post(self) -> Post:
        """Build the row's post, without its picture. No other code makes a post from a user's table."""
        return Post(self.text_in(self.columns.text))

    def picture(self) -> Loader | None:
        """Find the row's picture, and return the function that decodes it."""
        return self.file.bundle.loader(self._cell(self.columns.picture)) if self.file.bundle else None

    def label(self) -> Label | None:
        return tables.parse_label(self._cell(self.columns.label))

    def split(self) -> str | None:
        if self.columns.split is None:
            return None
        name = self.text_in(self.columns.split).strip()
        if name.casefold() not in SPLITS:
            raise InputError(f"{name[:40]!r} is not a split. Use train, validation or test.")
        return SPLITS[name.casefold()]

    def text_in(self, column: str | None) -> str:
        return tables.cell_text(self._cell(column))

    def under(self, *headings: str) -> str:
        """Read the cell under the first of these headings, or "" if the table has none of them."""
        return self.text_in(self.file.column(*headings))

    @contextmanager
    def named_in_errors(self, outcome: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            place = f"{self.file.table.path.name}, row {self.number:,} of the data"
            raise InputError(f"{place}: {error} {outcome}".strip()) from None

    def _cell(self, column: str | None) -> Any:
        return None if column is None else self.cells[self.file.positions[column]]


def read(path: Path, options: ReadOptions = DEFAULTS) -> PostFile:
    """Open a table whose pictures and labels are not needed."""
    return PostFile(_table(path, options), options)


@contextmanager
def read_with_pictures(
    path: Path, options: ReadOptions = DEFAULTS, *, labelled: bool = False, untrusted: bool = False
) -> Iterator[PostFile]:
    """Open a table, or a folder or zip that holds one. An `untrusted` table may name no picture outside its folder."""
    with opened_bundle(path.expanduser(), untrusted) as bundle:
        yield PostFile(_table(bundle.table, options), options, bundle, labelled)


def _table(path: Path, options: ReadOptions) -> tables.Table:
    return tables.read(path, options.sheet)


def _picture_column(table: tables.Table) -> str | None:
    named = filter(None, (tables.find_column(table, [name]) for name in (*PICTURE_NAMES, "file", "path")))
    return next(
        (name for name in named if any(is_picture(row[table.columns.index(name)]) for row in table.sample)), None
    )


def _caption_column(table: tables.Table, picture_column: str) -> str | None:
    try:
        found = tables.find_column(table, ["text", "caption", *sorted(TEXT_NAMES)]) or tables.find_text_column(table)
    except InputError:
        return None
    return None if found == picture_column else found
