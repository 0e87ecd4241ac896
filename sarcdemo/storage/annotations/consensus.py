"""Reading the annotations out: every event, or one label a post."""

from collections.abc import Iterator
from typing import Any

from sarcdemo.core import Example, Post
from sarcdemo.storage import backup, pictures
from sarcdemo.storage.annotations.schema import STORE

_EVENTS = """
SELECT id, text, label, annotator, annotator_id, source, created_at,
       source = 'review' AND NOT EXISTS (
           SELECT 1 FROM events AS seen INDEXED BY events_by_post
           WHERE seen.post_key = e.post_key AND seen.annotator_id = e.annotator_id
           AND seen.source IN ('flag', 'adjudication') AND (seen.created_at, seen.seq) < (e.created_at, e.seq)
       ) AS blind,
       EXISTS (
           SELECT 1 FROM events AS later INDEXED BY events_undone
           WHERE later.undoes = e.id AND later.undoes != '' AND later.annotator_id = e.annotator_id
       ) AS undone,
       undoes, kind, note, wrote_it, flagged, origin, post_key, picture, predictions
FROM events AS e
WHERE (source IN ('flag', 'review', 'adjudication')
       OR source = 'undo' AND NOT EXISTS (SELECT 1 FROM events WHERE id = e.undoes AND source = 'skip'))
"""
_CONSENSUS = """
SELECT post_key AS id, (SELECT text FROM events WHERE post_key = posts.post_key LIMIT 1) AS text, posts.label, state,
       count(*) FILTER (WHERE votes.label = 'sarcastic') AS votes_sarcastic,
       count(*) FILTER (WHERE votes.label = 'non-sarcastic') AS votes_non_sarcastic,
       count(*) FILTER (WHERE votes.label = 'unsure') AS votes_unsure,
       reviews AS blind_reviews, picture
FROM posts CROSS JOIN votes ON post = posts.id WHERE posts.label IN ('sarcastic', 'non-sarcastic') GROUP BY posts.id
"""


def event_rows(post_key: str | None = None) -> Iterator[dict[str, Any]]:
    """Flags, reviews, rulings and the undoing of them, in the order stored. `predictions` is JSON text."""
    where, values = ("AND post_key = ?", [post_key]) if post_key else ("", [])
    with STORE.reading() as db:
        for row in db.query(f"{_EVENTS} {where} ORDER BY seq", values):
            for name in ("blind", "undone", "wrote_it"):
                row[name] = bool(row[name])
            yield row


def consensus_rows() -> Iterator[dict[str, Any]]:
    """The posts that people decided on. Ties, and posts that most found unsure, are left out."""
    with STORE.reading() as db:
        yield from db.query(_CONSENSUS)


def examples() -> list[Example]:
    """In an order that every copy of the annotations shares."""
    backup.restore()
    return [
        Example(Post(row["text"], pictures.load(row["picture"]) if row["picture"] else None), row["label"])
        for row in sorted(consensus_rows(), key=lambda row: row["id"])
    ]
