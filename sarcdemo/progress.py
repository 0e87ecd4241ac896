"""Lets long work report its progress and be cancelled, without knowing who is watching."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Progress:
    step: str
    done: float = 0
    total: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)  # JSON values for a live view, such as training curves


Watcher = Callable[[Progress | None], None]
"""Receives each report, or None when the work only asks whether to go on. Raises Cancelled to stop the work."""

_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda _: None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def is_watched() -> bool:
    return _watcher in copy_context()


def relay() -> Watcher:
    """Return the current watcher, for a new one to pass its reports on to. It may be called from any thread."""
    outside, watcher = copy_context(), _watcher.get()
    return lambda now: outside.copy().run(watcher, now)


def report(step: str, done: float = 0, total: float | None = None, **details: Any) -> None:
    """Say how far the work is. Cheap enough to call for every row; raises Cancelled after a cancel."""
    _watcher.get()(Progress(step, done, total, details))


def check() -> None:
    """Raise Cancelled after a cancel."""
    _watcher.get()(None)


def sleep(seconds: float) -> None:
    """Wait, but wake for a cancel."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        check()
        time.sleep(min(left, 0.1))
