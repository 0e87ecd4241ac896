"""The one reader from a table's rows to posts, for labelling, evaluation, training, the queue and import."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from sarcdemo.core import Label, Post
from sarcdemo.data import tables, votes
from sarcdemo.data.columns.headings import named_column, optional_column
from sarcdemo.data.columns.labels import LabelValues, find_label_column
from sarcdemo.data.columns.others import absent_pictures, find_annotator_column, find_picture_column
from sarcdemo.data.columns.text import find_context_column, find_text_column, other_prose, turns_of
from sarcdemo.data.pictures.bundles import Bundle, Loader, opened_bundle
from sarcdemo.data.read_options import DEFAULTS as DEFAULTS
from sarcdemo.data.read_options import Meaning, Question, listed
from sarcdemo.data.read_options import ReadOptions as ReadOptions
from sarcdemo.data.tables.columns import label_value, label_word
from sarcdemo.data.tables.texts import NO_TEXT, full_text_columns
from sarcdemo.errors import InputError

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
NOBODY = ("na", "n/a", "nan", "null", "none", "unknown", "anonymous", "-", "?")
NO_CAPTIONS = "No captions were found, so the pictures go alone. If there are some, set --text-column."


@dataclass(frozen=True)
class Columns:
    """The column that each part of a row is read from. Only a table of pictures can be without text."""

    text: str | None
    picture: str | None = None
    label: str | None = None
    split: str | None = None
    context: str | None = None
    annotator: str | None = None

    def line(self) -> str:
        parts = [f"the {part} from {column!r}" for part, column in vars(self).items() if column]
        return f"Took {', '.join(parts)}."


@dataclass(frozen=True)
class Reading:
    """What was read from a table, to be shown to its user."""

    columns: Columns
    notes: list[str]
    skipped: Counter[str] = field(default_factory=Counter)  # rows by what was wrong with them, such as "no label"

    def lines(self) -> list[str]:
        skipped = [f"Skipped {count:,} row{'s' * (count != 1)} with {lack}." for lack, count in self.skipped.items()]
        return [self.columns.line(), *self.notes, *skipped]


@dataclass(frozen=True)
class PostFile:
    """A table of posts. Each column is settled when it is first needed, and an unclear one is a Question."""

    table: tables.Table
    options: ReadOptions = DEFAULTS
    bundle: Bundle | None = None  # where its pictures are; None to read no pictures
    labelled: bool = False  # it must have a label column
    _by_heading: dict[tuple[str, ...], str | None] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def reading(self) -> Reading:
        text, label = self.text_column, self.label_column
        split = self.column("split") if self.labelled else None
        columns = Columns(text, self.picture_column, label, split, self.context_column, self.annotator_column)
        if label and (unknown := self.label_values.unknown):
            first = next(n for n, row in self._numbered_rows() if label_value(row[self.positions[label]]) == unknown[0])
            place = f"The column {label!r} of {self.table.path.name}, row {first:,} of the data"
            self.label_values.require_known(place, ", or choose another column with --label-column")
        reading = Reading(columns, [*self.label_values.lines(), *self.table.notes, *self._notes_on_unread()])
        if self.options.where:
            others = self.table.row_count - sum(1 for _ in self._wanted_rows())
            reading.skipped.update({f"another value in {listed(self.options.where, 'or')}": others} if others else {})
        return reading

    @cached_property
    def layout(self) -> votes.Layout | None:
        """The layout of the annotation tool that exported the table, if one did."""
        return votes.layout_of(self.table)

    @cached_property
    def text_column(self) -> str | None:
        options, table = self.options, self.table
        if options.text_column:
            return named_column(table, options.text_column, "text_column")
        taken = [
            self.picture_column,
            optional_column(table, options.context_column or "", "context_column"),
            optional_column(table, options.label_column or "", "label_column"),
            self.annotator_column,
            *(column for column in table.columns if self.layout and column not in self.layout.fields),
        ]
        if options.context_column is None and len(table.columns) > 1:
            taken.append(find_context_column(table))
        if (found := find_text_column(table, taken)) or self.picture_column:
            return found
        cause = f"The text of {table.path.name} is in none of its columns ({listed(table.columns, most=12)})."
        raise Question(cause, "Name the column of posts with --text-column.", "text_column")

    @cached_property
    def context_column(self) -> str | None:
        if self.options.context_column is None:
            found = find_context_column(self.table)
            return None if found is None or found == self.text_column else found
        named = optional_column(self.table, self.options.context_column, "context_column")
        if named and named == self.text_column:
            cure = "Change --text-column or --context-column."
            raise Question(f"{named!r} cannot be both the text and its context.", cure, "context_column")
        return named

    @cached_property
    def picture_column(self) -> str | None:
        if self.bundle and self.options.picture_column is not None:
            return optional_column(self.table, self.options.picture_column, "picture_column")
        return find_picture_column(self.table, self.bundle) if self.bundle else None

    @cached_property
    def annotator_column(self) -> str | None:
        if self.options.annotator_column is not None:
            return optional_column(self.table, self.options.annotator_column, "annotator_column")
        if isinstance(self.table, votes.VoteTable):
            return self.table.annotator
        return find_annotator_column(self.table) if self.labelled else None

    @cached_property
    def label_column(self) -> str | None:
        if not self.labelled:
            return None
        if self.options.label_column:
            return named_column(self.table, self.options.label_column, "label_column")
        if isinstance(self.table, votes.VoteTable) and (answers := self.table.answer_column()):
            return answers
        return find_label_column(self.table, self._wanted_rows, self.options.label_values, [self.annotator_column])

    @cached_property
    def label_values(self) -> LabelValues:
        column = self.label_column
        cells = (row[self.positions[column]] for row in self._wanted_rows()) if column else ()
        return LabelValues.of(cells, self.options.label_values)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {column: position for position, column in enumerate(self.table.columns)}

    @cached_property
    def text_of(self) -> Callable[[tables.Row], str]:
        return tables.text_reader(self.table, self.text_column) if self.text_column else lambda _: ""

    def column(self, *headings: str) -> str | None:
        """Find the column with the first of these headings that the table has."""
        if headings not in self._by_heading:
            self._by_heading[headings] = tables.find_column(self.table, headings)
        return self._by_heading[headings]

    def rows(self) -> Iterator["PostRow"]:
        """Walk every row that the option `where` keeps, without holding the table in memory."""
        columns = self.reading.columns
        return (PostRow(self, columns, number, cells) for number, cells in self._numbered_rows())

    def _wanted_rows(self) -> Iterator[tables.Row]:
        return (cells for _, cells in self._numbered_rows())

    def _numbered_rows(self) -> Iterator[tuple[int, tables.Row]]:
        where = self.options.where
        wanted = [(self.positions[named_column(self.table, name, "where")], label_word(where[name])) for name in where]
        found = False
        for number, cells in enumerate(self.table.rows, 1):
            if not wanted or all(label_word(cells[at]) == value for at, value in wanted):
                found = True
                yield number, cells
        if wanted and not found:
            asked = " and ".join(f"{value!r} in {name!r}" for name, value in where.items())
            raise Question(f"No row of {self.table.path.name} has {asked}.", "Correct --where.", "where")

    def _notes_on_unread(self) -> Iterator[str]:
        if not self.text_column:
            yield NO_CAPTIONS
        elif not self.context_column and (unread := other_prose(self.table, self.text_column)):
            yield f"Did not read the sentences in {listed(unread)}. To use them, set --text-column or --context-column."
        if self.text_column and (fuller := full_text_columns(self.table, self.text_column)):
            yield f"Where {self.text_column!r} is truncated, took the whole post from {listed(fuller, 'or')}."
        if self.bundle and not self.picture_column and (absent := absent_pictures(self.table)):
            yield f"The pictures named in {listed(absent)} are not read, so the posts are text alone."


@dataclass(slots=True)
class PostRow:
    """One row of a `PostFile`. Each part is parsed when it is asked for, and a bad one is an InputError."""

    file: PostFile
    columns: Columns
    number: int  # from 1, below the header
    cells: tables.Row

    def post(self) -> Post:
        """Build the row's post, without its picture. No other code makes a post from a user's table."""
        context = turns_of(self._cell(self.columns.context)) if self.columns.context else ()
        return Post(self.file.text_of(self.cells), context=context)

    def picture(self) -> Loader | None:
        """Find the row's picture, and return the function that decodes it."""
        return self.file.bundle.loader(self._cell(self.columns.picture)) if self.file.bundle else None

    def meaning(self) -> Meaning:
        """Say what the row's label means. A blank one means "skip"."""
        return self.file.label_values.meaning_of(self._cell(self.columns.label))

    def label(self) -> Label | None:
        return self.file.label_values.label_of(self._cell(self.columns.label))

    def annotator(self) -> str:
        """Return who voted, or "" where the cell names nobody: all the rows with "NA" are not one person."""
        name = self.text_in(self.columns.annotator).strip()
        return "" if name.casefold() in NOBODY or name in NO_TEXT else name

    def split(self) -> str | None:
        if self.columns.split is None:
            return None
        name = self.text_in(self.columns.split).strip()
        if name.casefold() not in SPLITS:
            raise InputError(
                f"{name[:40]!r} is not a split. Use train, validation or test, choose rows with --where, "
                "or rename the column."
            )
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


def read(path: Path, options: ReadOptions = DEFAULTS, *, keep_blank_rows: bool = False) -> PostFile:
    """Open a table whose pictures and labels are not needed."""
    return PostFile(_table(path, options, keep_blank_rows=keep_blank_rows), options)


@contextmanager
def read_with_pictures(
    path: Path, options: ReadOptions = DEFAULTS, *, labelled: bool = False, untrusted: bool = False
) -> Iterator[PostFile]:
    """Open a table, or a folder or zip that holds one. An `untrusted` table may name no picture outside its folder."""
    if labelled and not options.sheet and (everyones := votes.doccano.read_zip(path.expanduser())):
        yield PostFile(votes.as_votes(everyones, options), options, None, labelled)
        return
    with opened_bundle(path.expanduser(), untrusted, options.sheet) as bundle:
        table = _table(bundle.table, options.model_copy(update={"sheet": bundle.sheet}))
        options = votes.own.with_own_columns(table, options)
        yield PostFile(votes.as_votes(table, options) if labelled else table, options, bundle, labelled)


def _table(path: Path, options: ReadOptions, keep_blank_rows: bool = False) -> tables.Table:
    return tables.read(
        path, options.sheet, encoding=options.encoding, header_row=options.header_row, keep_blank_rows=keep_blank_rows
    )
