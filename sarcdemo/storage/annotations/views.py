"""Queries for the study lead's views. They read the derived tables, never the whole log."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from sarcdemo.core import NON_SARCASTIC, SARCASTIC
from sarcdemo.storage.annotations import queue
from sarcdemo.storage.annotations.derived import LABEL, STATE
from sarcdemo.storage.annotations.events import LATEST_FIRST, turns_of
from sarcdemo.storage.annotations.people import person_sql
from sarcdemo.storage.annotations.schema import STORE

PAGE_SIZE = 20


@dataclass(frozen=True)
class Filter:
    """The conditions of a search. A post matches if it meets all that are given."""

    words: str = ""  # in its text, earlier turns, notes or file's columns, in any case
    label: str = ""  # its consensus
    state: str = ""
    source: str = ""
    kind: str = ""
    annotator_id: str = ""
    with_picture: bool = False
    held: bool = False  # a visitor's, which waits for approval


def search(wanted: Filter, page: int = 0) -> tuple[int, list[dict[str, Any]]]:
    """Return how many posts match, and one page of them, the newest first."""
    words = {f"word{number}": word for number, word in enumerate(wanted.words.casefold().split()[:20])}
    values = asdict(wanted) | words | {"size": PAGE_SIZE, "skipped": page * PAGE_SIZE}
    conditions = {
        **{name: f"instr(folded, :{name})" for name in words},
        "label": f"{LABEL} = :label",
        "state": f"{STATE} = :state",
        **{name: f"instr(tags, ' ' || :{name} || ' ')" for name in ("source", "kind")},
        "annotator_id": "id IN (SELECT post FROM votes WHERE annotator_id = :annotator_id)",
        "with_picture": "picture != ''",
        "held": "held",
    }
    where = " AND ".join(["1", *(condition for name, condition in conditions.items() if values[name])])
    with STORE.reading() as db:
        values |= queue.wanted(db)
        total = db.execute(f"SELECT count(*) FROM posts WHERE {where}", values).fetchone()[0]
        query = f"""SELECT post_key, {LABEL} AS label, {STATE} AS state, held, picture,
                           (SELECT text FROM events WHERE post_key = posts.post_key LIMIT 1) AS text,
                           (SELECT context FROM events WHERE post_key = posts.post_key LIMIT 1) AS context
                    FROM posts
                    WHERE id IN (SELECT id FROM posts WHERE {where} ORDER BY since DESC LIMIT :size OFFSET :skipped)
                    ORDER BY since DESC"""
        found = db.query(query, values) if total else ()
        return total, [post | {"context": turns_of(post["context"])} for post in found]


def tallies() -> list[dict[str, Any]]:
    """Count the posts by their state and by how their votes fell."""
    query = f"""SELECT {STATE} AS state, sarcastic, non_sarcastic, unsure,
                       count(*) AS posts, sum(annotations) AS annotations
                FROM posts GROUP BY posts.state, sarcastic, non_sarcastic, unsure, voters"""
    with STORE.reading() as db:
        return list(db.query(query, queue.wanted(db)))


def incomplete_count() -> int:
    """Count the posts that have votes, but too few for a consensus."""
    return sum(row["posts"] for row in tallies() if row["state"] == "incomplete")


def held_count() -> int:
    """Count the visitors' posts that wait for the owner's approval."""
    with STORE.reading() as db:
        return db.execute("SELECT count(*) FROM posts WHERE held").fetchone()[0]


def queue_counts(votes_per_post: int) -> tuple[int, int]:
    """Count the posts in the queue, and those of them that have all their reviews."""
    with STORE.reading() as db:
        query = "SELECT count(*), count(*) FILTER (WHERE reviews >= ?) FROM posts WHERE priority IS NOT NULL"
        return db.execute(query, [votes_per_post]).fetchone()


def people() -> list[dict[str, Any]]:
    """List the annotators under their latest names, the busiest first, including those who undid all their work."""
    query = f"""
        WITH latest AS (
            SELECT {person_sql("annotator_id")} AS person, annotator, created_at, sequence, id FROM events
            WHERE seq IN (
                SELECT (SELECT seq FROM events WHERE annotator_id = known.annotator_id
                        AND source NOT IN ('undo', 'alias') ORDER BY {LATEST_FIRST} LIMIT 1)
                FROM (SELECT DISTINCT annotator_id FROM events WHERE annotator_id > '') AS known
                WHERE known.annotator_id NOT IN (SELECT id FROM participants WHERE NOT counted)
            )
        ), names AS (
            SELECT DISTINCT person, first_value(annotator) OVER (PARTITION BY person ORDER BY {LATEST_FIRST}) AS name
            FROM latest
        )
        SELECT person AS id, name, count(nullif(label, '')) AS posts, count(nullif(blind, '')) AS blind_reviews,
               coalesce(sum(agreeing), 0) AS agreeing, coalesce(sum(compared), 0) AS compared
        FROM names LEFT JOIN votes ON annotator_id = person GROUP BY person ORDER BY posts DESC, person"""
    with STORE.reading() as db:
        return list(db.query(query))


def blind_votes() -> defaultdict[str, Counter[str]]:
    """Count each post's blind reviews for either label, by its key."""
    query = "SELECT post_key, sarcastic, non_sarcastic FROM posts WHERE reviews"
    with STORE.reading() as db:
        counts = {key: Counter({SARCASTIC: yes, NON_SARCASTIC: no}) for key, yes, no in db.execute(query)}
    return defaultdict(Counter, counts)


def ids_of(id_or_name: str) -> list[str]:
    """Find the people who have this id, or who once gave this name."""
    person = person_sql("annotator_id")
    with STORE.reading() as db:
        for condition in (f":given IN (annotator_id, {person})", "annotator = :given"):
            query = f"SELECT DISTINCT {person} FROM events WHERE {condition} AND :given != '' ORDER BY 1"
            if found := [each for (each,) in db.execute(query, {"given": id_or_name})]:
                return found
    return []


def model_errors() -> list[tuple[str, str, int]]:
    query = f"""SELECT model, kind, count(*) FROM model_errors JOIN posts ON post = posts.id WHERE {LABEL} != ''
                GROUP BY model, kind ORDER BY model, kind"""
    with STORE.reading() as db:
        return db.execute(query, queue.wanted(db)).fetchall()
