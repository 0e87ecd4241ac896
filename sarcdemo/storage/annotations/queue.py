"""Handing out posts. A lease holds one of a post's places for the person who is reading it."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass

from sqlite_utils import Database

from sarcdemo.core import Picture
from sarcdemo.storage.annotations import log
from sarcdemo.storage.annotations.events import Annotator, Event, Source
from sarcdemo.storage.annotations.schema import STORE

LEASE_SECONDS = 600

_UNMET = "NOT EXISTS (SELECT 1 FROM votes WHERE annotator_id = :person AND post = posts.id)"
_HAS_ROOM = f"""priority IS NOT NULL AND reviews < :wanted AND {_UNMET} AND :wanted > reviews +
    (SELECT count(*) FROM leases WHERE post = posts.id AND annotator_id != :person AND expires > :now)"""
_HELD = "posts.id = (SELECT post FROM leases WHERE annotator_id = :person)"


@dataclass(frozen=True)
class Study:
    guidelines: str = (
        "Sarcastic: the writer means something other than what the words say, in order to mock or complain.\n"
        "Not sarcastic: the post is meant as written, even if it is rude, funny or exaggerated.\n"
        "Unsure: you cannot tell without more context."
    )
    votes_per_post: int = 3


@dataclass(frozen=True)
class Task:
    """All that a reviewer may see of a post."""

    post_key: str
    text: str
    picture: str


def study() -> Study:
    with STORE.reading() as db:
        return _study(db)


def _study(db: Database) -> Study:
    query = "SELECT details FROM events WHERE source = 'study' ORDER BY created_at DESC, seq DESC LIMIT 1"
    row = db.execute(query).fetchone()
    return Study(**json.loads(row[0])) if row else Study()


def add(events: Iterable[Event], images: Iterable[Picture]) -> int:
    """Returns how many posts joined the queue. One that was ever erased stays out."""
    count = "SELECT count(*) FROM posts WHERE priority IS NOT NULL"
    with STORE.writing() as db:
        before = db.execute(count).fetchone()[0]
        erased = {subject for (subject,) in db.execute("SELECT subject FROM erasures")}
        log.append_in(db, (event for event in events if event.post_key not in erased), images)
        return db.execute(count).fetchone()[0] - before


def lease(person: str) -> Task | None:
    """The post that they hold already, or else the most pressing one with a place free."""
    with STORE.writing() as db:
        for condition in (f"{_HELD} AND {_HAS_ROOM}", f"{_HAS_ROOM} ORDER BY priority DESC, id"):
            if post_key := _take(db, person, condition):
                return task_in(db, post_key)
        db.execute("DELETE FROM leases WHERE annotator_id = ?", [person])
        return None


def answer(by: Annotator, post_key: str, source: Source, label: str) -> str | None:
    """Returns the event's id, or None if the post is not theirs to review. A vote on a lapsed lease is kept."""
    with STORE.writing() as db:
        condition = f"post_key = :key AND ({_HELD} AND {_UNMET} OR {_HAS_ROOM})"
        if not _take(db, by.id, condition, post_key) or not (task := task_in(db, post_key)):
            return None
        person = {"annotator_id": by.id, "annotator": by.name}
        event = Event.model_validate(
            person | {"source": source, "label": label, "text": task.text, "picture": task.picture}
        )
        db.execute("DELETE FROM leases WHERE annotator_id = ?", [by.id])
        log.append_in(db, [event])
        return event.id


def take_back(person: str) -> Event | None:
    """Undo their last review or skip, and lease them its post before anybody else can take the place."""
    query = """SELECT * FROM events AS e WHERE annotator_id = ? AND source IN ('review', 'skip') AND NOT EXISTS
               (SELECT 1 FROM events WHERE undoes = e.id AND undoes != '' AND annotator_id = e.annotator_id)
               ORDER BY created_at DESC, seq DESC LIMIT 1"""
    with STORE.writing() as db:
        for event in map(Event.from_row, list(db.query(query, [person]))):
            log.append_in(db, [event.undoing()])
            _take(db, person, f"post_key = :key AND {_HAS_ROOM}", event.post_key)
            return event
        return None


def progress(person: str) -> tuple[int, int]:
    """How many posts they have reviewed, and how many more are open to them."""
    is_open = "priority IS NOT NULL AND reviews < :wanted"
    with STORE.reading() as db:
        return db.execute(
            f"""SELECT (SELECT count(*) FROM votes WHERE annotator_id = :person AND blind != ''),
                       (SELECT count(*) FROM posts WHERE {is_open} AND {_UNMET})""",
            _values(db, person),
        ).fetchone()


def task(post_key: str) -> Task | None:
    with STORE.reading() as db:
        return task_in(db, post_key)


def task_in(db: Database, post_key: str) -> Task | None:
    query = "SELECT post_key, text, picture FROM events WHERE post_key = ? AND post_key != '' LIMIT 1"
    row = db.execute(query, [post_key]).fetchone()
    return Task(*row) if row else None


def _values(db: Database, person: str) -> dict[str, object]:
    return {"person": person, "wanted": _study(db).votes_per_post, "now": time.time()}


def _take(db: Database, person: str, condition: str, post_key: str = "") -> str | None:
    values = _values(db, person) | {"key": post_key}
    row = db.execute(f"SELECT id, post_key FROM posts WHERE {condition} LIMIT 1", values).fetchone()
    if not row:
        return None
    db.execute("REPLACE INTO leases VALUES (?, ?, ?)", [person, row[0], time.time() + LEASE_SECONDS])
    return row[1]
