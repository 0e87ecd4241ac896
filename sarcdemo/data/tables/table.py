"""Defines a table, which is read from its file each time it is walked, so that its size costs no memory."""

import json
import math
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, time
from functools import cached_property
from itertools import islice, repeat
from pathlib import Path
from typing import Any

from sarcdemo.errors import InputError, SarcdemoError

MAX_ROWS = 2_000_000
MAX_BYTES = 1_000_000_000
MAX_COLUMNS = 2_000
SAMPLE_ROWS = 200  # enough to tell a file's layout and what each column holds
CHECK_EVERY_ROWS = 1_000  # that the file is still the one that was opened

Stamp = tuple[int, int] | None  # a file's size and the time of its last change
Row = Sequence[Any]  # text files give strings; JSON, xlsx and Parquet give their own types, and None for an empty cell


@dataclass(frozen=True)
class Table:
    path: Path
    form: str  # how it was read, such as "comma-separated, UTF-8"
    headings: tuple[str, ...]  # as in the file, where they may be blank or repeated
    walk: Callable[[], Iterable[Row]] = field(repr=False)  # gives a blank row as one with no cells
    notes: tuple[str, ...] = ()  # what the reader decided that the user should know
    types: Mapping[str, Any] = field(default_factory=dict)  # a Parquet file's column types
    sheets: tuple[str, ...] = ()  # what `sheet` may name, starting with the one that is read
    unmarked_utf8: bool = False  # UTF-8 with no byte order mark, which Excel would not have saved
    stamp: Stamp = None  # the file's, when it was opened
    encoding: str | None = None  # a text file's codec
    header_row: int | None = None  # a grid's, counted from 1; 0 when it has none
    keep_blank_rows: bool = False  # those that have a row of data below them
    delimiter: str | None = None  # what a CSV copy is separated by, where that is not the writer's choice
    key_paths: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the JSON keys behind each dotted column
    workbook: Any = field(default=None, repr=False)  # a sheet's `workbooks.Workbook`

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Returns the headings, each made unique."""
        return unique_names(self.headings)

    @property
    def rows(self) -> Iterator[Row]:
        """Walks the rows afresh from the first. Every row has one cell a column."""
        with unchanged(self.path, self.stamp):
            blanks = 0
            for number, row in enumerate(self.walk()):
                if number == MAX_ROWS:
                    raise too_many_rows(self.path)
                if number % CHECK_EVERY_ROWS == 0:
                    _check_stamp(self.path, self.stamp)
                if not row:
                    blanks += self.keep_blank_rows
                    continue
                if blanks:
                    yield from repeat((None,) * len(row), blanks)
                    blanks = 0
                yield row

    def records(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    @cached_property
    def sample(self) -> list[Row]:
        """Returns the first rows that are not blank."""
        return list(islice(replace(self, keep_blank_rows=False).rows, SAMPLE_ROWS))

    @cached_property
    def row_count(self) -> int:
        return sum(1 for _ in self.rows)


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


@contextmanager
def unchanged(path: Path, stamp: Stamp) -> Iterator[None]:
    """Fails a read of text that does not decode, or of a file that was written to meanwhile and may be mixed."""
    try:
        yield
    except Exception as error:
        _check_stamp(path, stamp)  # the change is then the true cause
        if isinstance(error, UnicodeError):
            near = error.object[max(error.start - 30, 0) : error.end] if isinstance(error, UnicodeDecodeError) else b""
            raise InputError(
                f"{path.name} is cut short or is not all in one encoding, at {near.decode(errors='replace')!r}. "
                "Save it again as UTF-8, or name its encoding with --encoding."
            ) from None
        raise
    _check_stamp(path, stamp)


def _check_stamp(path: Path, stamp: Stamp) -> None:
    if stamp_of(path) != stamp:
        raise SarcdemoError(f"{path.name} changed while it was being read. Wait until it is saved, then try again.")


def too_many_rows(path: Path) -> InputError:
    return InputError(f"{path.name} has more than {MAX_ROWS:,} rows, the limit. Split it into smaller files.")


def unique_names(headings: Iterable[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = stem = heading if heading.strip() else f"column_{number}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = None
    return tuple(names)


def cell_text(cell: Any) -> str:
    """Returns any cell as the text that a CSV file would hold."""
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, bool | dict | list | tuple):
        # No file can hold half an emoji, but JSON can escape one.
        return json.dumps(cell, ensure_ascii=False, default=cell_text).encode(errors="backslashreplace").decode()
    if isinstance(cell, date | time):
        return cell.isoformat()
    return b64encode(cell).decode() if isinstance(cell, bytes) else str(cell)
