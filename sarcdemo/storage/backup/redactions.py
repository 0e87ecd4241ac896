"""Carries to every copy the redactions that an erasure made in the prompts of other flags."""

import json
from collections.abc import Iterable

from sqlite_utils import Database

from sarcdemo.storage.annotations.events import Event

ERASED = "[erased]"  # what a redaction leaves


def reconcile(db: Database, file: str, events: Iterable[Event]) -> None:
    """Keep the more redacted of the log's and this file's verdicts, and mark the files that hold the other."""
    for event in (each for each in events if each.predictions):
        if not (stored := db.execute("SELECT predictions FROM events WHERE id = ?", [event.id]).fetchone()):
            continue
        in_file = json.dumps(event.predictions)
        if in_file.count(ERASED) < stored[0].count(ERASED):
            stale = [file]
        elif in_file.count(ERASED) > stored[0].count(ERASED):
            db.execute("UPDATE events SET predictions = ? WHERE id = ?", [in_file, event.id])
            db.execute("UPDATE erasures SET scrubbed = 0")
            query = "SELECT file FROM backup_rows WHERE event_id = ? AND file != ?"
            stale = [name for (name,) in db.execute(query, [event.id, file])]
        else:
            continue
        # A file that is noted as holding an event that is gone is destroyed, and its events are sent again.
        rows = [(name, f"unredacted {event.id}") for name in stale]
        db.conn.executemany("INSERT OR IGNORE INTO backup_rows VALUES (?, ?, '')", rows)
