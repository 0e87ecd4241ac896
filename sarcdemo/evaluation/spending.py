"""What a suite would spend on APIs, known before any call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sarcdemo.core import Detector
from sarcdemo.detectors import registry
from sarcdemo.detectors.prompted import cost
from sarcdemo.detectors.prompted.cost import Estimate
from sarcdemo.errors import SarcdemoError
from sarcdemo.evaluation.plan import Entry, plan
from sarcdemo.evaluation.samples import load_sample
from sarcdemo.evaluation.suite import Suite
from sarcdemo.predicting import cap, prediction_cache


@dataclass(frozen=True)
class Spending:
    by_detector: dict[str, Estimate]  # only those with calls to make

    @property
    def total(self) -> Estimate:
        return cost.total(list(self.by_detector.values()))

    @property
    def calls(self) -> int:
        return self.total.calls

    def lines(self) -> list[str]:
        if not self.by_detector:
            return ["This run makes no paid calls."]
        parts = [*self.by_detector.items(), *([("In all", self.total)] if len(self.by_detector) > 1 else [])]
        return [f"{name}: {_describe(part)}" for name, part in parts]


def estimate(suite: Suite) -> Spending:
    """For what is not stored yet. Datasets are read, and downloaded, only if a detector is behind an API."""
    if suite.rescore or not any(registry.load(name).info.remote for name in suite.detectors):
        return Spending({})
    entries = plan(suite, [load_sample(name, suite) for name in suite.datasets])
    check_priced(suite, entries)
    parts: defaultdict[str, list[Estimate]] = defaultdict(list)
    counted: defaultdict[str, set[str]] = defaultdict(set)  # seeds, votes and datasets can share answers
    for entry, detector in _paid(entries):
        with suppress(SarcdemoError):  # the run will report it, and spend nothing on it
            keys = counted[detector.fingerprint]
            if posts := [post for post in prediction_cache.missing(detector, entry.posts) if post.key not in keys]:
                part = cost.estimate(detector, posts)
                parts[detector.info.name].append(part)
                keys.update(post.key for post in posts)
    return Spending({name: cost.total(each) for name, each in parts.items()})


def check_priced(suite: Suite, entries: Sequence[Entry]) -> None:
    if not suite.rescore:
        for _, detector in _paid(entries):
            cap.Cap(dollars=suite.max_dollars).check_priced(detector)


def _paid(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Detector]]:
    for entry in entries:
        for run in entry.runs.values():
            if isinstance(run, Detector):
                yield from (
                    (entry, voter)
                    for voter in prediction_cache.voters(run)
                    if voter.info.remote and not voter.info.unavailable
                )


def _describe(part: Estimate) -> str:
    needs = f"{part.calls:,} calls, about {part.input_tokens:,} input and {part.output_tokens:,} output tokens"
    if part.dollars is None:
        return f"{needs}. For the cost, set [prices] in sarcdemo.toml."
    return f"{needs}, {'under $0.01' if 0 < part.dollars < 0.01 else f'about ${part.dollars:,.2f}'}."
