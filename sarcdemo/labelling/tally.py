"""Summarises a labelled table as it streams past: its counts, its histogram and a random sample."""

import heapq
import random
from collections import Counter
from typing import Literal

from pydantic import BaseModel, model_validator

from sarcdemo.core import MAX_TEXT_CHARACTERS, SARCASTIC, digest
from sarcdemo.labelling.formatting import counted

ADDED_COLUMNS = ("sarcasm_label", "sarcasm_score", "sarcasm_status")
BINS = 10
MAX_SAMPLE = 1_000
SAMPLE_SEED = 0  # fixed, so that a review fits the same file labelled again, by any detector


def signal_of(label: str | None, score: float | None) -> float:
    """Give the number that the corrected share is fitted on. Any is sound: the review decides its weight."""
    if score is not None:
        return score
    return float(label == SARCASTIC) if label else 0.5


class Drawn(BaseModel):
    row: int  # from 1, below the header
    text: str = ""  # not in a job's result, which would keep a copy of the posts in the home
    signal: float


class Summary(BaseModel):
    """The result of a `label` job."""

    format: Literal[1] = 1
    output: str
    rows: int
    posts: int  # rows with text
    statuses: dict[str, int]  # of the posts
    sarcastic: int
    histogram: list[int]  # of the scores, in equal bins from 0 to 1
    mean_signal: float
    sample: list[Drawn]  # in random order, so that its first rows are a random sample too
    notes: list[str] = []
    text_column: str | None = None
    sample_key: str = ""  # a hash of the sample's rows and texts, which names its review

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

    def gaps(self) -> list[str]:
        """Say why some rows have no verdict."""
        blank = [f"{counted(self.rows - self.posts, 'row')} had no text (status unsupported)."]
        others = [f"{count:,} {status}" for status, count in self.statuses.items() if status != "ok"]
        unanswered = [f"{counted(self.posts - self.answered, 'post')} got no verdict: {', '.join(others)}."]
        return [*blank * (self.rows > self.posts), *unanswered * bool(others), *self.notes]


class Tally:
    def __init__(self) -> None:
        self.rows = 0
        self.statuses: Counter[str] = Counter()
        self._sarcastic = 0
        self._histogram = [0] * BINS
        self._signal = 0.0
        self._draw = random.Random(SAMPLE_SEED).random
        self._highest: list[tuple[float, int, str, float]] = []

    def add(self, text: str, label: str | None, score: float | None, status: str) -> None:
        self.rows += 1
        rank = self._draw()
        if not text.strip():
            return
        self.statuses[status] += 1
        self._sarcastic += label == SARCASTIC
        if score is not None:
            self._histogram[min(int(score * BINS), BINS - 1)] += 1
        signal = signal_of(label, score)
        self._signal += signal
        keep = heapq.heappush if len(self._highest) < MAX_SAMPLE else heapq.heappushpop
        keep(self._highest, (rank, self.rows, text[:MAX_TEXT_CHARACTERS], signal))

    def summary(self, output: str, notes: list[str], text_column: str | None = None) -> Summary:
        posts = self.statuses.total()
        return Summary(
            output=output,
            rows=self.rows,
            posts=posts,
            statuses=dict(self.statuses),
            sarcastic=self._sarcastic,
            histogram=self._histogram,
            mean_signal=self._signal / max(posts, 1),
            sample=[Drawn(row=row, text=text, signal=signal) for _, row, text, signal in sorted(self._highest)[::-1]],
            notes=notes,
            text_column=text_column,
        )
