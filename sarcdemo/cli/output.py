"""Prints tables, JSON and progress. Results go to standard output; progress and notes to standard error."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sarcdemo import progress
from sarcdemo.core import Estimate
from sarcdemo.errors import InputError, SarcdemoError

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
LOG_EVERY_SECONDS = 10  # when standard error is a file


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 240).print(table)


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def note(message: str) -> None:
    print(message, file=sys.stderr)


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def confirm_spending(estimate: Estimate, *, capped: bool) -> None:
    """Ask before a paid run. A script has nobody to ask, so it needs a cap."""
    if not estimate.calls or estimate.dollars == 0:
        return
    if has_terminal():
        if not typer.confirm("Make these calls?", err=True):
            raise SarcdemoError("No calls were made. Use --max-calls or --max-dollars for a smaller run.")
    elif not capped:
        raise InputError("No calls were made: a paid run without a terminal needs --yes, --max-calls or --max-dollars.")


class ProgressLine:
    """One line that is rewritten on a terminal, and repeated now and then in a log."""

    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._status = self._console.status("")
        self._first: progress.Progress | None = None
        self._started = self._shown = 0.0

    def __call__(self, now: progress.Progress | None) -> None:
        if now is None:
            return
        clock = time.monotonic()
        if self._first is None or now.step != self._first.step or now.done < self._first.done:
            self._first, self._started, self._shown = now, clock, 0.0
        if self._shown and clock - self._shown < (0.1 if self._console.is_terminal else LOG_EVERY_SECONDS):
            return
        self._shown = clock
        line = f"{now.step}: {now.done:,.0f} of {now.total:,.0f}" if now.total else now.step
        left = now.details.get("seconds_left")
        if "seconds_left" not in now.details and now.total and (advanced := now.done - self._first.done):
            left = (now.total - now.done) * (clock - self._started) / advanced
        if left:
            line += f", {timedelta(seconds=round(left))} left"
        if self._console.is_terminal:
            self._status.update(Text(line))
            self._status.start()
        else:
            note(line)

    def close(self) -> None:
        self._status.stop()


@contextmanager
def showing_progress() -> Iterator[None]:
    line = ProgressLine()
    try:
        with progress.watched_by(line):
            yield
    finally:
        line.close()
