"""Hands out posts for review. A lease reserves one of a post's reviews for the person who is reading it."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass

from sqlite_utils import Database

from sarcdemo.core import Picture
from sarcdemo.errors import InputError
from sarcdemo.storage.annotations import log, participants, people
from sarcdemo.storage.annotations.events import (
    FROM_VISITOR,
    LATEST_FIRST,
    Annotator,
    Event,
    EventSource,
    approval_id,
    turns_of,
)
from sarcdemo.storage.annotations.schema import STORE

LEASE_SECONDS = 600
# A key is a hash, so posts of one priority are shuffled, and a part of a file is a random sample of it.
IN_TURN = "priority DESC, post_key"

_UNSEEN = "NOT EXISTS (SELECT 1 FROM votes WHERE annotator_id = :person AND post = posts.id)"
_HAS_ROOM = f"""priority IS NOT NULL AND reviews < :wanted AND {_UNSEEN} AND :wanted > reviews + {participants.HOLDS} +
    (SELECT count(*) FROM leases WHERE post = posts.id AND annotator_id != :person AND expires > :now)"""
_HELD = "posts.id = (SELECT post FROM leases WHERE annotator_id = :person)"
_RESERVED = f"""{_HELD} AND priority IS NOT NULL AND {_UNSEEN}
    AND (SELECT expires FROM leases WHERE annotator_id = :person) > :now"""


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
    context: tuple[str, ...]

    def event(self, source: EventSource, by: Annotator, label: str) -> Event:
        """Make a person's review, skip or ruling of this post."""
        post = {"text": self.text, "picture": self.picture, "context": self.context}
        return Event.model_validate(
            post | {"source": source, "label": label, "annotator_id": by.id, "annotator": by.name}
        )


def study() -> Study:
    with STORE.reading() as db:
        return _study(db)


def _study(db: Database) -> Study:
    query = f"SELECT details FROM events INDEXED BY events_study WHERE source = 'study' ORDER BY {LATEST_FIRST} LIMIT 1"
    row = db.execute(query).fetchone()
    return Study(**json.loads(row[0])) if row else Study()


def wanted(db: Database) -> dict[str, int]:
    """Return the study's number of votes, as the parameter of a query."""
    return {"wanted": _study(db).votes_per_post}


def room(db: Database) -> dict[str, object]:
    """Return the parameters of a query that asks whether a post has room for a review."""
    return {"now": time.time(), "idle_since": participants.idle_since(), **wanted(db)}


def approve(post_key: str) -> None:
    """Let reviewers see a post that visitors flagged. An approval holds no text, so erasing them leaves none."""
    query = "SELECT id FROM events WHERE post_key = ? AND source = 'flag' AND origin = ?"
    with STORE.writing() as db:
        approvals = [approval_id(flag_id) for (flag_id,) in db.execute(query, [post_key, FROM_VISITOR])]
        log.append_in(db, [Event(id=each, source="approval", details={"post_key": post_key}) for each in approvals])


def add(events: Iterable[Event], images: Iterable[Picture]) -> int:
    """Enqueue posts, and return how many joined the queue. One that was ever erased stays out."""
    count = "SELECT count(*) FROM posts WHERE priority IS NOT NULL"
    with STORE.writing() as db:
        before = db.execute(count).fetchone()[0]
        erased = {subject for (subject,) in db.execute("SELECT subject FROM erasures")}
        log.append_in(db, (event for event in events if event.post_key not in erased), images)
        return db.execute(count).fetchone()[0] - before


def lease(person: str) -> Task | None:
    """Lease a post to a person: the one that they hold already, or else the highest priority that needs a review."""
    with STORE.writing() as db:
        for condition in (_RESERVED, f"{_HELD} AND {_HAS_ROOM}", f"{_HAS_ROOM} ORDER BY {IN_TURN}"):
            if post_key := _take(db, person, condition):
                return task_in(db, post_key)
        _release(db, person)
        return None


def answer(by: Annotator, post_key: str, source: EventSource, label: str) -> str | None:
    """Store a review or a skip, even on an expired lease. Returns its id, or None if the post is not theirs."""
    with STORE.writing() as db:
        condition = f"post_key = :key AND ({_HELD} AND {_UNSEEN} OR {_HAS_ROOM})"
        if not _take(db, by.id, condition, post_key) or not (task := task_in(db, post_key)):
            return None
        event = task.event(source, by, label)
        event.details.update(sampling_of(db, post_key))
        _release(db, by.id)
        log.append_in(db, [event])
        return event.id


def sampling_of(db: Database, post_key: str) -> dict[str, str]:
    """Make the details that mark a review of a flagged post, which still show if the flag is erased with its author."""
    flag = db.execute("SELECT 1 FROM events WHERE post_key = ? AND source = 'flag'", [post_key]).fetchone()
    return {"sampling": "flag"} if flag else {}


def last_answer(person: str) -> str:
    """Return the id of the review or skip that Undo would take back, or an empty string."""
    with STORE.reading() as db:
        event = _last_answer(db, person)
    return event.id if event else ""


def _last_answer(db: Database, person: str) -> Event | None:
    query = f"""SELECT * FROM events AS e WHERE annotator_id = ? AND source IN ('review', 'skip')
                AND NOT {people.UNDONE} ORDER BY {LATEST_FIRST} LIMIT 1"""
    answers = [Event.from_row(row) for each in people.with_aliases(db, person) for row in db.query(query, [each])]
    return max(answers, key=lambda event: (event.created_at, event.sequence, event.id), default=None)


def take_back(person: str, answer_id: str = "") -> None:
    """Undo their last review or skip and lease them its post, or else change nothing."""
    with STORE.writing() as db:
        if not (event := _last_answer(db, person)):
            raise InputError("There is nothing to undo.")
        if answer_id not in ("", event.id):
            raise InputError("Nothing more was undone: that answer was undone already, or is no longer your last.")
        log.append_in(db, [event.undoing()])
        if not _take(db, person, f"post_key = :key AND priority IS NOT NULL AND {_UNSEEN}", event.post_key):
            raise InputError("Your last answer stays: its post was settled, or is no longer yours to review.")


def progress(person: str) -> tuple[int, int]:
    """Count the posts that a person has reviewed, and those that are still open to them."""
    is_open = "priority IS NOT NULL AND reviews < :wanted"
    with STORE.reading() as db:
        return db.execute(
            f"""SELECT (SELECT count(*) FROM votes WHERE annotator_id = :person AND blind != ''),
                       (SELECT count(*) FROM posts WHERE {is_open} AND {_UNSEEN})""",
            _values(db, person),
        ).fetchone()


def task(post_key: str) -> Task | None:
    with STORE.reading() as db:
        return task_in(db, post_key)


def task_in(db: Database, post_key: str) -> Task | None:
    query = "SELECT text, picture, context FROM events WHERE post_key = ? AND post_key != '' LIMIT 1"
    row = db.execute(query, [post_key]).fetchone()
    return Task(post_key, row[0], row[1], turns_of(row[2])) if row else None


def _values(db: Database, person: str) -> dict[str, object]:
    return {"person": people.person_of(db, person), **room(db)}


def _release(db: Database, person: str) -> None:
    db.execute("DELETE FROM leases WHERE annotator_id = ?", [people.person_of(db, person)])


def _take(db: Database, person: str, condition: str, post_key: str = "") -> str | None:
    values = _values(db, person) | {"key": post_key}
    row = db.execute(f"SELECT id, post_key FROM posts WHERE {condition} LIMIT 1", values).fetchone()
    if not row:
        return None
    db.execute("REPLACE INTO leases VALUES (?, ?, ?)", [values["person"], row[0], time.time() + LEASE_SECONDS])
    return row[1]
