"""Reads workbooks: xlsx a row at a time with openpyxl, and xls and ods whole with calamine."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from functools import partial
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sarcdemo.data.tables.header import VERDICT_HEADING, Sample, find_header, is_empty, take_sample
from sarcdemo.data.tables.source import Source, too_large
from sarcdemo.data.tables.table import MAX_BYTES, Row, Table
from sarcdemo.errors import InputError, one_line, unknown

_ZERO_PADDED = re.compile("00+")

warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read


@dataclass(frozen=True)
class Workbook:
    source: Source
    visible: dict[str, bool]  # every sheet of cells, in order
    cells: Callable[[str], Iterator[list[Any]]]  # walks the sheet with this title
    parts: dict[str, str] = field(default_factory=dict)  # where each sheet lies in an xlsx file
    sheet: str = ""  # the one that is read
    start: int = 0  # how many of its rows come before the data

    def rows(self, title: str) -> Iterator[list[Any]]:
        """Yields every row of a sheet from the first, without the empty cells at its end."""
        with _reading(self.source):
            for row in self.cells(title):
                while row and row[-1] in (None, ""):
                    row.pop()
                yield row


def read_workbook(source: Source, wanted: str | None, header_row: int | None) -> Table:
    with _reading(source):
        book = _open(source)
    shown = [title for title, visible in book.visible.items() if visible]
    samples = {title: sample for title in shown if (sample := take_sample(book.rows(title)))}
    if not samples:
        raise InputError(f"{source.name} is empty.")
    if wanted and wanted not in samples:
        raise unknown("sheet", wanted, samples)
    title = wanted or max(samples, key=lambda title: _promise(samples[title]))
    header = find_header(take_sample(book.rows(title), header_row) if header_row else samples[title], header_row)
    width = max(len(header.headings), *map(len, samples[title].values()))
    others = [other for other in samples if other != title]
    left = [f"Read the sheet {title!r} alone, not {', '.join(map(repr, others))}."] if others else []
    book = replace(book, sheet=title, start=header.start)
    return Table(
        source.path,
        "OpenDocument workbook" if source.suffix == ".ods" else "Excel workbook",
        (*header.headings, *[""] * (width - len(header.headings))),
        partial(_rows, book, width),
        (*left, *header.notes),
        sheets=(title, *others),
        header_row=header.row,
        workbook=book,
    )


def _promise(sample: Sample) -> tuple[bool, ...]:
    """Ranks a sheet by how likely it is to hold the posts."""
    header = find_header(sample)
    with_a_sentence = sum(any(len(cell.split()) > 3 for cell in row) for row in sample.values())
    return len(sample) > 1, VERDICT_HEADING in header.headings, header.known, 2 * with_a_sentence > len(sample)


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise InputError(
            f"{source.name} is not a readable xlsx, xls or ods workbook ({one_line(error)}). "
            "Save it again as xlsx or CSV, with no password."
        ) from None


def _open(source: Source) -> Workbook:
    """Opens a workbook once, from memory, since opening parses all its texts and an open file cannot be replaced."""
    with source.open() as file:
        content = file.read()
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise too_large(source)
        if "mimetype" not in archive.namelist():  # which an ods file has
            return _open_xlsx(source, content, archive)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}
    return Workbook(source, visible, partial(_calamine_rows, book))


def _calamine_rows(book: CalamineWorkbook, title: str) -> Iterator[list[Any]]:
    for row in book.get_sheet_by_name(title).to_python(skip_empty_area=False):
        yield [int(cell) if type(cell) is float and cell.is_integer() else None if cell == "" else cell for cell in row]


def _open_xlsx(source: Source, content: bytes, archive: zipfile.ZipFile) -> Workbook:
    results = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    parts = {sheet.title: sheet._worksheet_path for sheet in results.worksheets}
    with_formulas = {title for title, part in parts.items() if _has_formulas(archive, part)}
    typed = openpyxl.load_workbook(io.BytesIO(content), read_only=True) if with_formulas else results

    def rows(title: str) -> Iterator[list[Any]]:
        if title not in with_formulas:
            return _openpyxl_rows(results[title])
        # A post that starts with "=" is saved by some programs as a formula with no result.
        return (
            [formula if result is None else result for result, formula in zip(*pair, strict=True)]
            for pair in zip(_openpyxl_rows(results[title]), _openpyxl_rows(typed[title]), strict=True)
        )

    return Workbook(source, {sheet.title: sheet.sheet_state == "visible" for sheet in results.worksheets}, rows, parts)


def _openpyxl_rows(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # some programs write a wrong size, and openpyxl would stop there
    return ([_value(cell) for cell in cells] for cells in sheet.iter_rows())


def _has_formulas(archive: zipfile.ZipFile, name: str) -> bool:
    with archive.open(name) as part:
        return any(b"</f>" in block for block in iter(lambda: part.read(1 << 22), b""))


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if value is None:
        return "" if cell.data_type == "str" else None  # a formula's result may be the empty text
    if type(value) is int and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell.number_format.lower():
        return value.date()
    return value


def _rows(book: Workbook, width: int) -> Iterator[Row]:
    for number, row in islice(enumerate(book.rows(book.sheet), 1), book.start, None):
        if not is_empty(row[width:]):
            raise InputError(
                f"{book.source.name}, row {number:,}: a cell lies right of the last column. Give it a heading."
            )
        yield () if is_empty(row) else (row + [None] * width)[:width]
