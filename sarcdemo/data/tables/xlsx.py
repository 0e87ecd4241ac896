"""Reads and writes Excel workbooks."""

import math
import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import date, datetime, time
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import openpyxl
import xlsxwriter
from openpyxl.utils.escape import unescape
from xlsxwriter.exceptions import FileCreateError

from sarcdemo.data.tables.header import Header, find_header, is_empty
from sarcdemo.data.tables.table import MAX_BYTES, SAMPLE_ROWS, Row, Table, cell_text
from sarcdemo.errors import InputError, one_line, unknown

MAX_SHEET_ROWS = 1_048_575  # below the header
MAX_CELL_CHARACTERS = 32_767
MAX_EXACT_INTEGER = 10**15  # Excel keeps 15 digits of a number
_ZERO_PADDED = re.compile("00+")
_DATE_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}

warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read


def read_xlsx(path: Path, wanted: str | None = None) -> Table:
    try:
        formulas = _inspect(path)
        with path.open("rb") as file, closing(openpyxl.load_workbook(file, read_only=True)) as book:
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            samples = {sheet.title: rows for sheet in visible if (rows := _sample(sheet))}
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise _unreadable(path, error) from None
    if not samples:
        raise InputError(f"{path.name} is empty.")
    headers = {title: find_header(rows) for title, rows in samples.items()}
    if wanted and wanted not in samples:
        raise unknown("sheet", wanted, samples)
    title = wanted or max(
        samples, key=lambda title: (len(samples[title]) > 1, headers[title].known, _holds_posts(samples[title]))
    )
    header, width = headers[title], max(map(len, samples[title]))
    headings = (*header.headings, *[""] * (width - len(header.headings)))
    others = [other for other in samples if other != title]
    left = [f"Read the sheet {title!r} alone, not {', '.join(map(repr, others))}."] if others else []
    walk = partial(_rows, path, title, header, width, formulas)
    return Table(path, "Excel workbook", headings, walk, (*left, *header.notes), sheets=(title, *others))


def _holds_posts(sample: Sequence[Row]) -> bool:
    with_a_sentence = sum(any(len(cell_text(cell).split()) > 3 for cell in row) for row in sample)
    return 2 * with_a_sentence > len(sample)


def _unreadable(path: Path, error: Exception) -> InputError:
    cause = "" if isinstance(error, zipfile.BadZipFile) else f" ({one_line(error)})"
    return InputError(f"{path.name} is not a readable xlsx workbook{cause}. Save it again as xlsx or CSV.")


def _inspect(path: Path) -> bool:
    """Refuses a workbook that unpacks past the limit, and says whether it has formulas."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path.name} unpacks to more than {MAX_BYTES / 1e9:g} GB, the limit. Save it as CSV.")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as part:
                    if any(b"</f>" in block for block in iter(lambda: part.read(1 << 22), b"")):
                        return True
    return False


def _sample(sheet: Any) -> list[Row]:
    return list(islice((row for row in _values(sheet) if not is_empty(row)), SAMPLE_ROWS))


def _values(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # some programs write a wrong size, and openpyxl would stop there
    for cells in sheet.iter_rows():
        row = [_value(cell) for cell in cells]
        while row and row[-1] is None:
            row.pop()
        yield row


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if type(value) is int and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell.number_format.lower():
        return value.date()
    return value


def _sheet_rows(path: Path, title: str, formulas: bool) -> Iterator[list[Any]]:
    with ExitStack() as stack:

        def walk(results: bool) -> Iterator[list[Any]]:
            book = openpyxl.load_workbook(stack.enter_context(path.open("rb")), read_only=True, data_only=results)
            return _values(stack.enter_context(closing(book))[title])

        try:
            if not formulas:
                yield from walk(results=True)
                return
            # A post that starts with "=" is saved by some programs as a formula with no result.
            for results, typed in zip(walk(results=True), walk(results=False), strict=True):
                padded = results + [None] * (len(typed) - len(results))
                yield [source if result is None else result for result, source in zip(padded, typed, strict=False)]
        except Exception as error:
            raise _unreadable(path, error) from None


def _rows(path: Path, title: str, header: Header, width: int, formulas: bool) -> Iterator[Row]:
    filled = ((number, row) for number, row in enumerate(_sheet_rows(path, title, formulas), 1) if not is_empty(row))
    for number, row in islice(filled, header.start, None):
        if not is_empty(row[width:]):
            raise InputError(f"{path.name}, row {number:,}: a cell lies right of the last column. Give it a heading.")
        yield (row + [None] * width)[:width]


def write_xlsx(path: Path, headings: Sequence[str], rows: Iterable[Row]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
        try:
            for number, row in enumerate(chain([headings], rows)):
                check_row(number, row)
                for position, cell in enumerate(row):
                    if cell is not None:
                        _write_cell(sheet, number, position, cell, formats)
        except BaseException:
            sheet.row_data_fh.close()
            raise
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def check_row(number: int, row: Row) -> None:
    """Excel would silently drop the rest."""
    if number > MAX_SHEET_ROWS:
        raise InputError(f"An xlsx sheet holds at most {MAX_SHEET_ROWS:,} rows. Write .csv or .parquet instead.")
    if any(_excel_length(cell_text(cell)) > MAX_CELL_CHARACTERS for cell in row if cell):
        raise InputError(
            f"Row {number:,} has a cell of over {MAX_CELL_CHARACTERS:,} characters (an emoji counts as two), "
            "more than xlsx holds. Write .csv or .parquet instead."
        )


def _excel_length(text: str) -> int:
    """Excel counts UTF-16 units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _write_cell(sheet: Any, number: int, position: int, cell: Any, formats: dict[Any, Any]) -> None:
    kind = type(cell)
    if kind is bool:
        sheet.write_boolean(number, position, cell)
    elif (kind is int and abs(cell) < MAX_EXACT_INTEGER) or (kind is float and math.isfinite(cell)):
        sheet.write_number(number, position, cell)
    elif kind in formats and getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1901) > 1900:
        sheet.write_datetime(number, position, cell, formats[kind])
    elif (text := cell_text(cell)).startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(number, position, text[0], text[1], text[2:])  # else XlsxWriter takes it for raw XML
    elif text:
        sheet.write_string(number, position, text)
