"""An expiring cache for what the page holds in memory, and never on disk."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import TTLCache

Value = TypeVar("Value")

KEPT_SECONDS = 3600


class Recent(Generic[Value]):
    """A TTLCache that threads can share. Past `max_bytes` it drops the least recently used values first."""

    def __init__(self, max_bytes: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._cache: TTLCache[Hashable, tuple[Value, int]]
        self._cache = TTLCache(max_bytes, KEPT_SECONDS, clock, getsizeof=lambda entry: entry[1])
        self._lock = threading.Lock()

    def put(self, key: Hashable, value: Value, size: int) -> None:
        with self._lock:
            self._cache[key] = value, size

    def get(self, key: Hashable) -> Value | None:
        with self._lock, self._cache.timer:  # which stops the clock, so that nothing expires between check and read
            self._cache.expire()
            return self._cache[key][0] if key in self._cache else None
