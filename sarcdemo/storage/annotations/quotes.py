"""Finds what an erasure is about to delete, and takes it out of the evidence in other flags."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sarcdemo.storage.annotations import people
from sarcdemo.storage.annotations.schema import STORE


@dataclass(frozen=True)
class Erasable:
    """The posts, texts and details that no annotation will hold after an erasure."""

    post_keys: set[str]
    texts: set[str]
    details: set[str]  # the notes, and the person's ids
    has_pictures: bool


def erasable(*, post_key: str = "", annotator_id: str = "") -> Erasable:
    with STORE.reading() as db:
        values = [post_key] if post_key else people.with_aliases(db, annotator_id)
        erased = f"{'post_key' if post_key else 'annotator_id'} IN (SELECT value FROM json_each(:values))"

        def only_in_erased(name: str) -> set[str]:
            query = f"SELECT {name} FROM events WHERE {erased} EXCEPT SELECT {name} FROM events WHERE NOT {erased}"
            return {value for (value,) in db.execute(query, {"values": json.dumps(values)}) if value}

        details = only_in_erased("note") | (set() if post_key else set(values))
        return Erasable(only_in_erased("post_key"), only_in_erased("text"), details, bool(only_in_erased("picture")))


def redact_evidence(redacted: Callable[[Any], Any]) -> None:
    """Rewrite the verdicts stored with events, where a prompt may show another post as a demonstration."""
    with STORE.writing() as db:
        rows = db.execute("SELECT id, predictions FROM events WHERE predictions != '[]'")
        parsed = ((event_id, json.loads(verdicts)) for event_id, verdicts in rows)
        for event_id, verdicts in [(each, new) for each, old in parsed if (new := redacted(old)) != old]:
            db.execute("UPDATE events SET predictions = ? WHERE id = ?", [json.dumps(verdicts), event_id])
            # The backup rewrites each file that is noted as holding an event that is gone.
            db.execute(
                """INSERT OR IGNORE INTO backup_rows (file, event_id, picture)
                   SELECT file, 'unredacted ' || event_id, '' FROM backup_rows WHERE event_id = ?""",
                [event_id],
            )
