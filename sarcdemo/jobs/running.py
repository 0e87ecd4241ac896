"""Doing a job's work in this process, while its record follows."""

import json
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sarcdemo import progress
from sarcdemo.errors import Cancelled, NoRoomError, SarcdemoError, one_line
from sarcdemo.files import replacing
from sarcdemo.jobs import records
from sarcdemo.jobs.kinds import KINDS
from sarcdemo.progress import Progress
from sarcdemo.storage import jobs as store

POLL_SECONDS = 0.25
GRACE_SECONDS = 10  # after a cancel, for the work to stop by itself

log = logging.getLogger(__name__)


def run_here(kind: str, request: dict[str, Any], title: str) -> dict[str, Any]:
    """Run a job at once and return its result. Workers wait for it, and the page can follow or cancel it."""
    job_id = records.add(kind, request, title)
    with records.life_lock(job_id):
        store.check_in(job_id, os.getpid())
        store.start(job_id, in_turn=False)
        return perform(job_id)


def perform(job_id: int, when_stuck: Callable[[], None] | None = None) -> dict[str, Any]:
    """Run a started job and record how it ended. `when_stuck` is called if the work ignores a cancel for long."""
    job = records.get(job_id)
    try:
        with Monitor(job_id, when_stuck).watching():
            result = KINDS[job.kind]()(job.request, records.folder(job_id))
        with replacing(records.folder(job_id) / records.RESULT) as draft:
            draft.write_text(json.dumps(result), encoding="utf-8")
    except (Cancelled, KeyboardInterrupt):
        store.finish(job_id, "cancelled")
        raise Cancelled from None
    except Exception as error:
        with suppress(NoRoomError):  # or it would hide the first error; the job is later found to be interrupted
            store.finish(job_id, "failed", one_line(error))
        raise
    store.finish(job_id, "done")
    return result


class Monitor:
    """Carries progress to the record, and a cancel back, in a thread, so that the work never waits on the database."""

    def __init__(self, job_id: int, when_stuck: Callable[[], None] | None) -> None:
        self._job_id = job_id
        self._when_stuck = when_stuck
        self._outside = progress.relay()  # whoever was watching before, such as the command line
        self._ended = threading.Event()
        self._cancelled_at: float | None = None
        self._first: tuple[Progress, float] | None = None  # since when the present count has been rising
        self._latest: tuple[Progress, float | None] | None = None  # with the seconds left
        self._written: object = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        thread = threading.Thread(target=self._follow, daemon=True)
        thread.start()
        try:
            with progress.watched_by(self._hear):
                yield
        finally:
            self._ended.set()
            thread.join()

    def _hear(self, now: Progress | None) -> None:
        if now is not None:
            self._latest = now, now.details.get("seconds_left", self._seconds_left(now))
            self._outside(now)
        if self._cancelled_at is not None:
            raise Cancelled

    def _seconds_left(self, now: Progress) -> float | None:
        clock = time.monotonic()
        before = self._latest[0] if self._latest else None
        if self._first is None or before is None or now.total != before.total or now.done < before.done:
            self._first = now, clock
        first, since = self._first
        if not now.total or now.done <= first.done:
            return None
        return max(0.0, (now.total - now.done) * (clock - since) / (now.done - first.done))

    def _follow(self) -> None:
        ended = False
        while not ended:
            ended = self._ended.wait(POLL_SECONDS)
            try:
                self._exchange()
            except SarcdemoError as error:  # a full disk, say: the work may yet succeed, so try again
                log.debug("Cannot update job %s: %s", self._job_id, error)

    def _exchange(self) -> None:
        if self._cancelled_at is None:
            if (row := store.one(self._job_id)) and row["stopping"]:
                self._cancelled_at = time.monotonic()
        elif self._when_stuck and time.monotonic() - self._cancelled_at > GRACE_SECONDS:
            self._when_stuck()
        if (latest := self._latest) and latest is not self._written:
            now, seconds_left = latest
            store.note_progress(self._job_id, vars(now) | {"details": dict(now.details)}, seconds_left)
            self._written = latest
