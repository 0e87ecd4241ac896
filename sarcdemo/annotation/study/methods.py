"""Writes the paragraph that describes the study in a paper."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from sarcdemo.annotation import agreement
from sarcdemo.annotation.study.people import Report
from sarcdemo.annotation.study.planning import counted
from sarcdemo.annotation.study.questions import QUESTIONS
from sarcdemo.core import LABELS, SARCASTIC
from sarcdemo.storage.annotations import consensus, queue


def paragraph(reports: Sequence[Report]) -> str:
    """Describe what the participants really got and did, whatever the settings are now. Empty if no votes count."""
    kept = [each for each in reports if each.person.counts]
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for review in (review for each in kept for review in each.person.answers("review")):
        votes[review.post_key][review.label] += 1
    if not votes:
        return ""
    return " ".join([_recruitment(reports), *_task(kept), *_exclusions(reports, kept), *_results(kept, votes)])


def _recruitment(reports: Sequence[Report]) -> str:
    platforms = sorted({each.person.enrolment.platform or "a direct link" for each in reports})
    minutes = [each.minutes for each in reports if each.person.finish]
    time = f", in a median of {median(minutes):.1f} minutes" if minutes else ""
    return (
        f"We recruited {counted(len(reports), 'participant')} through {_listed(platforms)}. "
        f"All gave their consent, and {len(minutes):,} finished{time}."
    )


def _task(kept: Sequence[Report]) -> Iterator[str]:
    people = [each.person for each in kept]
    practice, posts, checks = ([len(each.answers(name)) for each in people] for name in ("practice", "review", "check"))
    practised = f" and answering {_span(practice, 'practice post')} with feedback" if any(practice) else ""
    seeds = _listed(map(str, sorted({each.enrolment.seed for each in people})))
    yield (
        f"After reading the guidelines{practised}, each labelled {_span(posts, 'post')} as sarcastic, not sarcastic or "
        f"unsure, in an order shuffled for each person (seed {seeds}). They were shown no model's prediction and "
        "nobody else's answer."
    )
    given = {name for each in people for review in each.answers("review") for name in review.details["answers"]}
    if asked := [words for name, words in QUESTIONS.items() if f"study_{name}" in given]:
        yield f"We also asked for {_listed(asked)}."
    if any(checks):
        yield f"We mixed in {_span(checks, 'unmarked attention check')} per person, and left these out of the results."


def _exclusions(reports: Sequence[Report], kept: Sequence[Report]) -> Iterator[str]:
    aside = [each for each in reports if each.person.decision == "set aside"]
    if aside:
        yield f"We excluded {counted(len(aside), 'participant')} after inspecting their work{_checks(aside)}."
    if unfinished := len(reports) - len(kept) - len(aside):
        yield f"We did not use the answers of {counted(unfinished, 'participant')} who had not finished."


def _results(kept: Sequence[Report], votes: dict[str, Counter[str]]) -> Iterator[str]:
    totals = [each.total() for each in votes.values()]
    yield (
        f"The data are {counted(sum(totals), 'label')} on {counted(len(votes), 'post')} (median {median(totals):g} "
        f"per post) from {counted(len(kept), 'participant')}{_checks(kept)}."
    )
    patterns = list(Counter(tuple(each[label] for label in LABELS) for each in votes.values()).items())
    if (alpha := agreement.alpha(patterns)) is not None:
        bounds = agreement.alpha_interval(patterns)
        interval = f" (95% bootstrap interval over posts: {bounds[0]:.2f} to {bounds[1]:.2f})" if bounds else ""
        yield f"Krippendorff's nominal alpha, with unsure treated as missing, was {alpha:.2f}{interval}."
    decided = [row for row in consensus.consensus_rows() if row["id"] in votes]
    yield (
        f"A majority of at least {counted(queue.study().votes_per_post, 'vote')}, with ties left out, gave a label to "
        f"{counted(len(decided), 'post')} ({sum(row['label'] == SARCASTIC for row in decided):,} sarcastic)."
    )
    if settled := sum(row["state"] == "settled" for row in decided):
        yield f"For {settled:,} of those, our own ruling took the place of the vote."
    voters = {row["id"]: row["votes_sarcastic"] + row["votes_non_sarcastic"] + row["votes_unsure"] for row in decided}
    if others := sum(count > votes[key].total() for key, count in voters.items()):
        yield f"For {others:,} of those, the vote includes annotators from outside the study."


def _checks(reports: Sequence[Report]) -> str:
    passed, failed = sum(len(each.passed) for each in reports), sum(len(each.failed) for each in reports)
    return f"; they passed {passed:,} of {counted(passed + failed, 'check')}" if passed + failed else ""


def _span(numbers: Sequence[int], noun: str) -> str:
    least, most = min(numbers), max(numbers)
    return counted(most, noun) if least == most else f"{least:,} to {most:,} {noun}s"


def _listed(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last
