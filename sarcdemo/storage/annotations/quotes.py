"""Finds what an erasure is about to delete, and takes it out of the evidence in other flags."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sarcdemo.storage.annotations import derived, people
from sarcdemo.storage.annotations.events import encoded, turns_of
from sarcdemo.storage.annotations.schema import STORE


@dataclass(frozen=True)
class Erasable:
    """The posts, texts and details that no annotation will hold after an erasure."""

    post_keys: set[str]
    texts: set[str]  # of the posts, and of their earlier turns
    details: set[str]  # the notes, and the person's ids
    has_pictures: bool


def erasable(*, post_key: str = "", annotator_id: str = "") -> Erasable:
    with STORE.reading() as db:
        values = [post_key] if post_key else people.with_aliases(db, annotator_id)
        erased = f"{'post_key' if post_key else 'annotator_id'} IN (SELECT value FROM json_each(:values))"

        def only_in_erased(name: str) -> set[str]:
            query = f"SELECT {name} FROM events WHERE {erased} EXCEPT SELECT {name} FROM events WHERE NOT {erased}"
            return {value for (value,) in db.execute(query, {"values": json.dumps(values)}) if value}

        def turns(condition: str) -> set[str]:
            query = f"SELECT DISTINCT context FROM events WHERE context != '' AND {condition}"
            return {turn for (each,) in db.execute(query, {"values": json.dumps(values)}) for turn in turns_of(each)}

        quoted = turns(erased) - turns(f"NOT {erased}")
        query = f"SELECT text FROM events WHERE NOT {erased} AND text IN (SELECT value FROM json_each(:quoted))"
        annotated = db.execute(query, {"values": json.dumps(values), "quoted": json.dumps(list(quoted))})
        texts = only_in_erased("text") | (quoted - {text for (text,) in annotated})
        details = only_in_erased("note") | (set() if post_key else set(values))
        return Erasable(only_in_erased("post_key"), texts, details, bool(only_in_erased("picture")))


def replies_to(text: str) -> list[str]:
    """List the keys of the posts that have this text as an earlier turn."""
    with STORE.reading() as db:
        rows = db.execute("SELECT DISTINCT post_key, context FROM events WHERE context != '' ORDER BY 1")
        return [post_key for post_key, context in rows if text in turns_of(context)]


def redact_evidence(redacted: Callable[[Any], Any]) -> None:
    """Rewrite what may quote another post: the prompts of stored verdicts, and the other cells of a file's row."""
    query = "SELECT id, post_key, predictions, columns FROM events WHERE predictions != '[]' OR columns != ''"
    with STORE.writing() as db:
        changed = []
        for event_id, post_key, verdicts, columns in db.execute(query):
            old = [json.loads(verdicts), json.loads(columns or "{}")]
            if (new := redacted(old)) != old:
                changed.append((event_id, post_key, *new))
        for event_id, post_key, verdicts, columns in changed:
            update = "UPDATE events SET predictions = ?, columns = ? WHERE id = ?"
            db.execute(update, [json.dumps(verdicts), encoded(columns), event_id])
            derived.refresh(db, post_key)
            # The backup rewrites each file that is noted as holding an event that is gone.
            db.execute(
                """INSERT OR IGNORE INTO backup_rows (file, event_id, picture)
                   SELECT file, 'unredacted ' || event_id, '' FROM backup_rows WHERE event_id = ?""",
                [event_id],
            )
