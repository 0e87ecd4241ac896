"""How often each visitor has done something in the last minute."""

import math
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Mapping

from sarcdemo.errors import SarcdemoError

WINDOW_SECONDS = 60


class Rates:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._times: OrderedDict[tuple[str, str], deque[float]] = OrderedDict()  # least recently counted first
        self._lock = threading.Lock()

    def count(self, what: str, limits: Mapping[str, int]) -> None:
        """Count one of `what` against each key in `limits`, or against none if any has reached its limit."""
        now = self._clock()
        with self._lock:
            while self._times and next(iter(self._times.values()))[-1] <= now - WINDOW_SECONDS:
                self._times.popitem(last=False)
            for who, limit in limits.items():
                recent = self._recent(what, who, now)
                if len(recent) >= limit:
                    wait = math.ceil(recent[-limit] + WINDOW_SECONDS - now)
                    raise SarcdemoError(f"Too many {what}: the limit is {limit} a minute. Try again in {wait} s.")
            for who, limit in limits.items():
                self._times[what, who] = deque([*self._times.pop((what, who), ()), now], maxlen=limit)

    def has_reached(self, what: str, who: str, limit: int) -> bool:
        with self._lock:
            return len(self._recent(what, who, self._clock())) >= limit

    def _recent(self, what: str, who: str, now: float) -> list[float]:
        return [then for then in self._times.get((what, who), ()) if then > now - WINDOW_SECONDS]
