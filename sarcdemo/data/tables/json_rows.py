"""Reads JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from sarcdemo.data.tables.columns import LABEL_NAMES, TEXT_NAMES, plain_name
from sarcdemo.data.tables.nested import MAX_DEPTH, KeyPath, Record, Shape, value_at
from sarcdemo.data.tables.source import Source
from sarcdemo.data.tables.table import MAX_COLUMNS, MAX_ROWS, SAMPLE_ROWS, Row, Table, too_many_rows, unique_names
from sarcdemo.errors import InputError, unknown

MAX_DOCUMENT_BYTES = 200_000_000  # one JSON value is parsed whole; JSON Lines is streamed
_ASSIGNMENT = re.compile(r"\A\s*(?:var )?[\w.$]+ *= *(?=\s*[\[{])")  # X's archive: window.YTD.tweets.part0 = [
_OBJECT = re.compile(r'\s*(?:\[\s*)?\{\s*"(?:[^"\\]|\\.)*"\s*:')
_TASK_KEYS = ("data", "fields")  # where Label Studio and Argilla keep a post, beside its votes
_decode = json.JSONDecoder(strict=False).decode


def starts_as_json(source: Source) -> bool:
    with source.open_text() as file:
        return bool(_OBJECT.match(_ASSIGNMENT.sub("", file.read(4096))))


def read_json(source: Source, sheet: str | None) -> Table:
    values: Callable[[], Iterable[Any]]
    if _is_lines(source):
        form, values, alone = "JSON Lines", partial(_lines, source), False
    else:
        document = _document(source)
        form, alone = "JSON", isinstance(document, dict)
        values = ([document] if alone else document).__iter__
    first = [value for value in islice(values(), SAMPLE_ROWS) if isinstance(value, dict)]
    lists = _lists_of_rows(first, alone, sheet)
    if sheet and lists and sheet not in lists:
        raise unknown("list", sheet, lists)
    if len(lists) > 1 and not sheet:
        raise InputError(f"{source.name} has rows under {' and '.join(map(repr, lists))}. Choose one with --sheet.")
    sheets = tuple(lists)
    if lists:
        values = partial(_page_items, values, lists[sheets[0]])
    elif alone:
        values = _unwrap(document).__iter__
    shape = Shape()
    for number, record in enumerate(_records(values(), source)):
        shape.add(record)
        if number == MAX_ROWS:
            raise too_many_rows(source.path)
        if len(shape.keys) > MAX_COLUMNS:
            break
    columns = list(shape.columns())
    headings = tuple(_whole_characters(".".join(keys)) for keys, _ in columns)
    key_paths = {name: keys for name, (keys, _) in zip(unique_names(headings), columns, strict=True) if keys[1:]}

    def rows() -> Iterator[Row]:
        for record in _records(values(), source):
            yield [_whole_characters(value_at(record, keys, whole)) for keys, whole in columns]

    notes = tuple(f"Read the rows under {name!r}." for name in sheets[:1])
    return Table(source.path, form, headings, rows, notes, sheets=sheets, unmarked_utf8=True, key_paths=key_paths)


def _whole_characters(cell: Any) -> Any:
    """Replaces the half of an emoji that is left when a post is cut short, which no file can hold."""
    if isinstance(cell, str) and not cell.isascii():
        return cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return cell


def _is_lines(source: Source) -> bool:
    with source.open_text() as file:
        first = list(islice(filter(str.strip, file), 2))
    if len(first) < 2:
        return not first or (source.suffix != ".json" and first[0].lstrip().startswith(("{", '"')))
    try:
        _decode(first[0])
    except (ValueError, RecursionError):
        return False
    return True


def _parse(text: str, source: Source, line: int = 1) -> Any:
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        place, cause = line + error.lineno - 1, error.msg.removesuffix(" at")
    except (ValueError, RecursionError):
        place, cause = line, "a value is too long or too deeply nested"
    raise InputError(f"{source.name}, line {place:,}: not valid JSON ({cause}). Mend or remove that line.")


def _lines(source: Source) -> Iterator[Any]:
    with source.open_text() as file:
        for number, line in enumerate(file, 1):
            if text := line.strip():
                yield _parse(text, source, number)


def _document(source: Source) -> Any:
    if sum(map(len, source.blocks())) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{source.name} is over {MAX_DOCUMENT_BYTES // 10**6} MB, the limit for plain JSON. Save it as JSON Lines."
        )
    with source.open_text() as file:
        document = _parse(_ASSIGNMENT.sub("", file.read(), count=1).rstrip("; \n"), source)
    if not isinstance(document, dict | list):
        raise InputError(f'{source.name} holds no rows. Give a list of objects such as [{{"text": "..."}}].')
    return document


def _records(values: Iterable[Any], source: Source) -> Iterator[Record]:
    for number, value in enumerate(values, 1):
        if isinstance(value, dict):
            yield value
        elif isinstance(value, list) and all(isinstance(item, dict) for item in value):  # a page with no key
            yield from value
        elif value is None or isinstance(value, str):
            yield {"text": value}
        else:
            raise InputError(
                f'{source.name}, item {number:,}: a row must be an object such as {{"text": "..."}}, or a string.'
            )


def _leaves(record: Record, above: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and len(above) < MAX_DEPTH:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def _own_words(value: Any) -> tuple[tuple[KeyPath, Any], ...]:
    """Returns an object's texts and labels, outside its lists."""
    return tuple(
        (keys, leaf)
        for keys, leaf in (_leaves(value) if isinstance(value, dict) else ())
        if (isinstance(leaf, str) and (plain_name(keys[-1]) in TEXT_NAMES or len(leaf.split(maxsplit=3)) > 3))
        or (plain_name(keys[-1]) in LABEL_NAMES and not isinstance(leaf, list | dict))
    )


def _has_a_text(value: Any) -> bool:
    return any(keys[-1] == "text" for keys, _ in _own_words(value))


def _lists_of_rows(pages: list[Record], alone: bool, wanted: str | None) -> dict[str, KeyPath]:
    """Finds the outermost lists of posts in pages of results. A post's own lists, such as its votes, are not rows."""
    lists = [(keys, items) for page in pages for keys, items in _leaves(page) if isinstance(items, list) and items]
    chosen = [keys for keys, _ in lists if ".".join(keys) == wanted]
    own = set(map(_own_words, pages))  # a page may carry a status or a query, which is the same on every page
    if len(own - {()}) > 1 or any(map(_has_a_text, pages)):
        lists = []
    elif any(keys[0] in _TASK_KEYS for words in own for keys, _ in words):
        lists = [(keys, items) for keys, items in lists if keys[0] in _TASK_KEYS]
    found = [keys for keys, items in lists if keys[-1] != "errors" and any(map(_own_words, items[:SAMPLE_ROWS]))]
    found = found or [keys for keys, items in lists if alone and len(keys) == 1 and isinstance(items[0], dict)]
    depth = min(map(len, found), default=0)
    return {".".join(keys): keys for keys in chosen + [keys for keys in found if len(keys) == depth]}


def _page_items(pages: Callable[[], Iterable[Any]], keys: KeyPath) -> Iterator[Any]:
    for page in pages():
        items = value_at(page, keys)
        if isinstance(items, list):
            yield from items
        elif items is not None:
            yield items
        elif _has_a_text(page):  # one that stands between the pages
            yield page


def _unwrap(document: Record) -> list[Any]:
    """Returns the rows of an object that is keyed by id, or is in one of the layouts that pandas writes."""
    parts = list(document.values())
    lists = {key: part for key, part in document.items() if isinstance(part, list) and part}
    if {"columns", "data"} <= lists.keys() and all(isinstance(row, list) for row in lists["data"]):
        return [dict(zip(map(str, lists["columns"]), row, strict=False)) for row in lists["data"]]
    if len(lists) == len(parts) and len(set(map(len, parts))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) for part in parts):
        if all(key.isdigit() for key in parts[0]):
            return [{name: column.get(index) for name, column in document.items()} for index in parts[0]]
        return [{"key": key} | part for key, part in document.items()]
    return [document]
