"""The budget that API calls are charged to. Like progress it is ambient, so no detector has to pass it on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event
from typing import Protocol

Settle = Callable[[float | None], None]
"""Replaces a reservation with what the call cost. None, for a cost that is unknown, keeps all of it."""


class Budget(Protocol):
    def reserve(self, name: str, dollars: float, stop: Event) -> Settle | None:
        """Set aside the most that one request by this detector can cost, or raise SarcdemoError if it cannot fit.

        It may wait for other requests to settle. None means that `stop` was set meanwhile.
        """


_budget: ContextVar[Budget | None] = ContextVar("budget", default=None)
current_budget = _budget.get


@contextmanager
def charged_to(budget: Budget) -> Iterator[None]:
    token = _budget.set(budget)
    try:
        yield
    finally:
        _budget.reset(token)
