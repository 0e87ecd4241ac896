"""Reads the annotations for export: every event, or one label for each post."""

import json
from collections.abc import Iterator
from typing import Any

from sarcdemo.storage.annotations import people, queue, views
from sarcdemo.storage.annotations.derived import LABEL
from sarcdemo.storage.annotations.events import IN_ORDER
from sarcdemo.storage.annotations.participants import COUNTS
from sarcdemo.storage.annotations.schema import STORE

_PERSON = people.person_sql("e.annotator_id")
_EVENTS = f"""
SELECT id, text, label, annotator, {_PERSON} AS annotator_id, source, created_at,
       source = 'review' AND NOT EXISTS (
           SELECT 1 FROM events AS seen INDEXED BY events_by_post
           WHERE seen.post_key = e.post_key AND seen.source IN ('flag', 'adjudication')
           AND {people.person_sql("seen.annotator_id")} = {_PERSON}
           AND (seen.created_at, seen.sequence, seen.id) < (e.created_at, e.sequence, e.id)
       ) AS blind,
       {people.UNDONE} AS undone,
       undoes, kind, note, wrote_it, flagged, origin, post_key, picture, predictions, context, columns
FROM events AS e
WHERE {COUNTS} AND (source IN ('flag', 'review', 'adjudication')
       OR source = 'undo' AND NOT EXISTS (SELECT 1 FROM events WHERE id = e.undoes AND source = 'skip'))
"""
_CONSENSUS = f"""
SELECT post_key AS id, (SELECT text FROM events WHERE post_key = posts.post_key LIMIT 1) AS text, posts.label, state,
       count(*) FILTER (WHERE votes.label = 'sarcastic') AS votes_sarcastic,
       count(*) FILTER (WHERE votes.label = 'non-sarcastic') AS votes_non_sarcastic,
       count(*) FILTER (WHERE votes.label = 'unsure') AS votes_unsure,
       reviews AS blind_reviews, picture,
       (SELECT context FROM events WHERE post_key = posts.post_key LIMIT 1) AS context
FROM posts CROSS JOIN votes ON post = posts.id WHERE {LABEL} IN ('sarcastic', 'non-sarcastic')
GROUP BY since, posts.id ORDER BY since, posts.id
"""


def event_rows(post_key: str | None = None) -> Iterator[dict[str, Any]]:
    """Yield the flags, reviews and rulings, and their undos, the oldest first. Lists and objects are JSON text."""
    where, values = ("AND post_key = ?", [post_key]) if post_key else ("", [])
    with STORE.reading() as db:
        for row in db.query(f"{_EVENTS} {where} ORDER BY {IN_ORDER}", values):
            for name in ("blind", "undone", "wrote_it"):
                row[name] = bool(row[name])
            yield row


def consensus_rows() -> Iterator[dict[str, Any]]:
    """Yield the posts that have a ruling, or enough votes. Ties, and posts that most found unsure, are left out."""
    with STORE.reading() as db:
        yield from db.query(_CONSENSUS, queue.wanted(db))


def file_rows(post_key: str | None = None) -> Iterator[tuple[str, bool, dict[str, str]]]:
    """Yield the rows of users' files that events hold, the oldest first: the post, whether it was queued, and cells."""
    where, values = ("AND post_key = ?", [post_key]) if post_key else ("", [])
    query = f"SELECT post_key, source = 'enqueue', columns FROM events WHERE columns != '' {where} ORDER BY {IN_ORDER}"
    with STORE.reading() as db:
        yield from ((key, bool(queued), json.loads(columns)) for key, queued, columns in db.execute(query, values))


def study_answers() -> Iterator[tuple[str, str, dict[str, str]]]:
    """Yield what a paid study recorded beside each review that counts: the event's id, its post, and the cells."""
    query = f"""SELECT id, post_key, json_extract(details, '$.answers') AS answers FROM events AS e
                WHERE source = 'review' AND answers IS NOT NULL AND {COUNTS} ORDER BY {IN_ORDER}"""
    with STORE.reading() as db:
        yield from ((event_id, key, json.loads(answers)) for event_id, key, answers in db.execute(query))


def left_out() -> str:
    """Explain how many posts have too few votes for a consensus. The text is empty if there are none."""
    if not (count := views.incomplete_count()):
        return ""
    return (
        f"Posts left out for having fewer than the study's {queue.study().votes_per_post} votes: {count:,}. "
        "If you label alone, run `sarcdemo annotations study --votes 1`."
    )
