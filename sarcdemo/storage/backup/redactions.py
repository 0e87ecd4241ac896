"""Carries to every copy the redactions that an erasure made in the prompts and columns of other posts."""

import json
from collections.abc import Iterable

from sqlite_utils import Database

from sarcdemo.storage.annotations import derived
from sarcdemo.storage.annotations.events import Event, encoded

ERASED = "[erased]"  # what a redaction leaves


def reconcile(db: Database, file: str, events: Iterable[Event]) -> None:
    """Keep the more redacted of the log's and this file's versions, and mark the files that hold the other."""
    for event in (each for each in events if each.predictions or each.columns):
        if not (stored := db.execute("SELECT predictions, columns FROM events WHERE id = ?", [event.id]).fetchone()):
            continue
        in_file = json.dumps(event.predictions), encoded(event.columns)
        more_marks = "".join(in_file).count(ERASED) - "".join(stored).count(ERASED)
        if more_marks < 0:
            stale = [file]
        elif more_marks > 0:
            db.execute("UPDATE events SET predictions = ?, columns = ? WHERE id = ?", [*in_file, event.id])
            derived.refresh(db, event.post_key)
            db.execute("UPDATE erasures SET scrubbed = 0")
            query = "SELECT file FROM backup_rows WHERE event_id = ? AND file != ?"
            stale = [name for (name,) in db.execute(query, [event.id, file])]
        else:
            continue
        # A file that is noted as holding an event that is gone is destroyed, and its events are sent again.
        rows = [(name, f"unredacted {event.id}") for name in stale]
        db.conn.executemany("INSERT OR IGNORE INTO backup_rows VALUES (?, ?, '')", rows)
