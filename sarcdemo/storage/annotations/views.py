"""What the study's lead looks at. The views read the derived tables, never the whole log."""

from dataclasses import dataclass
from typing import Any

from sarcdemo.storage.annotations.schema import STORE

PAGE_SIZE = 20


@dataclass(frozen=True)
class Filter:
    """A post matches if all that is given holds for it."""

    words: str = ""  # in its text or its notes, in any case
    label: str = ""  # its consensus
    state: str = ""
    source: str = ""
    kind: str = ""
    annotator_id: str = ""
    with_picture: bool = False


def search(wanted: Filter, page: int = 0) -> tuple[int, list[dict[str, Any]]]:
    """How many posts match, and one page of them, the newest first."""
    conditions = [
        *(("instr(folded, ?)", word) for word in wanted.words.casefold().split()[:20]),
        ("label = ?", wanted.label),
        ("state = ?", wanted.state),
        *(("instr(tags, ' ' || ? || ' ')", tag) for tag in (wanted.source, wanted.kind)),
        ("id IN (SELECT post FROM votes WHERE annotator_id = ?)", wanted.annotator_id),
        ("picture != '' AND ?", bool(wanted.with_picture)),
    ]
    where = " AND ".join(["1", *(condition for condition, value in conditions if value)])
    values = [value for _, value in conditions if value]
    with STORE.reading() as db:
        total = db.execute(f"SELECT count(*) FROM posts WHERE {where}", values).fetchone()[0]
        query = f"""SELECT post_key, label, state, picture,
                           (SELECT text FROM events WHERE post_key = posts.post_key LIMIT 1) AS text
                    FROM posts WHERE id IN (SELECT id FROM posts WHERE {where} ORDER BY id DESC LIMIT ? OFFSET ?)
                    ORDER BY id DESC"""
        return total, list(db.query(query, [*values, PAGE_SIZE, page * PAGE_SIZE])) if total else []


def tallies() -> list[dict[str, Any]]:
    """Posts, grouped by their state and by how their blind reviews fell."""
    with STORE.reading() as db:
        return list(
            db.query(
                """SELECT state, sarcastic, non_sarcastic, unsure, count(*) AS posts, sum(annotations) AS annotations
                   FROM posts GROUP BY state, sarcastic, non_sarcastic, unsure"""
            )
        )


def queue_counts(votes_per_post: int) -> tuple[int, int]:
    """The posts in the queue, and those of them that have all their reviews."""
    with STORE.reading() as db:
        query = "SELECT count(*), count(*) FILTER (WHERE reviews >= ?) FROM posts WHERE priority IS NOT NULL"
        return db.execute(query, [votes_per_post]).fetchone()


def people() -> list[dict[str, Any]]:
    """Each person under the last name that they gave, the busiest first."""
    with STORE.reading() as db:
        return list(
            db.query(
                """SELECT annotator_id AS id,
                          (SELECT annotator FROM events WHERE annotator_id = votes.annotator_id AND source != 'undo'
                           ORDER BY created_at DESC, seq DESC LIMIT 1) AS name,
                          sum(label != '') AS posts, sum(blind != '') AS blind_reviews,
                          sum(agreeing) AS agreeing, sum(compared) AS compared
                   FROM votes GROUP BY annotator_id ORDER BY posts DESC, annotator_id"""
            )
        )


def ids_of(id_or_name: str) -> list[str]:
    """From the log, which also knows the people who undid all that they did, and the names that they once gave."""
    with STORE.reading() as db:
        for column in ("annotator_id", "annotator"):
            query = f"SELECT DISTINCT annotator_id FROM events WHERE {column} = ? AND {column} != '' ORDER BY 1"
            if found := [person for (person,) in db.execute(query, [id_or_name])]:
                return found
    return []


def model_errors() -> list[tuple[str, str, int]]:
    with STORE.reading() as db:
        return db.execute("SELECT model, kind, count(*) FROM model_errors GROUP BY model, kind").fetchall()
