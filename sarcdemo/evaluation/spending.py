"""What a suite would spend on APIs, known before any call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sarcdemo.core import Detector, Estimate, Post
from sarcdemo.detectors import registry
from sarcdemo.errors import SarcdemoError
from sarcdemo.evaluation.plan import Entry, plan
from sarcdemo.evaluation.samples import load_sample
from sarcdemo.evaluation.suite import Suite
from sarcdemo.predicting import cap, cost


@dataclass(frozen=True)
class Spending:
    by_detector: dict[str, Estimate]  # only those with calls to make

    @property
    def total(self) -> Estimate:
        return sum(self.by_detector.values(), Estimate())

    @property
    def calls(self) -> int:
        return self.total.calls

    def lines(self) -> list[str]:
        if not self.by_detector:
            return ["This run makes no paid calls."]
        parts = [*self.by_detector.items(), *([("In all", self.total)] if len(self.by_detector) > 1 else [])]
        return [f"{name}: {_describe(part)}" for name, part in parts]


def estimate(suite: Suite) -> Spending:
    """Estimate what is not stored yet. Datasets are read, and downloaded, only if a detector is behind an API."""
    if suite.rescore or not any(registry.load(name).info.remote for name in suite.detectors):
        return Spending({})
    entries = plan(suite, [load_sample(name, suite) for name in suite.datasets])
    check_priced(suite, entries)
    by_detector: defaultdict[str, Estimate] = defaultdict(Estimate)
    counted: defaultdict[str, set[str]] = defaultdict(set)  # seeds, votes and datasets can share answers
    for entry, detector, part in _paid(entries):
        posts: Sequence[Post] = entry.posts
        with suite.reading_files(), suppress(SarcdemoError):  # if a cascade's trial fails, every post counts
            posts = cost.likely_asked(detector, part, posts)
        with suite.reading_files(), suppress(SarcdemoError):  # the run will report it, and spend nothing on it
            if (more := cost.estimate_missing(part, posts, counted[part.fingerprint])).calls:
                by_detector[part.info.name] += more
    return Spending(dict(by_detector))


def check_priced(suite: Suite, entries: Sequence[Entry]) -> None:
    if not suite.rescore:
        for _, _, part in _paid(entries):
            cap.Cap(dollars=suite.max_dollars).check_priced(part)


def _paid(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Detector, Detector]]:
    """List each paid part, with its entry and the detector that it belongs to."""
    for entry in entries:
        for run in entry.runs.values():
            if isinstance(run, Detector):
                paid = (part for part in run.parts() if part.info.remote and not part.info.unavailable)
                yield from ((entry, run, part) for part in paid)


def _describe(part: Estimate) -> str:
    needs = f"{part.calls:,} calls, about {part.input_tokens:,} input and {part.output_tokens:,} output tokens"
    if part.dollars is None:
        return f"{needs}. For the cost, set [prices] in sarcdemo.toml."
    return f"{needs}, {'under $0.01' if 0 < part.dollars < 0.01 else f'about ${part.dollars:,.2f}'}."
