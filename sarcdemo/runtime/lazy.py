"""An attribute that is computed at its first use."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """A `cached_property` without Python 3.11's shared lock, under which one download holds up every model."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            raise AttributeError(self.compute.__name__)
        return instance.__dict__.setdefault(self.compute.__name__, self.compute(instance))
