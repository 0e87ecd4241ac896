"""Makes a table of a pandas DataFrame, a `datasets.Dataset` or a list of records, and lets a name stand for it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from sarcdemo.data.tables.table import MAX_ROWS, Table, too_many_rows, unique_names
from sarcdemo.errors import InputError

Columns = list[tuple[str, list[Any]]]  # each heading with its cells

_held: ContextVar[Mapping[Path, Table]] = ContextVar("tables_in_memory")


@contextmanager
def holding(tables: Sequence[Table]) -> Iterator[None]:
    """Let each of these tables be read by its name, as a file in the working folder would be."""
    token = _held.set({**_held.get({}), **{table.path: table for table in tables}})
    try:
        yield
    finally:
        _held.reset(token)


def held(path: Path) -> Table | None:
    return next((table for name, table in _held.get({}).items() if path in (name, name.absolute())), None)


def is_table(value: Any) -> bool:
    """Whether this is one table, or a dict of them by split. Neither library is imported to find out."""
    if isinstance(value, Mapping):
        return any(map(_is_one_table, value.values()))
    return _is_one_table(value)


def _is_one_table(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(each, Mapping) and not is_table(each) for each in value)
    return hasattr(type(value), "itertuples") or hasattr(type(value), "with_format")


def table_of(value: Any, name: str) -> Table:
    """Copy the rows of anything that `is_table`. The keys of a dict of several become the column `split`."""
    parts = value if isinstance(value, Mapping) else {"": value}
    read = {split: _columns(part, name) for split, part in parts.items()}
    if len(read) > 1:
        headings, rows = _stacked(read)
    else:
        (columns,) = read.values()
        headings, rows = [heading for heading, _ in columns], list(zip(*(cells for _, cells in columns), strict=True))
    if not rows:
        raise InputError(f"There are no rows in {name}. Give it one post a row, in a column 'text'.")
    if len(rows) > MAX_ROWS:
        raise too_many_rows(Path(name))
    return Table(Path(name), "in memory", tuple(headings), rows.__iter__)


def _stacked(splits: Mapping[str, Columns]) -> tuple[list[str], list[tuple[Any, ...]]]:
    records = []
    for split, columns in splits.items():
        names = unique_names(heading for heading, _ in columns)
        for row in zip(*(cells for _, cells in columns), strict=True):
            records.append(dict(zip(names, row, strict=True)) | {"split": str(split)})
    columns = _of_records(records)
    return [heading for heading, _ in columns], list(zip(*(cells for _, cells in columns), strict=True))


def _columns(part: Any, name: str) -> Columns:
    if hasattr(type(part), "itertuples"):
        return _of_frame(part)
    if hasattr(type(part), "with_format") and hasattr(part, "__len__"):
        return _of_dataset(part)
    if isinstance(part, list | tuple) and all(isinstance(each, Mapping) for each in part):
        return _of_records(part)
    raise InputError(f"Cannot read {type(part).__name__} as {name}. Give a DataFrame, a Dataset or a list of dicts.")


def _of_records(records: Sequence[Mapping[str, Any]]) -> Columns:
    keys = dict.fromkeys(key for record in records for key in record)
    return [(str(key), [_plain(record.get(key)) for record in records]) for key in keys]


def _of_frame(frame: Any) -> Columns:
    if any(name is not None and name not in frame.columns for name in frame.index.names):  # such as an id
        frame = frame.reset_index(allow_duplicates=True)
    unnamed = list(frame.columns) == list(range(frame.shape[1]))
    return [
        (
            "" if unnamed else str(heading),
            [None if gap else _plain(cell) for cell, gap in zip(cells, cells.isna(), strict=True)],
        )
        for heading, cells in frame.items()
    ]


def _of_dataset(dataset: Any) -> Columns:
    """Read a Dataset as Arrow, which leaves its pictures undecoded, and give each ClassLabel its names."""
    columns = []
    for heading, cells in dataset.with_format("arrow")[:].to_pydict().items():
        if names := getattr(dataset.features[heading], "names", None):
            cells = [None if cell is None or cell < 0 else names[cell] for cell in cells]  # -1 is a hidden label
        columns.append((heading, cells))
    return columns


def _plain(cell: Any) -> Any:
    """Turn NumPy's numbers and arrays into Python's."""
    return cell.tolist() if hasattr(cell, "tolist") else cell
