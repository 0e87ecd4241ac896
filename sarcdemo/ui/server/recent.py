"""What the page holds for a while in memory, and never on disk."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Thing = TypeVar("Thing")

KEPT_SECONDS = 3600


class Recent(Generic[Thing]):
    """Forgets each thing after an hour, or sooner, oldest first, when they outgrow `max_bytes`."""

    def __init__(self, max_bytes: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._max_bytes, self._clock = max_bytes, clock
        self._things: OrderedDict[Hashable, tuple[Thing, int, float]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def put(self, key: Hashable, thing: Thing, size: int) -> None:
        with self._lock:
            self._drop(key)
            self._things[key] = thing, size, self._clock()
            self._bytes += size
            self._forget()

    def get(self, key: Hashable) -> Thing | None:
        with self._lock:
            self._forget()
            return self._things[key][0] if key in self._things else None

    def _forget(self) -> None:
        while self._things:
            oldest, (_, _, since) = next(iter(self._things.items()))
            if self._bytes <= self._max_bytes and self._clock() - since < KEPT_SECONDS:
                break
            self._drop(oldest)

    def _drop(self, key: Hashable) -> None:
        if key in self._things:
            self._bytes -= self._things.pop(key)[1]
