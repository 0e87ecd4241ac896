"""Gives names to the objects that `sarcdemo.evaluate` is passed, since a suite holds only names."""

from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from os import PathLike, fspath
from typing import Any

from sarcdemo.core import Detector, Options
from sarcdemo.data.tables import Table, memory
from sarcdemo.detectors import registry
from sarcdemo.detectors.custom import names, wrapper
from sarcdemo.errors import InputError


class Arguments:
    def __init__(self) -> None:
        self._tables: dict[int, tuple[Any, Table]] = {}  # by the id of the object, which is kept so that its id is too
        self._detectors: dict[str, Detector] = {}
        self.loaded_with: dict[str, list[Options | None]] = {}  # as in Suite

    @staticmethod
    def listed(value: Any) -> list[Any]:
        values = value if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
        return [fspath(each) if isinstance(each, PathLike) else each for each in values if each is not None]

    def detectors(self, value: Any) -> list[str]:
        values = [value] if callable(value) or hasattr(value, "predict") else self.listed(value)
        given = [(each.loaded_as if isinstance(each, Detector) else None) or (each, None) for each in values]
        ours = [source for source, _ in given if isinstance(source, str)]
        return [self._detector(source, options, ours) for source, options in given]

    def datasets(self, value: Any) -> list[str]:
        return [self._dataset(each) for each in ([value] if memory.is_table(value) else self.listed(value))]

    @contextmanager
    def named(self) -> Iterator[None]:
        """Let the names stand for their objects."""
        with memory.holding([table for _, table in self._tables.values()]), names.one_run(self._detectors):
            yield

    def _detector(self, source: Any, options: Options | None, ours: list[str]) -> str:
        if isinstance(source, str):
            if options not in (ways := self.loaded_with.setdefault(source, [])):
                ways.append(options)
            return source
        source = wrapper.checked(source)
        # A function that is called `fast` must not stand in for our model, here or inside a vote.
        taken = {*ours, *registry.listed_names(), *registry.FAMILIES, *self._detectors}
        name = _unused(wrapper.name_of(source), taken)
        self._detectors[name] = wrapper.CustomDetector(name, source)
        return name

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
