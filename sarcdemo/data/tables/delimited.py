"""Reads CSV, TSV and plain lines."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TextIO

from sarcdemo.data.tables.columns import TEXT_NAMES, plain_name
from sarcdemo.data.tables.formulas import restore
from sarcdemo.data.tables.header import Header, Sample, find_header, is_empty, take_sample
from sarcdemo.data.tables.source import Source
from sarcdemo.data.tables.table import MAX_ROWS, Row, Table, stamp_of
from sarcdemo.errors import InputError

MAX_CELL_CHARACTERS = 10_000_000
DELIMITERS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "pipe"}
NO_DELIMITER = "\uffff"  # not a character, so a one-column file keeps the commas in its posts
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


@dataclass(frozen=True)
class _Dialect:
    source: Source
    header_row: int | None
    delimiter: str = NO_DELIMITER
    quoted: bool = True
    spaced: bool = False  # a space follows each delimiter
    skipped_lines: int = 0

    def open(self) -> TextIO:
        return self.source.open_text(newline="")

    def parse(self, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
        """Yields each row, with the line that it starts on."""
        with self.open() as file:
            reader = csv.reader(
                islice(file, self.skipped_lines, None),
                delimiter=self.delimiter,
                quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
                skipinitialspace=self.spaced,
                strict=strict,
            )
            line = self.skipped_lines + 1
            try:
                for row in reader:
                    yield line, row
                    line = self.skipped_lines + reader.line_num + 1
            except csv.Error:
                raise InputError(
                    f"{self.source.name}, line {line:,}: a quote opens a cell and does not end it. "
                    'Put the whole cell in quotes, and double each quote ("") inside it.'
                ) from None

    def sample(self) -> Sample:
        return take_sample((row for _, row in self.parse(strict=False)), self.header_row)

    def parses(self) -> bool:
        with suppress(InputError):
            return all(self.parse())
        return False


def read_delimited(source: Source, header_row: int | None) -> Table:
    table = _table(source, header_row)
    if sum(block.count(b"\n") for block in source.blocks()) > MAX_ROWS:  # refuse now, not after hours of work
        deque(replace(table, stamp=stamp_of(source.path)).rows, maxlen=0)
    return table


def _table(source: Source, header_row: int | None) -> Table:
    unmarked = source.encoding == "utf-8"
    if not (dialect := _find_dialect(_Dialect(source, header_row))):
        walk = partial(_lines, source, header_row)
        return Table(source.path, "one post a line", ("text",), walk, unmarked_utf8=unmarked)
    if not (sample := dialect.sample()) and not header_row:
        raise InputError(f"{source.name} is empty.")
    header = find_header(sample, header_row)
    if len(header.headings) > 1 and all(heading.startswith(" ") for heading in header.headings[1:]):
        dialect = replace(dialect, spaced=True)
        header = find_header(dialect.sample(), header_row)
    one_column = dialect.delimiter == NO_DELIMITER
    return Table(
        source.path,
        "one column" if one_column else f"{_name_of(dialect.delimiter)}-separated",
        tuple(map(restore, header.headings)),
        partial(_rows, dialect, header),
        header.notes,
        unmarked_utf8=unmarked,
        header_row=header.row,
        # Whoever turns a TSV file into a CSV file wants commas.
        delimiter=None if one_column or (dialect.delimiter == "\t" and source.suffix != ".csv") else dialect.delimiter,
    )


def _name_of(delimiter: str) -> str:
    return DELIMITERS.get(delimiter, repr(delimiter))


def _lines(source: Source, header_row: int | None) -> Iterator[Row]:
    with source.open_text() as file:
        first = header_row is None
        for line in islice(file, header_row, None):
            if not line.strip():
                yield ()
                continue
            if not first or line.strip().casefold() != "text":
                yield [line.rstrip("\n")]
            first = False


def _rows(dialect: _Dialect, header: Header) -> Iterator[Row]:
    width, headings = len(header.headings), list(header.headings)
    for line, row in islice(dialect.parse(), header.start, None):
        joined = "".join(row)
        # In a file of one column, `""` is how a row with no text is told from a blank line.
        if not joined.strip("\x1a \t\r\n\xa0") and (width > 1 or row != [""]):
            yield ()
            continue
        if row == headings and width > 1:  # where two exports were joined
            yield ()
            continue
        if len(row) > width and not is_empty(row[width:]):
            raise InputError(
                f"{dialect.source.name}, line {line:,}: {len(row)} cells, but the table has {width} columns. "
                f"Put quotes around any text that holds a {_name_of(dialect.delimiter)}."
            )
        if len(row) != width:
            row = (row + [""] * width)[:width]
        yield list(map(restore, row)) if "'" in joined else row


def _find_dialect(whole_lines: _Dialect) -> _Dialect | None:
    """Finds the delimiter and the quoting, or None for a text file that is no table."""
    suffix = whole_lines.source.suffix
    with whole_lines.open() as file:
        declared = _SEPARATOR_LINE.fullmatch(file.readline(100))
    if declared and declared[1] not in '"\r\n':
        return _with_quoting(replace(whole_lines, delimiter=declared[1], skipped_lines=1))
    expected = {".csv": ",", ".tsv": "\t", ".tab": "\t"}.get(suffix)
    candidates = [replace(whole_lines, delimiter=delimiter) for delimiter in DELIMITERS]
    candidates.append(replace(whole_lines, delimiter="\t", quoted=False))
    fit, best = max(((_fit(dialect, expected), dialect) for dialect in candidates), key=lambda pair: pair[0])
    if fit:
        return _with_quoting(best)
    return _with_quoting(whole_lines) if expected else None


def _fit(dialect: _Dialect, expected: str | None) -> tuple[float, ...]:
    """Scores how well a dialect makes a table of several columns; empty if it does not."""
    try:
        sample = dialect.sample()
    except InputError:
        return ()
    if not sample or (dialect.header_row and dialect.header_row not in sample):
        return ()
    header = find_header(sample, dialect.header_row)
    width, data = len(header.headings), [row for number, row in sample.items() if number > header.start]
    if width < 2:
        return ()
    regular, first = sum(len(row) == width for row in data) / len(data) if data else 0, next(iter(sample.values()))
    if header.known:
        fits = regular >= 0.5 or (header.row == min(sample) and expected is not None)
    elif len(first) == 1 and plain_name(first[0]) in TEXT_NAMES:
        fits = False
    elif dialect.delimiter == "\t":
        fits = regular >= 0.8
    else:  # a comma in a sentence has a space after it, and one between cells seldom does
        in_sentences = not header.row or any(len(heading.split()) > 1 for heading in header.headings)
        prose = in_sentences and all(cell.startswith(" ") for cell in sample.get(header.row, first)[1:])
        fits = expected is not None and regular >= 0.5 and not prose
    skips_nothing = header.start <= min(sample)  # split at its decimal commas, `id;score` would pass for a title
    return (header.known, regular, skips_nothing, dialect.delimiter == expected, width) if fits else ()


def _with_quoting(dialect: _Dialect) -> _Dialect:
    if dialect.delimiter == "\t":
        return replace(dialect, quoted=_tabs_are_quoted(replace(dialect, quoted=False)))
    return replace(dialect, quoted=dialect.parses()) if dialect.delimiter == NO_DELIMITER else dialect


def _tabs_are_quoted(raw: _Dialect) -> bool:
    """Tells whether quotes enclose cells.

    Many tab files never quote, and a post that starts with a quote would swallow the rows below it.
    """
    if not (sample := raw.sample()):
        return True
    width = len(find_header(sample, raw.header_row).headings)
    stray = needed = False
    for line, row in raw.parse():
        for cell in (cell for cell in row if '"' in cell):
            if _QUOTED_CELL.fullmatch(cell):
                # A writer quotes for a reason, or quotes everything, the header too.
                needed = needed or line <= raw.skipped_lines + 1 or cell == '""' or bool(re.search('[",]', cell[1:-1]))
            elif len(row) != width:  # part of a cell that holds a tab or a line break
                return replace(raw, quoted=True).parses()
            else:
                stray = True
    return needed and not stray
