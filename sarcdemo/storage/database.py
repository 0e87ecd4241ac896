"""SQLite connections that lose no write, whatever the number of threads and processes."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock
from sqlite_utils import Database, Migrations

from sarcdemo.errors import SarcdemoError, no_room
from sarcdemo.settings import home

BUSY_SECONDS = 60


class Store:
    """One database file in the home. Its migrations are only ever appended to, never edited."""

    def __init__(self, file_name: str, migrations: Migrations, *, survives_power_loss: bool = True) -> None:
        self.file_name = file_name
        self.migrations = migrations
        self.synchronous = "FULL" if survives_power_loss else "NORMAL"

    @property
    def path(self) -> Path:
        return home() / self.file_name

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """Open a connection for this call alone. One shared between threads reports writes that it then drops."""
        path = self.path
        try:
            with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as connection:
                db = Database(connection, execute_plugins=False)
                self._migrate(db, path)
                db.execute(f"PRAGMA synchronous = {self.synchronous}")
                yield db
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
                raise  # a broken constraint or query is for the caller to handle
            raise _explained(error, path) from error

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """Open a transaction that commits when the block ends. It locks first, so it may read and then write."""
        with self.reading() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db  # on an error the connection closes, which rolls back
            db.conn.execute("COMMIT")

    def compact(self) -> None:
        """Remove deleted rows from the free pages and the write-ahead log, where they would linger."""
        with self.reading() as db:
            db.execute("VACUUM")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise SarcdemoError(
                    f"Another program is reading {self.path}, so deleted text may linger. Close it, then try again."
                )

    def _migrate(self, db: Database, path: Path) -> None:
        known = len(self.migrations._migrations)

        def is_behind() -> bool:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > known:
                raise SarcdemoError(
                    f"{path} was written by a newer sarcdemo. Upgrade sarcdemo, or set SARCDEMO_HOME to another folder."
                )
            return version < known

        if is_behind():
            with FileLock(f"{path}.lock"):
                if is_behind():  # whoever had the lock first may have been a newer version
                    db.execute("PRAGMA journal_mode = WAL")
                    self.migrations.apply(db)
                    db.execute(f"PRAGMA user_version = {known}")


def _explained(error: sqlite3.DatabaseError, path: Path) -> SarcdemoError:
    """Turn SQLite's error into one that names a cure. Only a damaged file is to be restored from an older copy."""
    code = getattr(error, "sqlite_errorname", "")
    if code == "SQLITE_FULL":
        return no_room(path, "the disk is full")
    # A quota shows as a failed write. Even reading needs room, for the index of the write-ahead log.
    if code in ("SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMOPEN", "SQLITE_IOERR_SHMSIZE"):
        return no_room(path, "the disk is full, or failing")
    if code.startswith("SQLITE_BUSY"):
        cure = "Close the other program that is writing to it, then try again."
    elif code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        cure = "Move it away, then restore it from a copy or a backup."
    else:
        cure = "Check its permissions and the disk's free space."
    return SarcdemoError(f"Cannot use the database {path}: {error}. {cure}")
