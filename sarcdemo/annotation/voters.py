"""Works out whose votes an imported file holds, so that two people never count as one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sarcdemo.core import digest
from sarcdemo.storage.annotations import identity
from sarcdemo.storage.annotations.events import Annotator
from sarcdemo.storage.annotations.identity import Ballot


class LocalVoter(NamedTuple):
    """A person whom only one file tells from others, such as Label Studio's user 1, or someone with no name."""

    tool: str
    key: str  # their number or name in the file
    name: str
    number: int = 1  # for votes with no name: the first on a post, the second, and so on


def of_tool(tool: str, name: str) -> Annotator:
    """Identify someone by a name that their tool gives nobody else, such as a worker's id or an email address."""
    return Annotator(f"imported-{digest([tool, name])[:20]}", name)


def identify(voter: LocalVoter, ballots: Sequence[Ballot]) -> str:
    """Return the id of the stored person whose votes these repeat, as a later export does, or else a new id."""
    prefix = f"imported-{digest(voter)[:12]}-"
    # The first release took a number for a name or an id, and all votes with no name for one person's.
    earlier = [Annotator.named(voter.key).id, voter.key] if voter.number == 1 else []
    stored = identity.ballots(prefix, earlier)
    if known := [person for person, theirs in stored.items() if _repeats(ballots, theirs)]:
        return known[0]
    # A later export starts with the same vote, so someone who was erased stays erased.
    person = prefix + digest(min(ballots, key=lambda ballot: ballot.time))[:12]
    return prefix + digest(ballots)[:12] if person in stored else person


def _repeats(ballots: Iterable[Ballot], stored: Iterable[Ballot]) -> bool:
    """Whether these votes repeat some of the stored ones, and contradict none of the same post, time and record."""
    given, kept = _labels(ballots), _labels(stored)
    pairs = [
        (labels, kept.get((post_key, time, record)) or kept.get((post_key, time, None)))
        for (post_key, time, record), labels in given.items()
    ]
    agreements = [bool(labels & theirs) for labels, theirs in pairs if theirs]
    return bool(agreements) and all(agreements)


def _labels(ballots: Iterable[Ballot]) -> dict[tuple[str, str, str | None], set[str]]:
    labels = defaultdict(set)
    for ballot in ballots:
        labels[ballot.post_key, ballot.time, ballot.record].add(ballot.label)
    return labels
