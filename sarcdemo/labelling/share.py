"""The share of a file that is sarcastic, from a detector's scores on every row and a person's labels on a few.

The estimate is prediction-powered inference with a fitted weight, which is the regression estimator of survey
sampling: the sample's share, moved by how far the sample's scores are from the whole file's. It does not assume that
the detector is good or calibrated. The usual normal interval around it is too narrow when sarcasm is rare, so this one
is Wilson's, at the size of a plain sample that would be as precise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist, fmean

from sarcdemo.errors import InputError
from sarcdemo.labelling.formatting import counted

MIN_REVIEWED = 30
UNSEEN_MISTAKES = 2  # a detector that is right on the whole sample still makes mistakes outside it
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    estimate: float
    low: float  # these two bound the 95% interval
    high: float

    @staticmethod
    def of(count: int, total: int) -> "Rate | None":
        """Give a plain proportion with Wilson's interval, or None if there is nothing to count."""
        return Rate(count / total, *_wilson(count / total, total)) if total else None

    def words(self, digits: int = 1) -> str:
        return f"{self.estimate:.{digits}%} ({100 * self.low:.{digits}f} to {100 * self.high:.{digits}f})"


@dataclass(frozen=True)
class Share(Rate):
    reviewed: int
    undecided: int

    def line(self) -> str:
        line = (
            f"Corrected share: {self.estimate:.1%} (95% interval {self.low:.1%} to {self.high:.1%}), "
            f"from a blind review of {counted(self.reviewed, 'post')}."
        )
        return line + f" The interval allows for the {self.undecided:,} undecided going either way." * bool(
            self.undecided
        )


def corrected_share(answers: Sequence[bool | None], signals: Sequence[float], mean_signal: float, posts: int) -> Share:
    """Estimate the sarcastic share of `posts` rows from a random sample. An answer of None is an undecided post."""
    decided = [(answer, signal) for answer, signal in zip(answers, signals, strict=True) if answer is not None]
    if len(answers) < min(MIN_REVIEWED, posts) or not decided:
        raise InputError(
            f"Only {len(decided)} of the sample's posts have a label. Label at least {min(MIN_REVIEWED, posts)}."
        )
    # The posts that are hard to call may well be the sarcastic ones, so leaving them out could bias the interval.
    _, low, _ = _fit([answer is True for answer in answers], signals, mean_signal, posts)
    _, _, high = _fit([answer is not False for answer in answers], signals, mean_signal, posts)
    estimate, _, _ = _fit([answer for answer, _ in decided], [signal for _, signal in decided], mean_signal, posts)
    return Share(estimate, min(low, estimate), max(high, estimate), len(answers), len(answers) - len(decided))


def _fit(truths: Sequence[bool], signals: Sequence[float], mean_signal: float, posts: int) -> list[float]:
    """Return the estimate and its two bounds."""
    count, share, centre = len(truths), fmean(truths), fmean(signals)
    spread = sum((signal - centre) ** 2 for signal in signals)
    together = sum((signal - centre) * (truth - share) for signal, truth in zip(signals, truths, strict=True))
    estimate, effective = share, float(count)
    if count >= MIN_REVIEWED and 0 < share < 1 and spread > 1e-9:
        total = count * share * (1 - share)
        explained = min(together**2 / spread / total, 1)
        unexplained = 1 - explained + UNSEEN_MISTAKES * explained / total
        extrapolation = 1 + count * (mean_signal - centre) ** 2 / spread
        estimate = min(max(share + together / spread * (mean_signal - centre), 0), 1)
        effective = (count - 2) / unexplained / extrapolation
    # The reviewed rows are known, so a small file that is reviewed whole has its exact share.
    least, most = sum(truths) / posts, (sum(truths) + posts - count) / posts
    return [min(max(value, least), most) for value in (estimate, *_wilson(estimate, effective))]


def _wilson(share: float, size: float) -> tuple[float, float]:
    weight = _Z**2 / size
    middle = (share + weight / 2) / (1 + weight)
    margin = sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return max(middle - margin, 0.0), min(middle + margin, 1.0)
