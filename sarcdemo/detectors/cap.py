"""Keeps a run within the calls and dollars that the user allowed."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from sarcdemo.core import Detector, Post, Prediction
from sarcdemo.detectors.prompted import cost
from sarcdemo.errors import InputError, SarcdemoError

PRICED_POSTS = 32  # that the first guess at a call's price is made from
ROUND_GROWTH = 16  # under a cap in dollars, a round is at most this many times the calls whose price is known

Groups = Generator[list[tuple[int, Prediction]], None, None]


class CapReached(SarcdemoError):
    """The next call would pass the cap. What was answered is stored."""


@dataclass
class Cap:
    """The most that a run may spend on APIs. Give the same one to every call of the run: it keeps the count."""

    calls: int | None = None
    dollars: float | None = None
    spent_calls: int = 0
    spent_dollars: float = 0.0
    _dearest: dict[str, float] = field(default_factory=dict, init=False)  # a call's price so far, by fingerprint

    def check_priced(self, detector: Detector) -> None:
        name = detector.info.name
        if self.dollars is not None and detector.info.remote and cost.price_of(name, 0, 0) is None:
            raise InputError(
                f'A cap in dollars needs the price of {name}. Add [prices."{name}"] to sarcdemo.toml, or cap the calls.'
            )

    def stream(self, detector: Detector, posts: Sequence[Post]) -> Groups:
        """`detector.stream`, in rounds that each fit what is left, so that calls in flight cannot pass the cap."""
        if self.calls is None and self.dollars is None:
            yield from detector.stream(posts)
            return
        self.check_priced(detector)
        calls_each = cost.estimate(detector, posts[:1]).calls  # cot may also ask for its demonstrations' reasoning
        sample = posts[:PRICED_POSTS]
        guess = 0.0 if self.dollars is None else (cost.estimate(detector, sample).dollars or 0) / len(sample)
        fingerprint = detector.fingerprint
        start, dearest = 0, max(guess, self._dearest.get(fingerprint, 0.0))
        while start < len(posts):
            count = self._affordable(len(posts) - start, start, calls_each, dearest)
            with closing(stream(detector, posts[start : start + count])) as groups:
                for group in groups:
                    self.spent_calls += sum(1 + each.extras.get("reasoning_calls", 0) for _, each in group)
                    if self.dollars is not None:
                        prices = [_price(detector, prediction, guess) for _, prediction in group]
                        self.spent_dollars += sum(prices)
                        dearest = self._dearest[fingerprint] = max([dearest, *prices])
                    yield [(start + position, prediction) for position, prediction in group]
                    if self.dollars is not None and self.spent_dollars > self.dollars:  # dearer than any before
                        raise _reached(f"${self.dollars:g}")
            start += count

    def _affordable(self, wanted: int, priced: int, calls_each: int, dearest: float) -> int:
        if self.calls is not None and (wanted := min(wanted, (self.calls - self.spent_calls) // calls_each)) < 1:
            raise _reached(f"{self.calls:,} calls")
        if self.dollars is None:
            return wanted
        if dearest and (wanted := min(wanted, int((self.dollars - self.spent_dollars) / dearest))) < 1:
            raise _reached(f"${self.dollars:g}")
        return min(wanted, max(1, ROUND_GROWTH * priced))


def stream(detector: Detector, posts: Sequence[Post]) -> Groups:
    """As a generator, so that it can be closed, which stops its calls."""
    yield from detector.stream(posts)


def _price(detector: Detector, prediction: Prediction, guess: float) -> float:
    if prediction.input_tokens is None:  # a server that does not count tokens, or a call that failed
        return 0.0 if prediction.status in ("error", "unsupported") else guess
    return cost.dollars(detector.info.name, prediction) or 0.0


def _reached(cap: str) -> CapReached:
    return CapReached(f"Stopped at the cap of {cap}. The answers so far are stored: run it again to go on.")
