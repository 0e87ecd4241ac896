"""Reads JSON and JSON Lines."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from sarcdemo.data.tables.table import MAX_COLUMNS, MAX_ROWS, Row, Table, too_many_rows
from sarcdemo.errors import InputError

MAX_DOCUMENT_BYTES = 200_000_000  # one JSON value is parsed whole; JSON Lines is streamed

Record = dict[str, Any]


def read_json(path: Path, encoding: str) -> Table:
    records: Callable[[], Iterable[Record]]
    if _is_lines(path, encoding):
        form, records = "JSON Lines", partial(_line_records, path, encoding)
    else:
        form, records = "JSON", _document_records(path, encoding).__iter__
    keys: dict[str, None] = {}
    for number, record in enumerate(records()):
        keys.update(dict.fromkeys(record))
        if number == MAX_ROWS:
            raise too_many_rows(path)
        if len(keys) > MAX_COLUMNS:
            break

    def rows() -> Iterator[Row]:
        return ([_whole_characters(record.get(key)) for key in keys] for record in records())

    return Table(path, form, tuple(keys), rows, unmarked_utf8=True)


def _whole_characters(cell: Any) -> Any:
    """A post cut short in the middle of an emoji leaves half of one, which no file can hold."""
    if isinstance(cell, str) and not cell.isascii():
        return cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return cell


def _is_lines(path: Path, encoding: str) -> bool:
    with path.open(encoding=encoding) as file:
        first = list(islice(filter(str.strip, file), 2))
    if len(first) < 2:
        return not first or (path.suffix.lower() != ".json" and not first[0].lstrip().startswith("["))
    try:
        json.loads(first[0])
    except (ValueError, RecursionError):
        return False
    return True


def _parse(text: str, path: Path, line: int = 1) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        place, cause = line + error.lineno - 1, error.msg.removesuffix(" at")
    except (ValueError, RecursionError):
        place, cause = line, "a value is too long or too deeply nested"
    raise InputError(f"{path.name}, line {place:,}: not valid JSON ({cause}). Mend or remove that line.")


def _record(value: Any, path: Path, place: str) -> Record:
    if isinstance(value, dict):
        return value
    if value is None or isinstance(value, str):
        return {"text": value}
    raise InputError(f'{path.name}, {place}: a row must be an object such as {{"text": "..."}}, or a string.')


def _line_records(path: Path, encoding: str) -> Iterator[Record]:
    with path.open(encoding=encoding) as file:
        for number, line in enumerate(file, 1):
            if text := line.strip():
                yield _record(_parse(text, path, number), path, f"line {number:,}")


def _document_records(path: Path, encoding: str) -> list[Record]:
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{path.name} is over {MAX_DOCUMENT_BYTES // 10**6} MB, the limit for plain JSON. Save it as JSON Lines."
        )
    document = _parse(path.read_text(encoding=encoding), path)
    values = _unwrap(document, path) if isinstance(document, dict) else document
    if not isinstance(values, list):
        raise InputError(f'{path.name} holds no rows. Give a list of objects such as [{{"text": "..."}}].')
    return [_record(value, path, f"item {number:,}") for number, value in enumerate(values, 1)]


def _unwrap(document: Record, path: Path) -> list[Any]:
    """The rows of an object: under one of its keys, or in one of the layouts that pandas writes."""
    parts = list(document.values())
    lists = {key: part for key, part in document.items() if isinstance(part, list) and part}
    nested = [key for key, part in lists.items() if isinstance(part[0], dict)]
    if len(nested) > 1:
        raise InputError(f"{path.name} has rows under {' and '.join(map(repr, nested))}. Keep one list to a file.")
    if nested and not isinstance(document.get("text"), str):
        return lists[nested[0]]
    if {"columns", "data"} <= lists.keys() and all(isinstance(row, list) for row in lists["data"]):
        return [dict(zip(map(str, lists["columns"]), row, strict=False)) for row in lists["data"]]
    if len(lists) == len(parts) and len(set(map(len, parts))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) for part in parts):
        if all(key.isdigit() for key in parts[0]):
            return [{name: column.get(index) for name, column in document.items()} for index in parts[0]]
        return [{"key": key} | part for key, part in document.items()]
    return [document]
