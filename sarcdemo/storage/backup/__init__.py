"""Keeps a copy of the annotations outside the home, restores from it, and reports its status."""

import atexit
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from sarcdemo.errors import NoRoomError, SarcdemoError, one_line
from sarcdemo.settings import settings
from sarcdemo.storage.annotations import log
from sarcdemo.storage.annotations.events import now
from sarcdemo.storage.annotations.schema import STORE
from sarcdemo.storage.backup.exchange import receive, send, update
from sarcdemo.storage.backup.targets import Folder, Target, configured

logger = logging.getLogger(__name__)

LAST_ROUND_SECONDS = 60  # how long an exit waits for a backup that does not answer

_lock = threading.RLock()
_restored: dict[tuple[Path, str], bool] = {}  # by database and backup: whether this process's last restore was whole
_background: tuple[threading.Thread, threading.Event] | None = None


@dataclass(frozen=True)
class Status:
    target: str | None  # None when no backup is set up
    last_backup: str | None = None  # ISO time, UTC
    waiting: int = 0  # events that are not in the backup yet
    error: str | None = None


def status() -> Status:
    if not (target := configured()):
        return Status(None)
    try:
        with STORE.reading() as db:
            query = "SELECT succeeded_at, error FROM backup_state WHERE target = ?"
            state = db.execute(query, [target.name]).fetchone()
            waiting = db.execute("SELECT count(*) FROM unsent").fetchone()[0]
    except NoRoomError as full:  # asked right after an annotation is stored, which must still be confirmed
        return Status(target.name, error=str(full))
    succeeded_at, error = state or (None, None)
    return Status(target.name, succeeded_at, waiting, error)


def sync() -> Status:
    """Restore and back up now. A failure is in the status, and is not raised."""
    if target := configured():
        with _lock:
            _attempt(_exchange, target)
            _restored.setdefault((STORE.path, target.name), False)
    return status()


def restore() -> None:
    """Try to restore, once in each process; a caller that comes meanwhile waits. A failure is not raised."""
    if (target := configured()) and (STORE.path, target.name) not in _restored:
        with _lock:
            if (STORE.path, target.name) not in _restored:
                sync()


def require_restored(export: Path | None = None) -> None:
    """Restore before the annotations are read out, and raise if some of them may be missing.

    What a home holds can still go to a new file, since that may be the only way to save it.
    """
    if not (target := configured()):
        return
    key = STORE.path, target.name
    state = status() if _restored.get(key) else sync()
    if export and export.is_file() and export.stat().st_size:
        left = f"{export} is left as it was."
        if not _restored[key]:
            raise SarcdemoError(f"{state.error} Annotations may be missing, so {left} Mend that, or use a new name.")
        with STORE.reading() as db:
            if not db.execute("SELECT 1 FROM events").fetchone():
                raise SarcdemoError(f"Neither this home nor {target.name} has annotations, so {left} Check both.")
    elif not (_restored[key] or state.last_backup or (export and state.waiting)):
        raise SarcdemoError(f"{state.error} Annotations may be missing until it has been restored.")
    elif not _restored[key]:
        logger.warning("The backup cannot be read whole, so this uses only the annotations in this home.")


@contextmanager
def backed_up_write() -> Iterator[None]:
    """Wrap a write to the log: restore first, and copy the write to a backup folder before the block is left."""
    restore()
    yield
    if (target := configured()) and (target.immediate or _background is None):
        # The write may have taken the last room. It is stored, so it is confirmed, and it waits for the next round.
        with _lock, suppress(NoRoomError):
            if status().waiting:  # or else another thread's file took this write along
                _attempt(send, target)


def start() -> None:
    """Restore, then keep backing up in the background until `stop` or the end of the process."""
    global _background
    stop()
    log.scrub()
    if configured():
        sync()
        stopping = threading.Event()
        thread = threading.Thread(target=_sync_until, args=[stopping, STORE.path], name="backup", daemon=True)
        _background = thread, stopping
        thread.start()
        atexit.register(stop)


def stop() -> None:
    """Send what is waiting, and end the background work."""
    global _background
    if _background:
        (thread, stopping), _background = _background, None
        atexit.unregister(stop)
        stopping.set()
        thread.join(LAST_ROUND_SECONDS)


def _sync_until(stopping: threading.Event, database: Path) -> None:
    seconds, last_round = settings().backup.every_seconds, False
    while not last_round:
        last_round = stopping.wait(seconds)
        try:
            if STORE.path == database and (not last_round or status().waiting):
                sync()
        except SarcdemoError as error:  # such as a slip in the settings file, which the next round may find mended
            logger.warning("The backup could not run: %s", error)


def _exchange(target: Target) -> None:
    whole = False
    try:
        if isinstance(target, Folder) and not status().last_backup:
            target.create()
        present, gap = receive(target)
        whole = not gap
    finally:
        _restored[STORE.path, target.name] = whole
    update(target, present)
    if gap:
        raise SarcdemoError(gap)


def _attempt(step: Callable[[Target], object], target: Target) -> None:
    before, error = status(), None
    try:
        with FileLock(f"{STORE.path}.backup.lock"):
            step(target)
    except Exception as failure:  # whatever went wrong there, the annotation is safe here and must be confirmed
        hint = "" if target.immediate or isinstance(failure, SarcdemoError) else " Check that HF_TOKEN may write to it."
        error = f"The backup to {target.name} is failing: {one_line(failure).rstrip('.')}.{hint}"
        if not before.error:
            logger.warning(error)
    if step is send:  # only a whole exchange shows that a failure to restore or to erase is over
        error = error or before.error
    succeeded_at = before.last_backup if error else now()
    with STORE.writing() as db:
        db.execute("REPLACE INTO backup_state VALUES (?, ?, ?)", [target.name, succeeded_at, error])
