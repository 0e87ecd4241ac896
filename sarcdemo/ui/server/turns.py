"""Queues comparisons fairly at each detector.

Comparisons are let in many at a time and wait at each detector, so a slow one delays only those who asked for it.
"""

import secrets
import threading
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from sarcdemo.core import Post, Prediction, Verdict
from sarcdemo.errors import SarcdemoError
from sarcdemo.predicting.compare import Cell
from sarcdemo.ui.server.access import Visitor
from sarcdemo.ui.server.rates import TooManyError

COMPARISONS_AT_ONCE = 128
COMPARISONS_A_VISITOR = 8
CALLS_A_LOCAL_DETECTOR = 2  # which bounds the memory that waiting comparisons can take
MODEL_QUEUE = {"queue": True, "concurrency_id": "models", "concurrency_limit": COMPARISONS_AT_ONCE}

_lock = threading.Lock()
_lanes: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()
_calls: Counter[tuple[str, str]] = Counter()  # running or waiting, by visitor and comparison


@dataclass(frozen=True)
class WaitingCell(Cell):
    """Judges in its turn, and says only what its visitor may see."""

    cell: Cell
    visitor: Visitor
    comparison: str

    def judge(self, post: Post) -> Verdict:
        try:
            with turn(self.visitor, None if self.detector.info.remote else self.name, self.comparison):
                verdict = self.cell.judge(post)
        except SarcdemoError as error:
            return Verdict(self.name, self.mode, None, Prediction("error", message=str(error)))
        return fit_to_see(verdict, self.visitor)


def fit_to_see(verdict: Verdict, visitor: Visitor) -> Verdict:
    if not (message := verdict.prediction.message):
        return verdict
    return replace(verdict, prediction=replace(verdict.prediction, message=visitor.fit_to_see(message)))


def in_turn(visitor: Visitor, cells: Sequence[Cell]) -> list[Cell]:
    comparison = secrets.token_hex(8)
    return [WaitingCell(cell.name, cell.mode, cell.detector, cell, visitor, comparison) for cell in cells]


@contextmanager
def turn(visitor: Visitor, local_detector: str | None, comparison: str) -> Iterator[None]:
    """Wait for a detector on this machine. A visitor has one place in its line, however much they ask."""
    call, limited = (visitor.id, comparison), not (visitor.is_owner or visitor.is_local)
    with _lock:
        if limited and call not in _calls and sum(who == visitor.id for who, _ in _calls) >= COMPARISONS_A_VISITOR:
            raise TooManyError(f"{COMPARISONS_A_VISITOR} of your comparisons are still running. Wait for one to end.")
        _calls[call] += 1
        own = _lanes.setdefault((local_detector, visitor.id), threading.Semaphore())
        shared = _lanes.setdefault(local_detector, threading.Semaphore(CALLS_A_LOCAL_DETECTOR))
    try:
        with ExitStack() as held:
            for lane in (own, shared) if local_detector else ():
                held.enter_context(lane)
            yield
    finally:
        with _lock:
            _calls[call] -= 1
            if not _calls[call]:
                del _calls[call]
