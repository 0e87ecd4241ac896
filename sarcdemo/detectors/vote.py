"""`vote/a+b+c`: the majority of several detectors."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sarcdemo.core import (
    NON_SARCASTIC,
    SARCASTIC,
    Detector,
    DetectorInfo,
    Estimate,
    Options,
    Post,
    Prediction,
    digest,
    label_of,
)
from sarcdemo.detectors.picture_words import reading_pictures
from sarcdemo.errors import InputError
from sarcdemo.settings import settings

PREFIX = "vote/"


class Vote(Detector):
    """Gives the label of most of its members, and no score: a share of voters is not a probability."""

    def __init__(self, name: str, members: Sequence[Detector]) -> None:
        self._members = members
        self.prompting = next((member.prompting for member in members if member.prompting), None)
        self.chunk_size = min(member.chunk_size for member in members)
        infos = [member.info for member in members]
        self.info = DetectorInfo(
            name,
            f"The majority of {', '.join(info.name for info in infos)}.",
            modes=next((info.modes for info in infos if info.modes), ()),
            sees_pictures=any(info.sees_pictures for info in infos),
            needs_picture=any(info.needs_picture for info in infos),
            remote=any(info.remote for info in infos),
            unavailable=next((info.unavailable for info in infos if info.unavailable), None),
            caveat=None if len(members) % 2 else "With an even number of voters, a tie leaves the post unanswered.",
            trained_on=tuple(dict.fromkeys(dataset for info in infos for dataset in info.trained_on)),
            reads_context=any(info.reads_context for info in infos),
            gives_scores=False,
        )

    @property
    def fingerprint(self) -> str:
        return digest({"vote": sorted(member.fingerprint for member in self._members), "version": 1})

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        return [self.combine(ballots) for ballots in zip(*(each.answer(posts) for each in self._members), strict=True)]

    def parts(self) -> Sequence[Detector]:
        return self._members

    def estimate(self, posts: Sequence[Post]) -> Estimate:
        return sum((member.estimate(posts) for member in self._members), Estimate())

    def combine(self, answers: Sequence[Prediction]) -> Prediction:
        """Count the votes. A member with no label abstains."""
        votes = Counter(ballot.label for ballot in answers)
        lead = votes[SARCASTIC] - votes[NON_SARCASTIC]
        named = [(member.info.name, ballot) for member, ballot in zip(self._members, answers, strict=True)]
        extras: dict[str, Any] = {"votes": {name: ballot.label or ballot.status for name, ballot in named}}
        ignoring = [name for name, ballot in named if ballot.context_ignored]
        if ignoring and self.info.reads_context:
            extras["context_ignored_by"] = ignoring
        evidence: dict[str, Any] = {
            "cut": any(ballot.cut for ballot in answers),
            "context_ignored": bool(ignoring),
            "extras": extras,
        }
        failed = [(name, ballot) for name, ballot in named if ballot.status == "error"]
        if failed and len(failed) >= abs(lead):  # an error is tried again, and could then change the result
            return Prediction("error", message=f"{failed[0][0]} failed: {failed[0][1].message}", **evidence)
        if lead:
            return Prediction("ok", label_of(lead > 0), **evidence)
        if not votes[SARCASTIC] and (refusal := next((ballot for ballot in answers if ballot.language), None)):
            return replace(refusal, **evidence)
        message = "The vote is tied." if votes[SARCASTIC] else "No voter gave a label."
        return Prediction("unparsed", message=message, **evidence)

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        """Count the posts seen by the member that saw the most."""
        counts = [member.count_seen(posts) for member in self._members]
        return None if None in counts else max(count or 0 for count in counts)


def build(name: str, options: Options, load: Callable[[str, Options], Detector]) -> Detector:
    aliases = settings().aliases
    names = [part.strip() for part in name.removeprefix(PREFIX).split("+")]
    meant = [aliases.get(each, each) for each in names]
    if len(names) < 2 or not all(names) or len(set(meant)) < len(meant):
        raise InputError(f"{name} does not name two or more different detectors. Write vote/general+headlines+fast.")
    if any(each.startswith(PREFIX) for each in meant):
        raise InputError(f"{name} has a vote among its voters. List all the voters in one vote.")
    if any(each.startswith("cascade/") for each in meant):
        raise InputError(f"{name} has a cascade among its voters. Name single detectors.")
    members = [load(each, options) for each in names]
    if any(member.info.sees_pictures for member in members):
        members = [reading_pictures(member) for member in members]
    return Vote(name, members)
