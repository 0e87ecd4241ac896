"""Opens a table in whichever form it was saved."""

from dataclasses import replace
from pathlib import Path

from sarcdemo.data.tables.delimited import read_delimited
from sarcdemo.data.tables.encoding import find_encoding
from sarcdemo.data.tables.json_rows import read_json
from sarcdemo.data.tables.table import MAX_BYTES, MAX_COLUMNS, Table, stamp_of, unchanged
from sarcdemo.errors import InputError

_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOK = (".xlsx", ".xlsm")
READABLE = (*_DELIMITED, *_JSON, *_WORKBOOK, ".parquet")


def read(path: Path | str, sheet: str | None = None) -> Table:
    """A table with at least one row. A fault further down is an InputError when its row is reached."""
    path = Path(path).expanduser()
    stamp = stamp_of(path)
    try:
        with unchanged(path, stamp):
            table = replace(_open(path, sheet), stamp=stamp)
        if sheet and not table.sheets:
            raise InputError(f"{path.name} is not a workbook, so it has no sheet {sheet!r}. Leave the sheet out.")
        if len(table.headings) > MAX_COLUMNS:
            raise InputError(f"{path.name} has more than {MAX_COLUMNS:,} columns, the limit. Keep the ones you need.")
        if not table.headings or not table.sample:
            raise InputError(f"{path.name} has no rows of data. Put one post in each row, below a heading 'text'.")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return table


def _open(path: Path, sheet: str | None) -> Table:
    size, suffix = path.stat().st_size, path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of a saved table.")
    if size > MAX_BYTES:
        raise InputError(f"{path.name} is {size / 1e9:.1f} GB; the limit is {MAX_BYTES / 1e9:g} GB. Split it.")
    with path.open("rb") as file:
        start = file.read(8)
    if not start:
        raise InputError(f"{path.name} is empty.")
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path.name} is an old or password-protected Excel file. Save it as plain xlsx or CSV.")
    if suffix and suffix not in READABLE:
        raise InputError(f"Cannot read {suffix} files such as {path.name}. Save it as one of: {', '.join(READABLE)}.")
    if suffix in _WORKBOOK or start.startswith(b"PK\x03\x04"):
        from sarcdemo.data.tables.xlsx import read_xlsx

        return read_xlsx(path, sheet)
    if suffix == ".parquet":
        from sarcdemo.data.tables.parquet import read_parquet

        return read_parquet(path)
    return (read_json if suffix in _JSON else read_delimited)(path, find_encoding(path))
