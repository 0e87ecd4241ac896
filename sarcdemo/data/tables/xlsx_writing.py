"""Writes xlsx a row at a time: a new workbook, or a copy of one with columns added to a sheet.

The cells' XML is written here, since XlsxWriter takes several times as long and no library edits a sheet as a stream.
"""

import io
import math
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any
from xml import sax
from xml.sax.saxutils import XMLGenerator, escape

import xlsxwriter
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import to_excel

from sarcdemo.data.tables.table import MAX_COLUMNS, Row, Table, cell_text
from sarcdemo.data.tables.workbooks import Workbook
from sarcdemo.errors import InputError

MAX_SHEET_ROWS = 1_048_575  # below the header
MAX_CELL_CHARACTERS = 32_767
MAX_EXACT_INTEGER = 10**15  # Excel keeps 15 digits of a number
COLUMN_WIDTH = 19  # characters; Excel shows a date that does not fit as ####
_DATE_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}
_DATE_STYLES = {kind: number for number, kind in enumerate(_DATE_FORMATS, 1)}
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")

Edit = Callable[[IO[bytes], IO[bytes]], None]  # reads a part of a workbook, and writes what replaces it


def write_xlsx(path: Path, headings: Sequence[str], rows: Iterable[Row], like: Table | None = None) -> None:
    """Adds the new columns to a copy of `like`'s workbook where it can, and otherwise copies its sheets' values."""
    book: Workbook | None = like.workbook if like else None
    sheets = {"Sheet1": chain([headings], rows)}
    if not like or not book:
        return _write_new(path, sheets, {"Sheet1": True})
    # With blank rows kept, the table's rows are the sheet's. A workbook with macros cannot be named ".xlsx".
    if book.source.suffix == ".xlsx" and book.parts and like.header_row and like.keep_blank_rows:
        with book.source.open_seekable() as original:
            return _copy(
                original, path, {book.parts[book.sheet]: partial(_add_columns, like, book.start, headings, rows)}
            )
    every = {title: sheets["Sheet1"] if title == book.sheet else book.rows(title) for title in book.visible}
    return _write_new(path, every, book.visible)


def check_row(number: int, row: Row) -> None:
    """Refuses a row that Excel would silently cut or drop."""
    if number > MAX_SHEET_ROWS:
        raise InputError(f"An xlsx sheet holds at most {MAX_SHEET_ROWS:,} rows. Write .csv or .parquet instead.")
    for text in (cell_text(cell) for cell in row if isinstance(cell, (str, bytes, dict, list, tuple))):
        # Excel counts UTF-16 units.
        if (
            2 * len(text) > MAX_CELL_CHARACTERS
            and len(text.encode("utf-16-le", "surrogatepass")) > 2 * MAX_CELL_CHARACTERS
        ):
            raise InputError(
                f"Row {number:,} has a cell of over {MAX_CELL_CHARACTERS:,} characters (an emoji counts as two), "
                "more than xlsx holds. Write .csv or .parquet instead."
            )


def _cell(place: str, cell: Any, date_styles: Mapping[Any, int]) -> str:
    """Returns a cell's XML. Text is never a formula, and what Excel would change is stored as text."""
    kind = type(cell)
    if kind is not str:
        if kind is bool:
            return f'<c r="{place}" t="b"><v>{cell:d}</v></c>'
        if (kind is int and abs(cell) < MAX_EXACT_INTEGER) or (kind is float and math.isfinite(cell)):
            return f'<c r="{place}"><v>{cell}</v></c>'
        if kind in date_styles and getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1901) > 1900:
            return f'<c r="{place}" s="{date_styles[kind]}"><v>{to_excel(cell)}</v></c>'
        cell = cell_text(cell)
    if not cell:
        return ""
    if "_x" in cell or not cell.isprintable():
        cell = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", cell)
    return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{escape(cell)}</t></is></c>'


def _copy(original: IO[bytes], path: Path, edits: Mapping[str, Edit]) -> None:
    with zipfile.ZipFile(original) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as new:
        for name in old.namelist():
            # The part waits in a scratch file, because only its size says whether it needs the zip64 format.
            with old.open(name) as source, tempfile.TemporaryFile(dir=path.parent) as part:
                edits.get(name, shutil.copyfileobj)(source, part)
                large = 2 * part.tell() > zipfile.ZIP64_LIMIT
                part.seek(0)
                with new.open(name, "w", force_zip64=large) as target:
                    shutil.copyfileobj(part, target)


def _write_new(path: Path, sheets: Mapping[str, Iterable[Row]], visible: Mapping[str, bool]) -> None:
    edits: dict[str, Edit] = {}
    with xlsxwriter.Workbook(frame := io.BytesIO(), {"in_memory": True}) as book:
        formats = [book.add_format({"num_format": code}) for code in _DATE_FORMATS.values()]
        for number, (title, rows) in enumerate(sheets.items(), 1):
            try:
                sheet = book.add_worksheet(title)
            except xlsxwriter.exceptions.XlsxInputError:  # ods allows names that xlsx does not
                sheet = book.add_worksheet(f"Sheet {number} (renamed)")
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, MAX_COLUMNS, COLUMN_WIDTH)
            for position, style in enumerate(formats):  # a style is saved, and numbered, when it is used
                sheet.write_blank(0, position, None, style)
            if not visible[title]:
                sheet.hide()
            edits[f"xl/worksheets/sheet{number}.xml"] = partial(_fill_sheet, rows)
        book.worksheets()[list(visible.values()).index(True)].activate()
    _copy(frame, path, edits)


def _fill_sheet(rows: Iterable[Row], source: IO[bytes], target: IO[bytes]) -> None:
    start, middle, end = re.split(b"<dimension [^>]*>|<sheetData>.*</sheetData>", source.read())
    target.write(start + b" " * 40 + middle + b"<sheetData>")  # with room for the size, which is known last
    letters, number = ["A"], 1
    for number, row in enumerate(rows, 1):
        check_row(number - 1, row)
        letters += map(get_column_letter, range(len(letters) + 1, len(row) + 1))
        digits = str(number)
        cells = [
            _cell(letter + digits, cell, _DATE_STYLES) for letter, cell in zip(letters, row, strict=False) if cell != ""
        ]
        target.write(f'<row r="{digits}">{"".join(cells)}</row>'.encode())
    target.write(b"</sheetData>" + end)
    target.seek(len(start))
    target.write(f'<dimension ref="A1:{letters[-1]}{number}"/>'.encode())
    target.seek(0, io.SEEK_END)


def _add_columns(
    table: Table, start: int, headings: Sequence[str], rows: Iterable[Row], source: IO[bytes], target: IO[bytes]
) -> None:
    text = io.TextIOWrapper(target, "utf-8", newline="")
    try:
        sax.parse(source, adder := _ColumnAdder(text, table, start, headings, rows))
        for _ in adder.rows:  # whoever makes the rows may check them after the last
            pass
    finally:
        text.detach()


class _ColumnAdder(XMLGenerator):
    """Copies a sheet's XML, and writes the new cells at the end of the header and of each row of data."""

    def __init__(self, out: Any, table: Table, start: int, headings: Sequence[str], rows: Iterable[Row]) -> None:
        super().__init__(out, "utf-8")
        self.rows = enumerate(rows, start + 1)
        self._out, self._table, self._start, self._headings = out, table, start, headings
        self._row = self._column = 0
        self._new: dict[int, Any] = {}  # the current row's new cells, by their column from 1
        self._dropping = False

    def startElement(self, name: str, attrs: Any) -> None:
        tag = name.rpartition(":")[2]
        if tag == "dimension":
            last = re.sub(r".*\D", "", attrs["ref"])
            attrs = {"ref": f"A1:{get_column_letter(len(self._headings))}{last}"}
        elif tag == "row":
            self._row, self._column = int(attrs.get("r", self._row + 1)), 0
            self._new = self._new_cells()
            attrs = {key: value for key, value in attrs.items() if key != "spans"}
        elif tag == "c":
            letters = attrs.get("r", "").rstrip("0123456789")
            self._column = column_index_from_string(letters) if letters else self._column + 1
            # What a new cell replaces is a renamed heading, or a style with no value.
            self._dropping = self._column in self._new
            self._write_new_cells(name, up_to=self._column)
        if not self._dropping:
            super().startElement(name, attrs)

    def characters(self, content: str) -> None:
        if not self._dropping:
            self._out.write(escape(content, {"\r": "&#13;"}))

    def endElement(self, name: str) -> None:
        tag = name.rpartition(":")[2]
        if tag == "row":
            self._write_new_cells(name, up_to=len(self._headings))
        if not self._dropping:
            super().endElement(name)
        self._dropping = self._dropping and tag != "c"

    def _new_cells(self) -> dict[int, Any]:
        old = self._table.headings
        if self._row == self._table.header_row:
            return {at + 1: new for at, new in enumerate(self._headings) if at >= len(old) or new != old[at]}
        if self._row > self._start:
            for number, row in self.rows:  # a blank row may have no XML
                if number == self._row:
                    check_row(number - 1, row[len(old) :])
                    return dict(enumerate(row[len(old) :], len(old) + 1))
        return {}

    def _write_new_cells(self, beside: str, up_to: int) -> None:
        prefix = beside[: beside.find(":") + 1]
        for column in [column for column in self._new if column <= up_to]:
            xml = _cell(f"{get_column_letter(column)}{self._row}", self._new.pop(column), {})
            self._out.write(re.sub("(</?)", rf"\g<1>{prefix}", xml) if prefix else xml)
