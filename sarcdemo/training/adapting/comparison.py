"""Compares a new model with the old one on held-out posts, and says what to do next."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel

MIN_OF_A_LABEL = 25  # with fewer, a bootstrap interval of macro F1 is far too narrow
ADVISED_REVIEWS = 300
PLENTY_OF_REVIEWS = 1_000
RESAMPLES = 10_000
REFITTING = 1.2  # widens the interval, since a bootstrap of the posts leaves out how much the fits vary


class Comparison(BaseModel):
    """Macro F1 is from 0 to 1, and the interval is of its change."""

    old: str  # the name of what the new model would replace
    reviews: int
    held_out: int
    rarer_label: int  # held-out posts that have it
    old_f1_macro: float
    new_f1_macro: float
    interval: tuple[float, float]

    @property
    def finding(self) -> Literal["better", "no clear difference", "worse"]:
        low, high = self.interval
        if self.rarer_label < MIN_OF_A_LABEL or low <= 0 <= high:
            return "no clear difference"
        return "better" if low > 0 else "worse"

    @property
    def is_better(self) -> bool:
        return self.finding == "better"

    def sentence(self, new: str) -> str:
        opening = f"{new} is {self.finding} than {self.old}"
        if self.finding == "no clear difference":
            opening = f"There is no clear difference between {new} and {self.old}"
        change, low, high = (f"{100 * each:+.1f}" for each in (self._change, *self.interval))
        return (
            f"{opening} on your {self.held_out:,} held-out posts: macro F1 is {100 * self.new_f1_macro:.1f} against "
            f"{100 * self.old_f1_macro:.1f}, a change of {change} points (95% interval {low} to {high})."
        )

    def advice(self) -> str:
        """Say what to do about a model that is not better."""
        if self.finding == "worse":
            return f"Keep {self.old}, and check the labels for mistakes before you learn again."
        if self.rarer_label < MIN_OF_A_LABEL:
            more = self._more_reviews(MIN_OF_A_LABEL / max(self.rarer_label, 1))
            return (
                f"With only {self.rarer_label} posts of one label, that interval is not to be trusted. "
                f"Keep {self.old}, review about {more:,} more, and learn again."
            )
        if self.reviews >= PLENTY_OF_REVIEWS and self._change < 0.01:
            return f"Keep {self.old}. A few more reviews are unlikely to change that."
        # The interval narrows with the root of the number of posts.
        growth = min(2, (1 - self.interval[0] / self._change) ** 2) if self._change > 0 else 2
        return f"Keep {self.old}, review about {self._more_reviews(growth):,} more, and learn again."

    @property
    def _change(self) -> float:
        return self.new_f1_macro - self.old_f1_macro

    def _more_reviews(self, growth: float) -> int:
        return 100 * max(1, math.ceil((max(growth * self.reviews, ADVISED_REVIEWS) - self.reviews) / 100))


def comparison_in(result: Mapping[str, Any]) -> Comparison | None:
    """Read the comparison in a job's result, if it has one."""
    return Comparison.model_validate(result["comparison"]) if "comparison" in result else None


def compare(
    old: str, truth: Sequence[bool], old_said: Sequence[bool], new_said: Sequence[bool], reviews: int
) -> Comparison:
    """Find the change in macro F1, with a paired bootstrap interval."""
    import numpy as np

    def f1_macro(counts: np.ndarray) -> np.ndarray:  # whose last two axes are the truth and the verdict
        right, wrong = counts.diagonal(axis1=-2, axis2=-1), counts[..., 0, 1] + counts[..., 1, 0]
        return (2 * right / np.maximum(2 * right + wrong[..., None], 1)).mean(-1)

    # Posts with the same truth and verdicts are interchangeable, so resampling draws counts and not posts.
    counts = np.bincount(np.array([truth, old_said, new_said]).T @ [4, 2, 1], minlength=8)
    drawn = np.random.default_rng(0).multinomial(len(truth), counts / len(truth), RESAMPLES)
    tables = np.vstack([counts, drawn]).reshape(-1, 2, 2, 2)
    before, after = f1_macro(tables.sum(3)), f1_macro(tables.sum(2))
    change = after[0] - before[0]
    low, high = change + REFITTING * (np.percentile((after - before)[1:], [2.5, 97.5]) - change)
    return Comparison(
        old=old,
        reviews=reviews,
        held_out=len(truth),
        rarer_label=min(sum(truth), len(truth) - sum(truth)),
        old_f1_macro=before[0],
        new_f1_macro=after[0],
        interval=(low, high),
    )
