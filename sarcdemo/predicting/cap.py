"""Keeps a run within the calls and dollars that the user allowed."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from threading import Condition, Event

from sarcdemo.core import Detector, Post, Prediction
from sarcdemo.detectors.prompted.budget import Settle, charged_to
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.settings import price_of

Groups = Generator[list[tuple[int, Prediction]], None, None]
GO_ON = "The answers so far are stored: run it again to go on."


class CapReached(SarcdemoError):
    """The next call could pass the cap. What was answered is stored."""


@dataclass
class Cap:
    """The most that a run may spend on APIs. Give the same one to every call of the run: it keeps the count."""

    calls: int | None = None
    dollars: float | None = None
    spent_calls: int = 0
    spent_dollars: float = 0.0  # with the reservations of the calls in flight
    _in_flight: int = field(default=0, init=False)
    _excess: dict[str, float] = field(default_factory=dict, init=False)  # the most that a call passed its worst cost by
    _settled: Condition = field(default_factory=Condition, init=False, repr=False, compare=False)

    def check_priced(self, detector: Detector) -> None:
        name = detector.info.name
        if self.dollars is not None and detector.info.remote and price_of(name, 0, 0) is None:
            raise InputError(
                f'A cap in dollars needs the price of {name}. Add [prices."{name}"] to sarcdemo.toml, or cap the calls.'
            )

    def stream(self, detector: Detector, posts: Sequence[Post]) -> Groups:
        """Stream the detector's answers, charging each of its requests to this cap."""
        self.check_priced(detector)
        with closing(stream(detector, posts)) as groups:
            while True:
                with charged_to(self):  # not around the yield, where the consumer's code runs
                    group = next(groups, None)
                if group is None:
                    return
                yield group

    def reserve(self, name: str, dollars: float, stop: Event) -> Settle | None:
        """Set aside a request's worst cost, waiting if need be for calls in flight to give back what they left."""
        with self._settled:
            self._settled.wait_for(lambda: self._fits(dollars + self._excess.get(name, 0)) or not self._in_flight)
            if stop.is_set():
                return None
            if self.calls is not None and self.spent_calls >= self.calls:
                raise CapReached(f"Stopped at the cap of {self.calls:,} calls. {GO_ON}")
            reserved = dollars + self._excess.get(name, 0)
            if not self._fits(reserved):
                cure = GO_ON if self.spent_dollars else "Raise the cap, or lower api.max_output_tokens."
                raise CapReached(
                    f"Stopped at the cap of ${self.dollars:g}: the next call could cost ${reserved:.2g}. {cure}"
                )
            self.spent_calls += 1
            self.spent_dollars += reserved
            self._in_flight += 1

        def settle(charged: float | None) -> None:
            with self._settled:
                if charged is not None:
                    self.spent_dollars += charged - reserved
                    self._excess[name] = max(self._excess.get(name, 0), charged - dollars)
                self._in_flight -= 1
                self._settled.notify_all()

        return settle

    def _fits(self, dollars: float) -> bool:
        return self.dollars is None or self.spent_dollars + dollars <= self.dollars


def stream(detector: Detector, posts: Sequence[Post]) -> Groups:
    """Stream the detector's answers through a generator, which stops the calls when it is closed."""
    yield from detector.stream(posts)
