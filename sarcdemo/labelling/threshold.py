"""Moves the score from which a post counts as sarcastic, and shows what each choice does to a reviewed sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sarcdemo.core import SARCASTIC, UNSURE_MARGIN, Label, Prediction, label_of
from sarcdemo.errors import InputError
from sarcdemo.labelling.formatting import counted
from sarcdemo.labelling.share import Rate
from sarcdemo.labelling.tally import Summary

SCORE_DIGITS = 4
MIN_SARCASTIC = 10  # with fewer in the sample, the best F1 is mostly luck
HEADINGS = ("threshold", "file called sarcastic", "precision", "recall", "F1")


def no_scores(detector: str) -> InputError:
    return InputError(
        f"{detector} gives verdicts without scores, so a threshold cannot apply. "
        "Leave the threshold out, or choose a detector with scores, such as general."
    )


def decided_at(answer: Prediction, threshold: float) -> Prediction:
    """Decide a verdict again from its score as the file shows it. One without a score stays as it is."""
    if answer.label is None or answer.score is None:
        return answer
    score = round(answer.score, SCORE_DIGITS)
    unsure = round(abs(score - threshold), SCORE_DIGITS) < UNSURE_MARGIN
    return replace(answer, label=label_of(score >= threshold), unsure=unsure)


@dataclass(frozen=True)
class Choice:
    threshold: float
    raw_share: float  # of all the file's posts that have a score
    precision: Rate | None  # None where it calls no reviewed post sarcastic
    recall: Rate | None
    f1: float

    def cells(self) -> tuple[str, ...]:
        rates = (rate.words(digits=0) if rate else "none called" for rate in (self.precision, self.recall))
        return f"{self.threshold:g}", f"{self.raw_share:.1%}", *rates, f"{100 * self.f1:.0f}"


@dataclass(frozen=True)
class Choices:
    rows: list[Choice]
    best: float | None  # the threshold with the highest F1, if the sample can tell
    notes: list[str]


def choices(summary: Summary, answers: Sequence[Label | None]) -> Choices:
    """Measure the precision and recall of each threshold at the histogram's edges, on the reviewed posts."""
    reviewed = zip(summary.sample, answers, strict=False)
    judged = [(drawn.signal, answer == SARCASTIC) for drawn, answer in reviewed if answer and drawn.has_score]
    sarcastic = sum(truth for _, truth in judged)
    if not sarcastic:
        return Choices([], None, ["The review found no sarcastic post with a score, so it cannot compare thresholds."])
    rows, bins = [], summary.histogram
    for edge in range(1, len(bins)):
        called = [truth for score, truth in judged if score >= edge / len(bins)]
        rates = Rate.of(sum(called), len(called)), Rate.of(sum(called), sarcastic)
        f1 = 2 * sum(called) / (len(called) + sarcastic)
        rows.append(Choice(edge / len(bins), sum(bins[edge:]) / sum(bins), *rates, f1))
    best = max(rows, key=lambda row: (row.f1, -abs(row.threshold - 0.5))).threshold
    notes = [
        "Precision is how many of the posts called sarcastic are so, and recall is how many of the sarcastic posts are "
        f"found. They rest on {counted(len(judged), 'reviewed post')} with a score and a yes or no, {sarcastic:,} of "
        "them sarcastic. Brackets hold 95% intervals.",
        f"{best:g} has the highest F1. A threshold chosen on these posts will do a little worse on the rest."
        if sarcastic >= MIN_SARCASTIC
        else "That is too few sarcastic posts to name a best threshold. Review more.",
        "The corrected share and its interval rest on the scores, so no threshold changes them.",
    ]
    return Choices(rows, best if sarcastic >= MIN_SARCASTIC else None, notes)
