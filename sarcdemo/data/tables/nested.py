"""Turns nested JSON objects into dotted columns, and back."""

from collections.abc import Iterator, Mapping
from typing import Any

MAX_KEYS = 200  # an object with more is keyed by ids, such as annotators', and stays in one cell
MAX_DEPTH = 10

Record = dict[str, Any]
KeyPath = tuple[str, ...]


class Shape:
    """Collects the keys that a file's objects have, at every depth."""

    def __init__(self) -> None:
        self.keys: dict[str, Shape] = {}
        self.has_values = False  # other than objects

    def add(self, record: Record, depth: int = 1) -> None:
        for key, value in record.items():
            shape = self.keys.get(key) or self.keys.setdefault(key, Shape())
            if type(value) is not dict:
                shape.has_values = shape.has_values or value is not None
            elif depth < MAX_DEPTH and len(shape.keys) <= MAX_KEYS:
                shape.add(value, depth + 1)

    def columns(self, above: KeyPath = ()) -> Iterator[tuple[KeyPath, bool]]:
        """Yields each column's keys, and whether an object there stays whole."""
        for key, shape in self.keys.items():
            # The `datasets` library stores a picture as an object of these two keys.
            whole = len(shape.keys) > MAX_KEYS or shape.keys.keys() <= {"bytes", "path"}
            if whole or shape.has_values:
                yield (*above, key), whole
            if not whole:
                yield from shape.columns((*above, key))


def value_at(value: Any, keys: KeyPath, whole: bool = True) -> Any:
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value if whole or type(value) is not dict else None


def nest(record: Record, key_paths: Mapping[str, KeyPath]) -> Record:
    """Puts dotted columns back into objects. An empty cell is left out of its object."""
    nested: Record = {}
    for name, cell in record.items():
        *above, last = key_paths.get(name, (name,))
        if cell is not None or not above:
            parent = nested
            for key in above:
                if not isinstance(parent.get(key), dict):
                    parent[key] = {}
                parent = parent[key]
            parent[last] = cell
    return nested
