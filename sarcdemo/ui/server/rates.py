"""Rate limits: counts how often each visitor has done something in the last minute."""

import math
import threading
import time
from collections.abc import Callable, Mapping

from cachetools import TTLCache

from sarcdemo.errors import SarcdemoError

WINDOW_SECONDS = 60


class TooManyError(SarcdemoError):
    """A visitor has asked for more than their share."""


class Rates:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._times: TTLCache[tuple[str, str], list[float]] = TTLCache(math.inf, WINDOW_SECONDS, clock)
        self._lock = threading.Lock()

    def count(self, what: str, limits: Mapping[str, int], amount: int = 1) -> None:
        """Count some of `what` against each key in `limits`, or against none if any would pass its limit."""
        with self._lock, self._times.timer as now:
            for who, limit in limits.items():
                recent, too_many = self._recent(what, who, now), f"Too many {what}: the limit is {limit} a minute."
                if amount > limit:
                    raise TooManyError(f"{too_many} Send at most {limit} at once.")
                if (excess := len(recent) + amount - limit) > 0:
                    wait = math.ceil(recent[excess - 1] + WINDOW_SECONDS - now)
                    raise TooManyError(f"{too_many} Try again in {wait} s.")
            for who in limits:
                self._times[what, who] = self._recent(what, who, now) + [now] * amount

    def has_reached(self, what: str, who: str, limit: int) -> bool:
        with self._lock, self._times.timer as now:
            return len(self._recent(what, who, now)) >= limit

    def _recent(self, what: str, who: str, now: float) -> list[float]:
        return [then for then in self._times.get((what, who), ()) if then > now - WINDOW_SECONDS]
