"""Reads and writes Parquet, a batch at a time."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sarcdemo.data.tables.source import Source
from sarcdemo.data.tables.table import MAX_ROWS, Row, Table, cell_text, too_many_rows, unique_names
from sarcdemo.errors import InputError, one_line

BATCH_ROWS = 5_000
_TYPES = {
    frozenset({bool}): pa.bool_(),
    frozenset({"small int"}): pa.int64(),
    frozenset({"large int"}): pa.int64(),
    frozenset({"small int", "large int"}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({"small int", float}): pa.float64(),
    frozenset({date}): pa.date32(),
    frozenset({datetime}): pa.timestamp("us"),
    frozenset({time}): pa.time64("us"),
    frozenset({bytes}): pa.binary(),
}


def read_parquet(source: Source) -> Table:
    path = source.path
    try:
        with source.open_seekable() as raw, pq.ParquetFile(raw) as file:
            schema, count = file.schema_arrow, file.metadata.num_rows
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(path, error) from None
    if count > MAX_ROWS:
        raise too_many_rows(path)
    types = dict(zip(unique_names(schema.names), schema.types, strict=True))
    return Table(path, "Parquet", tuple(schema.names), lambda: _rows(source), types=types, unmarked_utf8=True)


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"{path.name} is not a readable Parquet file ({one_line(error)}). Export it again.")


def _rows(source: Source) -> Iterator[Row]:
    try:
        with source.open_seekable() as raw, pq.ParquetFile(raw, buffer_size=1 << 20, pre_buffer=False) as file:
            for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
                yield from map(list, zip(*(column.to_pylist() for column in batch.columns), strict=True))
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise _unreadable(source.path, error) from None


def write_parquet(path: Path, headings: Sequence[str], rows: Iterable[Row], types: Mapping[str, Any]) -> None:
    """Writes Parquet. The last row may decide a column's type, so the rows wait in a scratch file until then."""
    names, remaining = unique_names(headings), iter(rows)
    kinds: list[set[Any]] = [set() for _ in names]
    with tempfile.TemporaryFile(dir=path.parent) as waiting:
        batches = 0
        while batch := list(islice(remaining, BATCH_ROWS)):
            columns = list(zip(*batch, strict=True))
            for seen, column in zip(kinds, columns, strict=True):
                seen.update(_kind(cell) for cell in column if cell is not None)
            pickle.dump(columns, waiting)
            batches += 1
        found = [_TYPES.get(frozenset(seen), pa.string()) for seen in kinds]
        schema = pa.schema([(name, types.get(name, kind)) for name, kind in zip(names, found, strict=True)])
        waiting.seek(0)
        with pq.ParquetWriter(path, schema) as writer:
            for _ in range(batches):
                arrays = [_array(*pair) for pair in zip(pickle.load(waiting), schema.types, strict=True)]
                writer.write_batch(pa.record_batch(arrays, schema=schema))


def _kind(cell: Any) -> Any:
    if type(cell) is int:  # a float holds only a small one exactly, and Parquet has no room for the largest
        return "small int" if abs(cell) <= 2**53 else "large int" if abs(cell) < 2**63 else str
    return str if getattr(cell, "tzinfo", None) else type(cell)


def _array(cells: Sequence[Any], kind: Any) -> Any:
    if kind == pa.string():
        cells = [None if cell is None else cell_text(cell) for cell in cells]
    return pa.array(cells, kind)
