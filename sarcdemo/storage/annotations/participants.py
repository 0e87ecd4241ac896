"""Derives from their events who takes part in the paid study, whose votes count, and which posts are held for them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Final, Literal, NamedTuple, get_args

from sqlite_utils import Database

from sarcdemo.storage.annotations.events import IN_ORDER
from sarcdemo.storage.annotations.schema import STORE

PREFIX = "participant-"  # of every pseudonym
FINISH: Final = "finish"  # the last step
IDLE_MINUTES = 10  # after which someone's place and posts go to other people

# The lead's word on a person. After "restored" the usual rule holds again; "counted" includes unfinished work.
Decision = Literal["set aside", "restored", "counted"]
DECISIONS = get_args(Decision)

# Whether the event `e` may enter the results. Attention checks and practice have sources of their own.
COUNTS = "NOT EXISTS (SELECT 1 FROM participants WHERE participants.id = e.annotator_id AND NOT counted)"
# How many participants are working on a row of `posts`.
HOLDS = """(SELECT count(*) FROM assignments CROSS JOIN participants ON participants.id = participant
            WHERE assignments.post_key = posts.post_key AND working_at > :idle_since)"""


@dataclass(frozen=True)
class Enrolment:
    """What is recorded when someone consents. Posts are named by their keys."""

    platform: str
    platform_id: str  # personal: it is for the pay sheet alone
    submission: str  # the platform's id for this attempt
    consent: str  # the words that they agreed to
    seed: int
    practice: list[str]
    order: list[str]  # with the checks mixed in
    checks: list[str]


class Action(NamedTuple):
    """One of a participant's events, without its post."""

    source: str
    created_at: str
    post_key: str
    label: str
    details: dict[str, Any]


@dataclass(frozen=True)
class Participant:
    id: str
    enrolment: Enrolment
    started_at: str
    steps: dict[str, Action]  # those that they have done, by name
    decision: Decision

    @property
    def finish(self) -> Action | None:
        return self.steps.get(FINISH)

    @property
    def counts(self) -> bool:
        return self.decision == "counted" or (self.decision != "set aside" and bool(self.finish))

    @property
    def active_at(self) -> str:
        return max([self.started_at, *(step.created_at for step in self.steps.values())])

    @property
    def status(self) -> str:
        return "finished" if self.finish else "working" if self.active_at > idle_since() else "left"

    def answers(self, source: str) -> list[Action]:
        return [step for step in self.steps.values() if step.source == source]


def idle_since() -> str:
    """Return the time before which a participant's last step means that they have left."""
    return (datetime.now(UTC) - timedelta(minutes=IDLE_MINUTES)).isoformat(timespec="microseconds")


def load(db: Database, pseudonym: str) -> Participant | None:
    return _participant(pseudonym, _actions(db, pseudonym))


def everyone() -> list[Participant]:
    """List the participants in the order in which they started."""
    with STORE.reading() as db:
        found = [each for pseudonym in ids(db) if (each := load(db, pseudonym))]
    return sorted(found, key=lambda each: (each.started_at, each.id))


def ids(db: Database) -> list[str]:
    return [each for (each,) in db.execute("SELECT id FROM participants")]


def working(db: Database) -> int:
    return db.execute("SELECT count(*) FROM participants WHERE working_at > ?", [idle_since()]).fetchone()[0]


def counted(db: Database) -> int:
    return db.execute("SELECT count(*) FROM participants WHERE counted").fetchone()[0]


def uncounted_reviews() -> int:
    """Count the reviews of the people who are set aside, or have not finished."""
    query = """SELECT count(*) FROM participants CROSS JOIN events ON annotator_id = participants.id
               WHERE NOT counted AND source = 'review'"""
    with STORE.reading() as db:
        return db.execute(query).fetchone()[0]


def refresh(db: Database, annotator_ids: Iterable[str]) -> list[str]:
    """Rebuild the rows of those who are participants, and return the posts on which votes began or ceased to count."""
    posts = []
    for pseudonym in (each for each in annotator_ids if each.startswith(PREFIX)):
        actions = _actions(db, pseudonym)
        person = _participant(pseudonym, actions)
        before = db.execute("SELECT counted FROM participants WHERE id = ?", [pseudonym]).fetchone()
        db.execute("DELETE FROM participants WHERE id = ?", [pseudonym])
        db.execute("DELETE FROM assignments WHERE participant = ?", [pseudonym])
        # Imported votes have no enrolment, and count. Steps have none if another copy erased their author meanwhile.
        counts = person.counts if person else not any("step" in action.details for action in actions)
        holds = person and not person.finish and person.decision == "restored"
        if person or not counts:
            working_at = person.active_at if person and holds else ""
            db.execute("INSERT INTO participants VALUES (?, ?, ?)", [pseudonym, counts, working_at])
        if person and holds:
            held = set(person.enrolment.order) - set(person.enrolment.checks)
            db.conn.executemany("INSERT INTO assignments VALUES (?, ?)", [(key, pseudonym) for key in held])
        if counts != (before[0] if before else True):
            posts += [action.post_key for action in actions]
    return posts


def _actions(db: Database, pseudonym: str) -> list[Action]:
    query = f"SELECT {', '.join(Action._fields)} FROM events WHERE annotator_id = ? ORDER BY {IN_ORDER}"
    return [Action._make([*row, json.loads(details)]) for *row, details in db.execute(query, [pseudonym])]


def _participant(pseudonym: str, actions: list[Action]) -> Participant | None:
    """Build a participant from their events. The first enrolment, the first answer and the last decision hold."""
    if not (first := next((each for each in actions if each.source == "enrolment"), None)):
        return None
    steps: dict[str, Action] = {}
    decision: Decision = "restored"
    for action in actions:
        if action.source == "decision":
            decision = action.details["decision"]
        elif "step" in action.details:
            steps.setdefault(action.details["step"], action)
    return Participant(pseudonym, Enrolment(**first.details), first.created_at, steps, decision)
