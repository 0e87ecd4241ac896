"""Records that two ids are one person, and finds the votes that show it."""

import json
from collections import defaultdict
from typing import NamedTuple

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


class Ballot(NamedTuple):
    """An imported vote, as far as it shows that a later file is from the same person."""

    post_key: str
    time: str
    record: str | None  # the tool's id for it, or its file's name; None if that was not kept
    label: str


def ballots(id_prefix: str, other_ids: list[str]) -> dict[str, list[Ballot]]:
    """List the votes of each person whose id has this prefix or is one of these, in the order of their ids."""
    query = """SELECT annotator_id, post_key, created_at, json_extract(details, '$.record'), label FROM events
               WHERE annotator_id BETWEEN :prefix AND :prefix || '~'
               OR annotator_id IN (SELECT value FROM json_each(:ids) WHERE value != '')"""
    found = defaultdict(list)
    with STORE.reading() as db:
        for person, *ballot in db.execute(query, {"prefix": id_prefix, "ids": json.dumps(other_ids)}):
            found[person].append(Ballot(*ballot))
    return dict(sorted(found.items()))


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
