"""Opens a table in whichever form it was saved."""

import re
from dataclasses import replace
from pathlib import Path

from sarcdemo.data.tables.delimited import read_delimited
from sarcdemo.data.tables.json_rows import read_json, starts_as_json
from sarcdemo.data.tables.memory import held
from sarcdemo.data.tables.source import (
    DELIMITED,
    JSON,
    WORKBOOK,
    Source,
    encoding_name,
    find_encoding,
    unpack,
    with_encoding,
)
from sarcdemo.data.tables.source import READABLE as READABLE
from sarcdemo.data.tables.table import MAX_BYTES, MAX_COLUMNS, Table, stamp_of, unchanged
from sarcdemo.errors import InputError

_ACCENTED_WORD = re.compile(r"[A-Za-z]{0,8}[^\x00-\x7f](?:[A-Za-z]|[^\x00-\x7f]){0,8}")


def read(
    path: Path | str,
    sheet: str | None = None,
    *,
    encoding: str | None = None,
    header_row: int | None = None,
    keep_blank_rows: bool = False,
) -> Table:
    """Opens a table with at least one row. A fault further down is an InputError when its row is reached.

    `sheet` names a workbook's sheet, a zip file's table or a JSON object's list. `header_row` counts from 1, as a
    spreadsheet does, and 0 means that there is no header. A form that has no encoding or header ignores that option.
    """
    path = Path(path).expanduser()
    if in_memory := held(path):
        return in_memory
    if header_row is not None and header_row < 0:
        raise InputError(f"There is no row {header_row}. Give --header-row a row's number, or 0 for no header.")
    stamp = stamp_of(path)
    try:
        with unchanged(path, stamp):
            _check_file(path)
            source, members = unpack(path, sheet)
            table = _open(source, None if sheet in members else sheet, encoding, header_row)
        if members:
            others = f", not {', '.join(members[1:8])}" if members[1:] else ""
            notes = (f"Read {source.name}{others}.", *table.notes)
            table = replace(table, notes=notes, sheets=tuple(members) if members[1:] else table.sheets)
        table = replace(table, stamp=stamp, keep_blank_rows=keep_blank_rows)
        if sheet and sheet not in (*table.sheets, *members):
            raise InputError(f"{path.name} is not a workbook, so it has no sheet {sheet!r}. Leave the sheet out.")
        if len(table.headings) > MAX_COLUMNS:
            raise InputError(f"{path.name} has more than {MAX_COLUMNS:,} columns, the limit. Keep the ones you need.")
        if not table.headings or not table.sample:
            raise InputError(f"{path.name} has no rows of data. Put one post in each row, below a heading 'text'.")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None
    return table


def _check_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of a saved table.")
    if size > MAX_BYTES:
        raise InputError(f"{path.name} is {size / 1e9:.1f} GB; the limit is {MAX_BYTES / 1e9:g} GB. Split it.")


def _open(source: Source, sheet: str | None, encoding: str | None, header_row: int | None) -> Table:
    if not (start := source.start()):
        raise InputError(f"{source.name} is empty.")
    # Many programs save tab-separated text as ".xls", so that name alone does not make a workbook.
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or source.suffix in set(WORKBOOK) - {".xls"}:
        from sarcdemo.data.tables.workbooks import read_workbook

        return read_workbook(source, sheet, header_row)
    if source.suffix == ".parquet" or start.startswith(b"PAR1\x15"):
        from sarcdemo.data.tables.parquet import read_parquet

        return read_parquet(source)
    source = with_encoding(source, encoding or find_encoding(source))
    name = encoding_name(source.encoding)
    if source.suffix in JSON or starts_as_json(source):
        table = read_json(source, sheet)
    elif start.lower().startswith((b"<!doctyp", b"<html", b"<?xml")):  # such as a sign-in page in a download's place
        raise InputError(f"{source.name} is a web page or an XML file. Save it as CSV or xlsx, from a spreadsheet.")
    elif source.suffix in ("", *DELIMITED) or (source.suffix == ".xls" and not start.lstrip().startswith(b"<")):
        table = read_delimited(source, header_row)
    else:
        raise InputError(f"Cannot read {source.suffix} files such as {source.name}. Save it as CSV or xlsx.")
    notes = [] if name.startswith("UTF-8") else [_encoding_note(source, name)]
    return replace(table, form=f"{table.form}, {name}", notes=(*notes, *table.notes), encoding=source.encoding)


def _encoding_note(source: Source, name: str) -> str:
    """Names the encoding, and quotes a word that would show a wrong one."""
    with source.open_text() as file:
        word = _ACCENTED_WORD.search(file.read(100_000))
    example = f", which gives {word[0]!r}" if word else ""
    return f"Read the text as {name}{example}. If letters look wrong, set --encoding."
