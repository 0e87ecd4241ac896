"""Appends events to the log, and erases them. Nothing leaves the log in any other way."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlite_utils import Database

from sarcdemo.core import Picture, digest
from sarcdemo.storage import pictures
from sarcdemo.storage.annotations import derived, participants, people
from sarcdemo.storage.annotations.events import IN_ORDER, Event, now
from sarcdemo.storage.annotations.schema import STORE

_COLUMNS = [*Event.model_fields, "post_key", "said"]
_INSERT = f"INSERT INTO events ({', '.join(_COLUMNS)}) VALUES (:{', :'.join(_COLUMNS)}) ON CONFLICT (id) DO NOTHING"
# Two copies can each store an event of the same id, by importing or queueing one file. Everywhere, the first one holds.
_KEEP_FIRST = f"""UPDATE events SET {", ".join(f"{name} = :{name}" for name in _COLUMNS)}
                  WHERE id = :id AND post_key = :post_key AND sequence > :sequence"""


@dataclass
class Appended:
    added: int = 0
    known: int = 0  # were there already
    erased: int = 0  # were kept out by an earlier erasure


def append(events: Iterable[Event], images: Iterable[Picture] = (), *, made_here: bool = True) -> Appended:
    """Append events in one transaction. An erasure can keep out those not `made_here`, from an import or a backup."""
    with STORE.writing() as db:
        return append_in(db, events, images, made_here=made_here)


def append_in(
    db: Database, events: Iterable[Event], images: Iterable[Picture] = (), *, made_here: bool = True
) -> Appended:
    outcome, touched, people_changed = Appended(), dict[str, None](), False
    authors = set[str]()
    latest = db.execute("SELECT coalesce(max(sequence), 0) FROM events").fetchone()[0]
    erasures = dict(db.execute("SELECT subject, until FROM erasures"))
    for event in events:
        row = event.row()
        row["sequence"] = event.sequence or max(latest + 1, time.time_ns() // 1000)
        latest = max(latest, row["sequence"])
        subjects = (row["post_key"], _person_subject(event.annotator_id)) if erasures else ()
        earlier = {subject: erasures[subject] for subject in subjects if subject in erasures}
        if earlier and made_here:
            row["details"] = json.dumps(event.details | {"after_erasure": max(earlier.values())})
        if any(_is_erased(row, subject, until) for subject, until in earlier.items()):
            outcome.erased += 1
        elif not db.execute(_INSERT, row).rowcount:
            outcome.known += 1
            if event.sequence and db.execute(_KEEP_FIRST, row).rowcount:
                touched[row["post_key"]] = None
                authors.add(event.annotator_id)
        else:
            outcome.added += 1
            db.execute("INSERT OR IGNORE INTO unsent VALUES (?)", [event.id])
            touched[event.details["post_key"] if event.source == "approval" else row["post_key"]] = None
            people_changed |= event.source in ("alias", "erasure")
            authors.add(event.annotator_id)
            if event.source == "erasure":
                authors.update(participants.ids(db))
                touched |= dict.fromkeys(_apply_erasure(db, event))
                erasures = dict(db.execute("SELECT subject, until FROM erasures"))
    if people_changed:
        touched |= dict.fromkeys(people.refresh(db))
    touched |= dict.fromkeys(participants.refresh(db, authors))
    for post_key in filter(None, touched):
        derived.refresh(db, post_key)
    for image in images:  # under the write lock, so that `scrub` cannot take one for an orphan
        if db.execute("SELECT 1 FROM events WHERE picture = ? AND picture != ''", [pictures.name_of(image)]).fetchone():
            pictures.save(image)
    return outcome


def get(event_id: str) -> Event | None:
    with STORE.reading() as db:
        return next(map(Event.from_row, db.query("SELECT * FROM events WHERE id = ?", [event_id])), None)


def standing_flags(db: Database, annotator_id: str, post_key: str, flagged: str) -> list[Event]:
    """List a person's flags on one model's verdict on a post that are not undone, the oldest first."""
    query = f"""SELECT * FROM events AS e INDEXED BY events_by_post
                WHERE post_key = :key AND source = 'flag' AND flagged = :flagged
                AND annotator_id IN (SELECT value FROM json_each(:ids)) AND NOT {people.UNDONE} ORDER BY {IN_ORDER}"""
    values = {"key": post_key, "flagged": flagged, "ids": json.dumps(people.with_aliases(db, annotator_id))}
    return [Event.from_row(row) for row in db.query(query, values)]


def picture_names(db: Database) -> set[str]:
    return {name for (name,) in db.execute("SELECT DISTINCT picture FROM events WHERE picture != ''")}


def erase(*, post_key: str = "", annotator_id: str = "") -> int:
    """Delete a post's or a person's events, and return how many. What stays is a hash, which keeps them out."""
    with STORE.writing() as db:
        ids = people.with_aliases(db, people.person_of(db, annotator_id))
        column, values = ("post_key", [post_key]) if post_key else ("annotator_id", ids)
        query = f"""SELECT count(*), max(created_at), max(json_extract(details, '$.after_erasure'))
                    FROM events WHERE {column} IN (SELECT value FROM json_each(?)) AND {column} != ''"""
        count, latest, outlived = db.execute(query, [json.dumps(values)]).fetchone()
        if count:
            subjects = values if post_key else map(_person_subject, values)
            # Another copy's clock, or an imported record's time, may run ahead, and so may an earlier erasure's.
            until = max(now(), latest, _just_after(outlived) if outlived else "")
            append_in(db, [Event(source="erasure", created_at=until, details={"subject": each}) for each in subjects])
    return count


def was_erased(db: Database, annotator_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM erasures WHERE subject = ?", [_person_subject(annotator_id)]).fetchone())


def _just_after(moment: str) -> str:
    return (datetime.fromisoformat(moment) + timedelta(microseconds=1)).isoformat(timespec="microseconds")


def _person_subject(annotator_id: str) -> str:
    return digest(["person", annotator_id])


def _apply_erasure(db: Database, erasure: Event) -> list[str]:
    subject, until = erasure.details["subject"], erasure.created_at
    db.execute(
        """INSERT INTO erasures VALUES (?, ?, 0)
           ON CONFLICT DO UPDATE SET until = max(until, excluded.until), scrubbed = 0""",
        [subject, until],
    )
    everyone = db.execute("SELECT DISTINCT annotator_id FROM events").fetchall()
    person = next((each for (each,) in everyone if _person_subject(each) == subject), None)
    db.execute("DELETE FROM leases WHERE annotator_id = ?", [person])
    query = "SELECT id, source, created_at, post_key, details FROM events WHERE post_key = ? OR annotator_id = ?"
    gone = [row for row in db.query(query, [subject, person]) if _is_erased(row, subject, until)]
    db.conn.executemany("DELETE FROM events WHERE id = :id", gone)
    db.conn.executemany("DELETE FROM unsent WHERE event_id = :id", gone)
    return [row["post_key"] for row in gone]


def _is_erased(row: dict[str, Any], subject: str, until: str) -> bool:
    """Say whether an erasure covers an event. It covers a later review on another copy, which holds the same text."""
    if json.loads(row["details"]).get("after_erasure", "") >= until:
        return False
    return row["created_at"] <= until or (row["post_key"] == subject and row["source"] != "flag")


def scrub() -> None:
    """Finish erasures by deleting unused pictures and compacting the database. It is safe to repeat after a crash."""
    with STORE.reading() as db:
        pending = db.execute("SELECT subject, until FROM erasures WHERE NOT scrubbed").fetchall()
    if not pending:
        return
    with STORE.writing() as db:
        pictures.keep_only(picture_names(db))
    STORE.compact()
    with STORE.writing() as db:
        db.conn.executemany("UPDATE erasures SET scrubbed = 1 WHERE subject = ? AND until = ?", pending)
