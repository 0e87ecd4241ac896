"""Records that two ids are one person."""

from sarcdemo.storage.annotations import log, people
from sarcdemo.storage.annotations.events import Event
from sarcdemo.storage.annotations.schema import MIGRATED_BELOW, STORE

# A backup from the first release does not mark imports, but they were stored long after they were made.
_EARLIER_OWNER = f"""
SELECT annotator_id FROM events
WHERE annotator_id GLOB 'owner-*' AND annotator_id != :own AND created_at != '' AND created_at < :since
AND sequence >= {MIGRATED_BELOW} AND json_extract(details, '$.imported') IS NULL
AND NOT EXISTS (SELECT 1 FROM events WHERE annotator_id = :own AND (created_at < :since OR sequence < {MIGRATED_BELOW}))
ORDER BY sequence - 1000000 * strftime('%s', created_at), id LIMIT 1
"""


def person_of(annotator_id: str) -> str:
    with STORE.reading() as db:
        return people.person_of(db, annotator_id)


def link(alias: str, person: str, **details: bool) -> None:
    """Count all that `alias` did and does as this person's, unless it stands for someone already."""
    log.append([Event(source="alias", annotator_id=alias, details={"person": person, **details})])


def link_renamed(imported: list[Event]) -> None:
    """Link a browser's id to the account that a later export names for the same events."""
    query = f"""SELECT {people.person_sql("annotator_id")} FROM events
                WHERE id = ? AND (annotator_id GLOB 'visitor-*' OR annotator_id GLOB 'owner-*')"""
    with STORE.reading() as db:
        pairs = {(known, event.annotator_id) for event in imported for (known,) in db.execute(query, [event.id])}
    for known, person in sorted(pairs):
        if person_of(known) != person_of(person):
            link(known, person, imported=True)


def earlier_owner(own_id: str, since: str) -> str | None:
    """Find the owner's id in restored annotations that were made before this home got its own id."""
    with STORE.reading() as db:
        row = db.execute(_EARLIER_OWNER, {"own": own_id, "since": since}).fetchone()
    return row[0] if row else None
