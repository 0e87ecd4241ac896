"""The paid study's design, its gold posts, and the posts that it can still hand out."""

import json
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlite_utils import Database

from sarcdemo.storage.annotations import participants, queue
from sarcdemo.storage.annotations.events import LATEST_FIRST, Event

Role = Literal["checks", "practice"]  # of a gold post, which is one with a known answer

# Leases are not subtracted: the lead takes one by opening the tab, and a post left short costs another paid person.
_NEED = f":wanted - reviews - {participants.HOLDS}"
_IN_POOL = "priority IS NOT NULL AND post_key NOT IN (SELECT value FROM json_each(:gold))"


@dataclass(frozen=True)
class Design:
    key: str  # in the link, so that only people who were sent it can take part
    salt: str  # of the pseudonyms; it is never shown or exported
    completion_code: str
    consent: str = ""
    title: str = "Labelling short posts"
    posts_per_person: int = 20
    checks_per_person: int = 3
    places: int = 0  # 0 for as many as the queue needs
    questions: tuple[str, ...] = ()
    return_url: str = ""
    seed: int = 0
    is_open: bool = True
    checks: tuple[str, ...] = ()  # the keys of gold posts, as is `practice`
    practice: tuple[str, ...] = ()


class Need(NamedTuple):
    post_key: str
    reviews: int  # that it lacks, beyond those under way


def current(db: Database) -> Design | None:
    query = f"""SELECT details FROM events INDEXED BY events_design WHERE source = 'design'
                ORDER BY {LATEST_FIRST} LIMIT 1"""
    if not (row := db.execute(query).fetchone()):
        return None
    values: dict[str, Any] = {
        name: tuple(each) if isinstance(each, list) else each for name, each in json.loads(row[0]).items()
    }
    return Design(**values)


def gold(db: Database, post_key: str) -> Event | None:
    """Get a gold post with its latest answer, unless it was erased."""
    query = f"SELECT * FROM events WHERE post_key = ? AND source = 'gold' ORDER BY {LATEST_FIRST} LIMIT 1"
    return next(map(Event.from_row, db.query(query, [post_key])), None)


def gold_posts(db: Database, design: Design, role: Role) -> list[Event]:
    return [post for key in getattr(design, role) if (post := gold(db, key))]


def is_offered(db: Database, post_key: str) -> bool:
    """Say whether reviewers may still see a post. One whose flag was undone may be private."""
    query = "SELECT 1 FROM posts WHERE post_key = ? AND (priority IS NOT NULL OR state = 'settled')"
    return bool(db.execute(query, [post_key]).fetchone())


def open_posts(db: Database, design: Design, limit: int) -> list[Need]:
    """List the first posts that need a review."""
    query = f"""SELECT post_key, {_NEED} AS need FROM posts WHERE {_IN_POOL} AND reviews < :wanted AND need > 0
                ORDER BY {queue.IN_TURN} LIMIT :limit"""
    return list(map(Need._make, db.execute(query, _values(db, design) | {"limit": limit})))


def covered_posts(db: Database, design: Design, limit: int) -> list[str]:
    """List posts that need no further review, starting with those that have the fewest to spare."""
    query = f"""SELECT post_key, {_NEED} AS need FROM posts WHERE {_IN_POOL} AND need <= 0
                ORDER BY need DESC, post_key LIMIT :limit"""
    return [key for key, _ in db.execute(query, _values(db, design) | {"limit": limit})]


def missing_reviews(db: Database, design: Design) -> tuple[int, int, int]:
    """Count the study's posts, the reviews that they lack in all, and the most that one of them lacks."""
    query = f"""SELECT count(*), coalesce(sum(lack), 0), coalesce(max(lack), 0)
                FROM (SELECT max(:wanted - reviews, 0) AS lack FROM posts WHERE {_IN_POOL})"""
    return db.execute(query, _values(db, design)).fetchone()


def _values(db: Database, design: Design) -> dict[str, Any]:
    return {"gold": json.dumps([*design.checks, *design.practice]), **queue.room(db)}
