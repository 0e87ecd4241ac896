"""Reading jobs, and noticing those whose process has died."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from filelock import Timeout

from sarcdemo.errors import InputError, unknown
from sarcdemo.jobs.kinds import KINDS
from sarcdemo.progress import Progress
from sarcdemo.storage import jobs as store
from sarcdemo.storage.jobs import folder, life_lock

State = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]

RESULT = "result.json"
STARTUP_SECONDS = 120  # for a new worker to check in
INTERRUPTED = "The job's process was killed, crashed, or ran out of memory or disk. Resume it to go on from there."


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    title: str
    request: dict[str, Any]
    state: State
    stopping: bool  # a cancel was asked for, and the work has not stopped yet
    progress: Progress | None
    seconds_left: float | None
    error: str | None
    created: float  # these three are Unix times
    started: float | None
    finished: float | None
    pid: int | None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def resumable(self) -> bool:
        return self.state in ("failed", "cancelled", "interrupted")

    @cached_property
    def result(self) -> dict[str, Any] | None:
        """The finished job's result. It is read on first use, since it can be large."""
        if self.state != "done":
            return None
        try:
            return json.loads((folder(self.id) / RESULT).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            raise InputError(f"The result of job {self.id} is gone from {folder(self.id)}. Run it again.") from None


def add(kind: str, request: dict[str, Any], title: str) -> int:
    if kind not in KINDS:
        raise unknown("kind of job", kind, KINDS)
    return store.add(kind, title, request, str(Path.cwd()))


def get(job_id: int) -> Job:
    sweep()
    row = store.one(job_id) if 0 < job_id < 2**63 else None
    if row is None:
        raise InputError(f"There is no job {job_id}. `sarcdemo jobs` lists them.")
    return _job(row)


def history(kind: str | None = None, limit: int = 100) -> list[Job]:
    """List the jobs, newest first."""
    sweep()
    return [_job(row) for row in store.newest(kind, limit)]


def sweep() -> None:
    """Close the record of each job whose process is gone."""
    for row in store.active():
        if row["pid"] is not None or time.time() - row["queued"] > STARTUP_SECONDS:
            close_if_dead(row)


def close_if_dead(row: store.JobRow) -> None:
    with suppress(Timeout), life_lock(row["id"]).acquire(blocking=False):
        state, error = ("cancelled", None) if row["stopping"] else ("interrupted", INTERRUPTED)
        store.finish(row["id"], state, error, queued=row["queued"])


def _job(row: store.JobRow) -> Job:
    values: dict[str, Any] = {part.name: row[part.name] for part in fields(Job)}
    values["progress"] = Progress(**row["progress"]) if row["progress"] else None
    values["stopping"] = bool(row["stopping"])
    return Job(**values)
