"""Writes a table in the form that its extension names, whole or not at all."""

import csv
import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from sarcdemo.data.tables.formulas import disarm
from sarcdemo.data.tables.nested import nest
from sarcdemo.data.tables.table import Row, Table, cell_text, unique_names
from sarcdemo.errors import InputError
from sarcdemo.files import replacing

WRITABLE = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")


def check_output(path: Path, source: Path | None = None) -> None:
    """Refuses, before any work is done, a path that cannot be written or that is the input."""
    if path.suffix.lower() not in WRITABLE:
        raise InputError(f"Cannot tell how to write {path.name}. End its name with one of: {', '.join(WRITABLE)}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the path of a file to write.")
    if source and source.exists() and path.exists() and path.samefile(source):
        raise InputError(f"{path} is the input, which is never overwritten. Choose another name for the output.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: {folder} is not a folder that you can write to. Choose another place.")


def check_fits(path: Path, rows: Iterable[Row], rows_before: int = 0) -> None:
    """Refuses rows that `write` would refuse, for work that should not find that out at its end."""
    if path.suffix.lower() == ".xlsx":
        from sarcdemo.data.tables.xlsx_writing import check_row

        for number, row in enumerate(rows, rows_before + 1):
            check_row(number, row)


def write(
    path: Path | str,
    columns: Sequence[str],
    rows: Iterable[Row],
    *,
    types: Mapping[str, Any] | None = None,
    bom: bool = True,
    like: Table | None = None,
) -> None:
    """Writes rows that have one cell a column. `types` fixes Parquet types; `bom` tells Excel that a CSV is UTF-8.

    `like` is for rows that are all of that table's own, in order and unchanged, with cells added on the right. The
    output then has the table's separator and byte order mark, its nesting, or the rest of its workbook.
    """
    path = Path(path).expanduser()
    check_output(path)
    suffix = path.suffix.lower()
    with replacing(path) as draft:
        if suffix == ".xlsx":
            from sarcdemo.data.tables.xlsx_writing import write_xlsx

            write_xlsx(draft, columns, rows, like)
        elif suffix == ".parquet":
            from sarcdemo.data.tables.parquet import write_parquet

            write_parquet(draft, columns, rows, types or {})
        elif suffix == ".jsonl":
            _write_json_lines(draft, unique_names(columns), rows, like.key_paths if like else {})
        else:
            delimiter = "\t" if suffix == ".tsv" else (like and like.delimiter) or ","
            _write_delimited(draft, columns, rows, delimiter, not like.unmarked_utf8 if like else bom)


def _write_delimited(path: Path, columns: Sequence[str], rows: Iterable[Row], delimiter: str, bom: bool) -> None:
    with path.open("w", encoding="utf-8-sig" if bom else "utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerows([disarm(cell_text(cell)) for cell in row] for row in chain([columns], rows))


def _write_json_lines(
    path: Path, names: Sequence[str], rows: Iterable[Row], key_paths: Mapping[str, tuple[str, ...]]
) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=cell_text).encode
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for row in rows:
            cells = (None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in row)
            record = dict(zip(names, cells, strict=True))
            line = encode(nest(record, key_paths) if key_paths else record)
            # JSON allows these raw, but many readers of lines break at them.
            file.write(line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n")
