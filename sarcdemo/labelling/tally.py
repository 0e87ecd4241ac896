"""Summarises a labelled table as it streams past: its counts, its histogram and a random sample."""

import heapq
import random
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, model_validator

from sarcdemo.core import MAX_TEXT_CHARACTERS, SARCASTIC, Post, digest
from sarcdemo.data.posts import Columns
from sarcdemo.labelling.formatting import counted
from sarcdemo.labelling.learnt import LEARNT, held_out_score

OTHER_LANGUAGE = "Left out of the share for its language."  # ends the row's note, which is how `share` knows it
BINS = 10
MAX_SAMPLE = 1_000
SAMPLE_SEED = 0  # fixed, so that a review fits the same file labelled again, by any detector


def signal_of(label: str | None, score: float | None, note: str = "") -> float:
    """Give the number that the corrected share is fitted on. Any is sound, unless it was fitted to the review."""
    if (held_out := held_out_score(note)) is not None:
        return held_out
    if score is not None:
        return score
    return float(label == SARCASTIC) if label else 0.5


class Drawn(BaseModel):
    row: int  # from 1, below the header
    text: str = ""  # not in a job's result, which would keep a copy of the posts in the home
    context: tuple[str, ...] = ()  # nor is this
    signal: float
    has_score: bool = False  # the signal is the detector's score
    label: str | None = None  # the detector's
    is_learnt: bool = False  # the signal comes from a model that was fitted to this post's review


def signals_of(reviewed: Sequence[Drawn]) -> list[float]:
    """List the signals of reviewed posts. If any cannot be trusted they are all the same, and so adjust nothing."""
    return [0.5] * len(reviewed) if any(drawn.is_learnt for drawn in reviewed) else [each.signal for each in reviewed]


class Summary(BaseModel):
    """The result of a `label` job."""

    format: Literal[1] = 1
    output: str
    rows: int  # but for the blank ones
    posts: int  # rows with text, but for those in another language
    other_language: int = 0
    statuses: dict[str, int]  # of the posts
    sarcastic: int
    histogram: list[int]  # of the scores, in equal bins from 0 to 1
    mean_signal: float
    sample: list[Drawn]  # in random order, so that its first rows are a random sample too
    notes: list[str] = []
    text_column: str | None = None
    context_column: str | None = None
    sample_key: str = ""  # a hash of the sample's rows and texts, which names its review
    answered_by: dict[str, int] = {}  # the verdicts that each part of a cascade gave
    threshold: float | None = None  # None for the detector's own

    @model_validator(mode="after")
    def _name_the_sample(self) -> "Summary":
        self.sample_key = self.sample_key or digest([[drawn.row, drawn.text] for drawn in self.sample])[:32]
        return self

    @property
    def answered(self) -> int:
        return self.statuses.get("ok", 0)

    @property
    def raw_share(self) -> float | None:
        return self.sarcastic / self.answered if self.answered else None

    def bins(self) -> list[tuple[str, int]]:
        width = 1 / len(self.histogram)
        return [(f"{at * width:.1f}-{(at + 1) * width:.1f}", count) for at, count in enumerate(self.histogram)]

    def raw_line(self) -> str:
        if self.raw_share is None:
            return "No row got a verdict, so there is no share to give."
        return (
            f"Raw share: {self.raw_share:.1%} ({self.sarcastic:,} of {counted(self.answered, 'verdict')}). "
            "That is what the detector said, and it can be far from the truth."
        )

    def method(self) -> list[str]:
        """Say how the verdicts were reached, where the detector's name does not."""
        parts = " and ".join(f"{count:,} from {name}" for name, count in self.answered_by.items())
        moved = [f"A score of {self.threshold:g} or more counts as sarcastic."] if self.threshold else []
        return [f"Verdicts: {parts}."] * bool(parts) + moved

    def gaps(self) -> list[str]:
        """Say why some rows have no verdict."""
        empty = self.rows - self.posts - self.other_language
        blank = [f"{counted(empty, 'row')} had no text (status unsupported)."]
        foreign = [f"Left out of the share: {counted(self.other_language, 'post')} in another language."]
        others = [f"{count:,} {status}" for status, count in self.statuses.items() if status != "ok"]
        unanswered = [f"{counted(self.posts - self.answered, 'post')} got no verdict: {', '.join(others)}."]
        return [*blank * bool(empty), *foreign * bool(self.other_language), *unanswered * bool(others), *self.notes]


class Tally:
    def __init__(self) -> None:
        self.rows = self._blank = self._other_language = 0
        self.statuses: Counter[str] = Counter()
        self._sarcastic = 0
        self._histogram = [0] * BINS
        self._signal = 0.0
        self._draw = random.Random(SAMPLE_SEED).random
        self._highest: list[tuple[float, int, Post, str | None, float | None, str]] = []
        self.drew_last = False  # the last post is in the sample, unless later ones push it out

    def add(self, post: Post, label: str | None, score: float | None, status: str | None, note: str = "") -> bool:
        """Count the next row of the table, and say whether it is one of the posts. A blank one has no status."""
        self.rows += 1
        rank = self._draw()
        if not post.text.strip():
            self._blank += not status
            return False
        if note.endswith(OTHER_LANGUAGE):
            self._other_language += 1
            return False
        self.statuses[status or ""] += 1
        self._sarcastic += label == SARCASTIC
        if score is not None:
            self._histogram[min(int(score * BINS), BINS - 1)] += 1
        self._signal += signal_of(label, score, note)
        keep = heapq.heappush if len(self._highest) < MAX_SAMPLE else heapq.heappushpop
        drawn = rank, self.rows, post, label, score, note
        self.drew_last = keep(self._highest, drawn) is not drawn
        return True

    def summary(self, output: str, notes: list[str], columns: Columns) -> Summary:
        posts = self.statuses.total()
        sample = [_drawn(*drawn[1:]) for drawn in sorted(self._highest, reverse=True)]
        return Summary(
            output=output,
            rows=self.rows - self._blank,
            posts=posts,
            other_language=self._other_language,
            statuses=dict(self.statuses),
            sarcastic=self._sarcastic,
            histogram=self._histogram,
            mean_signal=self._signal / max(posts, 1),
            sample=sample,
            notes=notes,
            text_column=columns.text,
            context_column=columns.context,
        )


def _drawn(row: int, post: Post, label: str | None, score: float | None, note: str) -> Drawn:
    is_learnt = LEARNT in note and held_out_score(note) is None
    return Drawn(
        row=row,
        text=post.text[:MAX_TEXT_CHARACTERS],
        context=post.context,
        signal=signal_of(label, score, note),
        has_score=score is not None and not is_learnt,
        label=label,
        is_learnt=is_learnt,
    )
