"""Removes deleted rows from a database's files."""

from sarcdemo.errors import SarcdemoError
from sarcdemo.storage.database import Store


def compact(store: Store) -> None:
    """Deleted rows linger in free pages and in the write-ahead log until this is done."""
    with store.reading() as db:
        db.execute("VACUUM")
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise SarcdemoError(f"Another program is reading {store.path}. Close it, then try again.")
