"""Reads CSV, TSV and plain lines."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TextIO

from sarcdemo.data.tables.columns import TEXT_NAMES, plain_name
from sarcdemo.data.tables.encoding import NAMES
from sarcdemo.data.tables.formulas import restore
from sarcdemo.data.tables.header import Header, find_header, is_empty
from sarcdemo.data.tables.table import MAX_ROWS, SAMPLE_ROWS, Row, Table
from sarcdemo.errors import InputError

MAX_CELL_CHARACTERS = 10_000_000
DELIMITERS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "pipe"}
NO_DELIMITER = "\uffff"  # not a character, so a one-column file keeps the commas in its posts
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


@dataclass(frozen=True)
class _Dialect:
    path: Path
    encoding: str
    delimiter: str = NO_DELIMITER
    quoted: bool = True
    spaced: bool = False  # a space follows each delimiter
    skipped_lines: int = 0

    def open(self) -> TextIO:
        return self.path.open(encoding=self.encoding, newline="")

    def parse(self, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the line that it starts on."""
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
                    f"{self.path.name}, line {line:,}: a quote opens a cell and does not end it. "
                    'Put the whole cell in quotes, and double each quote ("") inside it.'
                ) from None

    def sample(self) -> list[list[str]]:
        return list(islice((row for _, row in self.parse(strict=False) if not is_empty(row)), SAMPLE_ROWS))

    def parses(self) -> bool:
        with suppress(InputError):
            return all(self.parse())
        return False


def read_delimited(path: Path, encoding: str) -> Table:
    table = _table(path, encoding)
    with path.open("rb") as file:
        lines = sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
    if lines > MAX_ROWS:  # refuse now, not after two million rows of work
        deque(table.rows, maxlen=0)
    return table


def _table(path: Path, encoding: str) -> Table:
    dialect = _find_dialect(_Dialect(path, encoding))
    unmarked = encoding == "utf-8"
    if dialect is None:
        form = f"one post a line, {NAMES[encoding]}"
        return Table(path, form, ("text",), lambda: _lines(path, encoding), unmarked_utf8=unmarked)
    if not (sample := dialect.sample()):
        raise InputError(f"{path.name} is empty.")
    header = find_header(sample)
    if len(header.headings) > 1 and all(heading.startswith(" ") for heading in header.headings[1:]):
        dialect = replace(dialect, spaced=True)
        header = find_header(dialect.sample())
    layout = "one column" if dialect.delimiter == NO_DELIMITER else f"{_name_of(dialect.delimiter)}-separated"
    form = f"{layout}, {NAMES[encoding]}"
    headings = tuple(map(restore, header.headings))
    return Table(path, form, headings, lambda: _rows(dialect, header), header.notes, unmarked_utf8=unmarked)


def _name_of(delimiter: str) -> str:
    return DELIMITERS.get(delimiter, repr(delimiter))


def _lines(path: Path, encoding: str) -> Iterator[Row]:
    with path.open(encoding=encoding) as file:
        for number, line in enumerate(filter(str.strip, file)):
            if number or line.strip().casefold() != "text":
                yield [line.rstrip("\n")]


def _rows(dialect: _Dialect, header: Header) -> Iterator[Row]:
    width, above = len(header.headings), header.start
    for line, row in dialect.parse():
        joined = "".join(row)
        # In a file of one column, `""` is how a row with no text is told from a blank line.
        if not joined.strip("\x1a \t\r\n\xa0") and (above or width > 1 or row != [""]):
            continue
        if above:
            above -= not is_empty(row)
            continue
        if len(row) > width and not is_empty(row[width:]):
            raise InputError(
                f"{dialect.path.name}, line {line:,}: {len(row)} cells, but the table has {width} columns. "
                f"Put quotes around any text that holds a {_name_of(dialect.delimiter)}."
            )
        if len(row) != width:
            row = (row + [""] * width)[:width]
        yield list(map(restore, row)) if "'" in joined else row


def _find_dialect(whole_lines: _Dialect) -> _Dialect | None:
    """None for a text file that is no table."""
    suffix = whole_lines.path.suffix.lower()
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
    """How well a dialect makes a table of several columns; empty if it does not."""
    try:
        sample = dialect.sample()
    except InputError:
        return ()
    if not sample:
        return ()
    header = find_header(sample)
    width, data = len(header.headings), sample[header.start :]
    if width < 2:
        return ()
    regular = sum(len(row) == width for row in data) / len(data) if data else 0
    if header.known:
        fits = regular >= 0.5 or (header.start == 1 and expected is not None)
    elif len(sample[0]) == 1 and plain_name(sample[0][0]) in TEXT_NAMES:
        fits = False
    elif dialect.delimiter == "\t":
        fits = regular >= 0.8
    else:  # a comma in a sentence has a space after it, and one between cells seldom does
        in_sentences = not any(header.headings) or any(len(heading.split()) > 1 for heading in header.headings)
        prose = in_sentences and all(cell.startswith(" ") for cell in sample[max(header.start - 1, 0)][1:])
        fits = expected is not None and regular >= 0.5 and not prose
    return (header.known, regular, dialect.delimiter == expected, width) if fits else ()


def _with_quoting(dialect: _Dialect) -> _Dialect:
    if dialect.delimiter == "\t":
        return replace(dialect, quoted=_tabs_are_quoted(replace(dialect, quoted=False)))
    return replace(dialect, quoted=dialect.parses()) if dialect.delimiter == NO_DELIMITER else dialect


def _tabs_are_quoted(raw: _Dialect) -> bool:
    """Many tab files never quote, and a post that starts with a quote would swallow the rows below it."""
    if not (sample := raw.sample()):
        return True
    width = len(find_header(sample).headings)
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
