"""Reads workbooks: xlsx a row at a time with openpyxl, and xls and ods whole with calamine."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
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
    parts: dict[str, str]  # where each lies in an xlsx file; empty for xls and ods
    formulas: bool = False
    sheet: str = ""  # the one that is read
    start: int = 0  # how many of its rows come before the data

    def rows(self, title: str) -> Iterator[list[Any]]:
        """Yields every row of a sheet from the first, without the empty cells at its end."""
        with _reading(self.source), ExitStack() as stack:
            for row in self._xlsx_rows(title, stack) if self.parts else self._other_rows(title, stack):
                while row and row[-1] is None:
                    row.pop()
                yield row

    def _other_rows(self, title: str, stack: ExitStack) -> Iterator[list[Any]]:
        book = CalamineWorkbook.from_filelike(stack.enter_context(self.source.open_seekable()))
        for row in book.get_sheet_by_name(title).to_python(skip_empty_area=False):
            yield [
                int(cell) if isinstance(cell, float) and cell.is_integer() else None if cell == "" else cell
                for cell in row
            ]

    def _xlsx_rows(self, title: str, stack: ExitStack) -> Iterator[list[Any]]:
        def walk(results: bool) -> Iterator[list[Any]]:
            file = stack.enter_context(self.source.open_seekable())
            sheet = stack.enter_context(closing(openpyxl.load_workbook(file, read_only=True, data_only=results)))[title]
            sheet.reset_dimensions()  # some programs write a wrong size, and openpyxl would stop there
            return ([_value(cell) for cell in cells] for cells in sheet.iter_rows())

        if not self.formulas:
            return walk(results=True)
        # A post that starts with "=" is saved by some programs as a formula with no result.
        return (
            [source if result is None else result for result, source in zip(results, typed, strict=True)]
            for results, typed in zip(walk(results=True), walk(results=False), strict=True)
        )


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
    with source.open_seekable() as file:
        if source.start().startswith(b"PK"):
            with zipfile.ZipFile(file) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                    raise too_large(source)
                if "mimetype" not in archive.namelist():  # which an ods file has
                    with closing(openpyxl.load_workbook(file, read_only=True)) as book:
                        visible = {sheet.title: sheet.sheet_state == "visible" for sheet in book.worksheets}
                        parts = {sheet.title: sheet._worksheet_path for sheet in book.worksheets}
                    return Workbook(
                        source, visible, parts, any(_has_formulas(archive, part) for part in parts.values())
                    )
            file.seek(0)
        sheets = CalamineWorkbook.from_filelike(file).sheets_metadata
    cells = [sheet for sheet in sheets if sheet.typ == SheetTypeEnum.WorkSheet]
    return Workbook(source, {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in cells}, {})


def _has_formulas(archive: zipfile.ZipFile, name: str) -> bool:
    with archive.open(name) as part:
        return any(b"</f>" in block for block in iter(lambda: part.read(1 << 22), b""))


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return unescape(value)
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
