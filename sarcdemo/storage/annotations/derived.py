"""Derives a post's consensus, votes and priority from its events, so that the queue and the views stay quick."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlite_utils import Database

from sarcdemo.core import LABELS, NON_SARCASTIC, SARCASTIC, label_of
from sarcdemo.storage.annotations.events import (
    FROM_VISITOR,
    GOLD_SOURCES,
    IN_ORDER,
    LABELLING_SOURCES,
    UNSURE,
    WRONG_GOLD,
    approval_id,
    turns_of,
)
from sarcdemo.storage.annotations.participants import COUNTS
from sarcdemo.storage.annotations.people import person_sql

STATES = ("agreed", "disputed", "settled", "incomplete", "unlabelled")

# A post's stored label and state hold once it has the study's number of votes, :wanted, which can change at any time.
_TOO_FEW = "(state IN ('agreed', 'disputed') AND voters < :wanted)"
STATE = f"CASE WHEN {_TOO_FEW} THEN 'incomplete' ELSE state END"
LABEL = f"CASE WHEN {_TOO_FEW} THEN '' ELSE posts.label END"


class _EventRow(NamedTuple):
    person: str
    id: str
    created_at: str
    sequence: int
    source: str
    origin: str
    label: str
    kind: str
    undoes: str
    said: str
    note: str
    columns: str


@dataclass
class _Votes:
    """The votes that count on one post, by person."""

    labels: dict[str, str] = field(default_factory=dict)  # their latest flag or review
    blind: dict[str, str] = field(default_factory=dict)
    seen_by: set[str] = field(default_factory=set)  # who must not be given the post
    ruling: str = ""


def refresh(db: Database, post_key: str) -> None:
    """Rebuild one post's rows in the derived tables."""
    columns = ", ".join([person_sql("annotator_id"), *_EventRow._fields[1:]])
    query = f"""SELECT {columns} FROM events AS e
                WHERE post_key = ? AND source NOT IN {GOLD_SOURCES} AND {COUNTS} ORDER BY {IN_ORDER}"""
    rows = [_EventRow(*row) for row in db.execute(query, [post_key])]
    known = db.execute("SELECT id FROM posts WHERE post_key = ?", [post_key]).fetchone()
    if known:
        db.execute("DELETE FROM votes WHERE post = ?", known)
        db.execute("DELETE FROM model_errors WHERE post = ?", known)
    if not rows:
        db.execute("DELETE FROM leases WHERE post IN (SELECT id FROM posts WHERE post_key = ?)", [post_key])
        db.execute("DELETE FROM posts WHERE post_key = ?", [post_key])
        return

    undone = {(row.undoes, row.person) for row in rows if row.undoes}
    active = [row for row in rows if row.source != "undo" and (row.id, row.person) not in undone]
    annotations = [row for row in active if row.source in LABELLING_SOURCES]
    votes = _count(rows, {row.id for row in active})
    label, state = _consensus(votes)
    said = {model: latest for row in active if row.said for model, latest in json.loads(row.said).items()}
    blind = Counter(votes.blind.values())
    offered = [row for row in active if row.source in ("flag", "enqueue") and state != "settled"]
    held = bool(offered) and all(map(_is_visitor_flag, offered)) and not _is_approved(db, rows)
    first = rows[0]
    text, picture, context = db.execute("SELECT text, picture, context FROM events WHERE id = ?", [first.id]).fetchone()
    cells = dict.fromkeys(cell for row in rows if row.columns for cell in json.loads(row.columns).values())
    values = {
        "id": known[0] if known else None,
        "post_key": post_key,
        "priority": _priority(said) if offered and not held else None,
        "held": held,
        "since": f"{first.created_at} {first.sequence:019} {first.id[:8]}",
        "voters": len(votes.labels),
        "label": label,
        "state": state,
        "annotations": len(annotations),
        "sarcastic": blind[SARCASTIC],
        "non_sarcastic": blind[NON_SARCASTIC],
        "unsure": blind[UNSURE],
        "reviews": len(votes.blind),
        "tags": f" {' '.join(sorted({tag for row in annotations for tag in (row.source, row.kind)}))} ",
        "picture": picture,
        "folded": "\n".join(
            [text, *turns_of(context), *(row.note for row in annotations if row.note), *cells]
        ).casefold(),
    }
    post = db.execute(f"REPLACE INTO posts ({', '.join(values)}) VALUES (:{', :'.join(values)})", values).lastrowid

    decided = blind[SARCASTIC] + blind[NON_SARCASTIC]
    for person in votes.seen_by:
        own = votes.blind.get(person, "")
        pairs = (blind[own] - 1, decided - 1) if own in LABELS else (0, 0)
        db.execute(
            "INSERT INTO votes VALUES (?, ?, ?, ?, ?, ?)", [person, post, votes.labels.get(person, ""), own, *pairs]
        )
    if label in LABELS:
        kinds = [row.kind for row in annotations if row.label == label and row.kind not in ("", WRONG_GOLD)]
        kind = Counter(kinds).most_common(1)[0][0] if kinds else ""
        wrong = [(model, kind, post) for model, verdict in said.items() if verdict[0] != label]
        db.conn.executemany("INSERT INTO model_errors VALUES (?, ?, ?)", wrong)


def _is_visitor_flag(row: _EventRow) -> bool:
    return row.source == "flag" and row.origin == FROM_VISITOR


def _is_approved(db: Database, rows: Iterable[_EventRow]) -> bool:
    """Say whether the owner approved a visitor's flag. Undone flags count, since editing a flag replaces it."""
    approvals = (approval_id(row.id) for row in rows if _is_visitor_flag(row))
    return any(db.execute("SELECT 1 FROM events WHERE id = ?", [each]).fetchone() for each in approvals)


def _count(rows: Iterable[_EventRow], active: set[str]) -> _Votes:
    votes, saw_verdicts = _Votes(), set()
    for row in rows:
        person = row.person
        if row.source in ("flag", "adjudication"):  # an undo does not make them forget what they saw
            saw_verdicts.add(person)
            votes.seen_by.add(person)
        if row.id not in active or row.source == "enqueue":
            continue
        votes.seen_by.add(person)
        if row.source == "adjudication":
            votes.ruling = row.label
        elif row.source != "skip":
            votes.labels[person] = row.label
            if person not in saw_verdicts:
                votes.blind[person] = row.label
    return votes


def _consensus(votes: _Votes) -> tuple[str, str]:
    """Decide the label and the state, given enough votes. A ruling wins, then the majority; a tie is unsure."""
    if votes.ruling:
        return votes.ruling, "settled"
    if not votes.labels:
        return "", "unlabelled"
    counts = Counter(votes.labels.values())
    yes, no = counts[SARCASTIC], counts[NON_SARCASTIC]
    if yes == no or counts[UNSURE] > max(yes, no):
        return UNSURE, "disputed"
    return label_of(yes > no), "disputed" if yes and no else "agreed"


def _priority(said: dict[str, Any]) -> float:
    """Rank a post for review: first those on which models split most evenly, then those with scores near 0.5."""
    if not said:
        return 0.0
    share = sum(label == SARCASTIC for label, _, _ in said.values()) / len(said)
    doubts = [1.0 if unsure else 0.0 if score is None else 1 - abs(2 * score - 1) for _, score, unsure in said.values()]
    return (2 + 4 * min(share, 1 - share) if 0 < share < 1 else 0) + sum(doubts) / len(doubts)
