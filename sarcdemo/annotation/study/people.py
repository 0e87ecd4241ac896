"""Shows the lead how each participant worked, and sets people aside."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median
from typing import Any

from sarcdemo.annotation.study import planning
from sarcdemo.core import LABELS
from sarcdemo.errors import InputError
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import design as designs
from sarcdemo.storage.annotations import log, participants, views
from sarcdemo.storage.annotations.events import Event
from sarcdemo.storage.annotations.participants import Decision, Participant
from sarcdemo.storage.annotations.schema import STORE

ENOUGH_ANSWERS = 10  # before someone's speed, agreement or sameness is a concern
FAST_SHARE = 1 / 3  # of the median person's time for a post
LOW_AGREEMENT_GAP = 0.25  # below the median person's agreement


@dataclass
class Report:
    """How one participant worked."""

    person: Participant
    passed: list[Event]  # the checks, as are `failed`
    failed: list[Event]
    seconds_per_post: float | None  # the median, so a break does not raise it
    agreeing: int  # of the `compared` reviews by other people whose votes count
    compared: int
    concerns: list[str] = field(default_factory=list)

    @property
    def agreement(self) -> float | None:
        return self.agreeing / self.compared if self.compared else None

    @property
    def minutes(self) -> float:
        """The time from their consent to their last step."""
        worked = datetime.fromisoformat(self.person.active_at) - datetime.fromisoformat(self.person.started_at)
        return worked.total_seconds() / 60

    def record(self) -> dict[str, Any]:
        """Give the figures, under the pseudonym alone."""
        person = self.person
        return {
            "id": person.id,
            "status": person.status,
            "set_aside": person.decision == "set aside",
            "counted": person.counts,
            "posts": len(person.answers("review")),
            "posts_assigned": len(person.enrolment.order) - len(person.enrolment.checks),
            "checks_passed": len(self.passed),
            "checks_answered": len(self.passed) + len(self.failed),
            "minutes": round(self.minutes, 1),
            "seconds_per_post": self.seconds_per_post,
            "agreement": self.agreement,
            "compared": self.compared,
            "concerns": self.concerns,
        }


def reports() -> list[Report]:
    """Report on every participant: first those with the most concerns, then in the order in which they started."""
    everyone, votes = participants.everyone(), views.blind_votes()
    with STORE.reading() as db:
        gold = {key: designs.gold(db, key) for key in {key for each in everyone for key in each.enrolment.checks}}
    found = [_report(person, gold, votes) for person in everyone]
    usual_seconds = median([each.seconds_per_post for each in found if each.seconds_per_post is not None] or [0])
    usual_agreement = median([each.agreement for each in found if each.agreement is not None] or [0])
    for each in found:
        each.concerns = _concerns(each, usual_seconds, usual_agreement)
    return sorted(found, key=lambda each: -len(each.concerns))


def _report(person: Participant, gold: dict[str, Event | None], votes: dict[str, Counter[str]]) -> Report:
    checks = [(answer.label, post) for answer in person.answers("check") if (post := gold.get(answer.post_key))]
    reviews = person.answers("review")
    seconds = [float(each.details["answers"]["study_seconds"]) for each in (*reviews, *person.answers("check"))]
    decided = [(each.label, votes[each.post_key]) for each in reviews if each.label in LABELS]
    own = len(decided) * person.counts
    return Report(
        person,
        passed=[post for label, post in checks if label == post.label],
        failed=[post for label, post in checks if label != post.label],
        seconds_per_post=round(median(seconds), 1) if seconds else None,
        agreeing=sum(counts[label] for label, counts in decided) - own,
        compared=sum(counts[label] for _, counts in decided for label in LABELS) - own,
    )


def _concerns(report: Report, usual_seconds: float, usual_agreement: float) -> list[str]:
    labels = [each.label for source in ("review", "check") for each in report.person.answers(source)]
    has_enough = len(labels) >= ENOUGH_ANSWERS
    disagrees = report.compared >= ENOUGH_ANSWERS and (report.agreement or 0) < usual_agreement - LOW_AGREEMENT_GAP
    found = {
        "failed checks": len(report.failed) >= max(len(report.passed), 1),
        "very fast": has_enough and (report.seconds_per_post or 0) < FAST_SHARE * usual_seconds,
        "low agreement": disagrees,
        "always one answer": has_enough and len(set(labels)) == 1,
    }
    return [concern for concern, applies in found.items() if applies]


def find(given: str) -> Participant | None:
    """Find a participant by their pseudonym, or by their id on their platform."""
    if not (design := planning.find()):
        return None
    with STORE.reading() as db:
        return participants.load(db, given.strip()) or participants.load(db, planning.pseudonym(design, given))


def require(given: str) -> Participant:
    if not (person := find(given)):
        raise InputError(f"No participant has the pseudonym or id {given[:100]!r}. The pay sheet lists both.")
    return person


def decide(given: list[str], decision: Decision) -> list[str]:
    """Set people aside, restore them, or count their unfinished work. Returns a sentence about each."""
    planning.require()
    chosen = [require(each) for each in given]
    with backup.backed_up_write():
        log.append(
            Event(source="decision", annotator_id=person.id, annotator=person.id, details={"decision": decision})
            for person in chosen
            if person.decision != decision
        )
    return [_standing(require(person.id)) for person in chosen]


def _standing(person: Participant) -> str:
    if person.decision == "set aside":
        return f"{person.id} is set aside. Their votes no longer count, and their posts are back in the queue."
    return f"The votes of {person.id} {'count' if person.counts else 'will count once they finish'}."
