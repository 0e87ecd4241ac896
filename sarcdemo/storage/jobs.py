"""The record of each job. Every change of state is one guarded statement, so processes cannot undo each other's."""

import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlite_utils import Database, Migrations

from sarcdemo.settings import home
from sarcdemo.storage.database import Store

migrations = Migrations("jobs")


@migrations()
def m001_jobs(db: Database) -> None:
    db.execute(
        """CREATE TABLE jobs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL,
            title TEXT NOT NULL,
            request TEXT NOT NULL,
            directory TEXT NOT NULL,
            state TEXT NOT NULL,
            stopping INTEGER NOT NULL DEFAULT 0,
            pid INTEGER,
            created REAL NOT NULL,
            queued REAL NOT NULL,
            started REAL,
            finished REAL,
            progress TEXT,
            seconds_left REAL,
            error TEXT
        )"""
    )


STORE = Store("jobs.sqlite", migrations, survives_power_loss=False)
ACTIVE = "state IN ('queued', 'running')"

JobRow = dict[str, Any]


def folder(job_id: int) -> Path:
    """Return the folder in which a job keeps its files."""
    return home("jobs", str(int(job_id)))


def life_lock(job_id: int) -> FileLock:
    """Return the lock that the job's process holds. The system frees it however that process ends."""
    return FileLock(folder(job_id) / "alive.lock")


def add(kind: str, title: str, request: dict[str, Any], directory: str) -> int:
    now = time.time()
    with STORE.writing() as db:
        cursor = db.execute(
            "INSERT INTO jobs (kind, title, request, directory, state, created, queued) VALUES (?,?,?,?,'queued',?,?)",
            [kind, title, json.dumps(request), directory, now, now],
        )
        assert cursor.lastrowid is not None
        return cursor.lastrowid


def one(job_id: int) -> JobRow | None:
    return next(iter(_rows("id = ?", job_id)), None)


def active() -> list[JobRow]:
    return _rows(ACTIVE)


def running() -> list[JobRow]:
    """List the jobs that have started, and whose process is alive."""
    return [row for row in _rows("state = 'running'") if _is_alive(row["id"])]


def _is_alive(job_id: int) -> bool:
    try:
        with life_lock(job_id).acquire(blocking=False):
            return False
    except Timeout:
        return True


def newest(kind: str | None, limit: int) -> list[JobRow]:
    return _rows("kind = coalesce(?, kind) ORDER BY id DESC LIMIT ?", kind, limit)


def check_in(job_id: int, pid: int) -> bool:
    """Claim the job for a process. Returns False if it was cancelled first, or another process has it."""
    return _change(job_id, "pid = ?", "state = 'queued' AND pid IS NULL", pid)


def start(job_id: int, *, in_turn: bool) -> bool:
    """Mark a job as running. With `in_turn`, do so only once no job is running and none has waited longer."""
    ahead = """SELECT 1 FROM jobs AS other WHERE other.state = 'running'
        OR other.state = 'queued' AND (other.queued, other.id) < (jobs.queued, jobs.id)"""
    turn = f" AND NOT EXISTS ({ahead})" if in_turn else ""
    return _change(job_id, "state = 'running', started = ?", f"state = 'queued'{turn}", time.time())


def note_progress(job_id: int, progress: dict[str, Any], seconds_left: float | None) -> None:
    _change(job_id, "progress = ?, seconds_left = ?", "state = 'running'", json.dumps(progress), seconds_left)


def ask_to_stop(job_id: int) -> None:
    _change(job_id, "stopping = 1", ACTIVE)


def finish(job_id: int, state: str, error: str | None = None, *, queued: float | None = None) -> None:
    """Record how a job ended. With `queued`, do so only if it has not been queued again since that time."""
    changes = "state = ?, error = ?, finished = ?, stopping = 0, seconds_left = NULL"
    _change(job_id, changes, f"{ACTIVE} AND queued = coalesce(?, queued)", state, error, time.time(), queued)


def queue_again(job_id: int) -> bool:
    changes = "state = 'queued', queued = ?, pid = NULL, error = NULL, finished = NULL, progress = NULL"
    return _change(job_id, changes, "state IN ('failed', 'cancelled', 'interrupted')", time.time())


def delete(job_ids: Iterable[int]) -> None:
    """Delete the records of those of these jobs that have ended. Their ids are never used again."""
    with STORE.writing() as db:
        db.conn.executemany(f"DELETE FROM jobs WHERE id = ? AND NOT {ACTIVE}", [(each,) for each in job_ids])
    STORE.compact()


def redact_errors(redacted: Callable[[str], str]) -> None:
    """Rewrite the error messages, which may quote a post."""
    with STORE.writing() as db:
        errors = db.execute("SELECT error, id FROM jobs WHERE error IS NOT NULL").fetchall()
        db.conn.executemany("UPDATE jobs SET error = ? WHERE id = ?", [(redacted(text), at) for text, at in errors])
    STORE.compact()


def _change(job_id: int, changes: str, condition: str, *values: Any) -> bool:
    with STORE.writing() as db:
        return db.execute(f"UPDATE jobs SET {changes} WHERE {condition} AND id = ?", [*values, job_id]).rowcount > 0


def _rows(condition: str, *values: Any) -> list[JobRow]:
    with STORE.reading() as db:
        rows = list(db.query(f"SELECT * FROM jobs WHERE {condition}", values))
    return [row | {name: json.loads(row[name] or "null") for name in ("request", "progress")} for row in rows]
