"""Gives names to the objects that `sarcdemo.evaluate` is passed, since a suite holds only names."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from os import PathLike, fspath
from typing import Any

from sarcdemo.data.tables import Table, memory
from sarcdemo.errors import InputError


class Arguments:
    def __init__(self) -> None:
        self._tables: dict[int, tuple[Any, Table]] = {}  # by the id of the object, which is kept so that its id is too

    @staticmethod
    def listed(value: Any) -> list[Any]:
        values = value if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
        return [fspath(each) if isinstance(each, PathLike) else each for each in values if each is not None]

    def datasets(self, value: Any) -> list[str]:
        return [self._dataset(each) for each in ([value] if memory.is_table(value) else self.listed(value))]

    @contextmanager
    def named(self) -> Iterator[None]:
        """Let the names stand for their objects."""
        with memory.holding([table for _, table in self._tables.values()]):
            yield

    def _dataset(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if not memory.is_table(value):
            raise InputError(
                f"Cannot read {type(value).__name__} as a dataset. "
                "Give a name, a file, a pandas DataFrame, a datasets.Dataset or a list of dicts."
            )
        if id(value) not in self._tables:  # the same table as dataset and as pool must be known for a leak
            kind = "table" if type(value) in (list, tuple, dict) else type(value).__name__
            name = _unused(f"your {kind}", [table.path.name for _, table in self._tables.values()])
            self._tables[id(value)] = value, memory.table_of(value, name)
        return self._tables[id(value)][1].path.name


def _unused(name: str, taken: Container[str]) -> str:
    return next(each for each in chain([name], (f"{name} {number}" for number in count(2))) if each not in taken)
