"""What labelling a file will take, found before anything is paid for."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sarcdemo import progress
from sarcdemo.core import Detector, Estimate, Post
from sarcdemo.data import tables
from sarcdemo.data.read_options import Question
from sarcdemo.detectors import cascade
from sarcdemo.files import sha256_of
from sarcdemo.labelling.formatting import counted, duration
from sarcdemo.labelling.request import Request, in_chunks, is_blank
from sarcdemo.predicting import cost, prediction_cache
from sarcdemo.settings import settings

TRIAL_SIZES = (1, 4, 16, 64, 256)  # the first only loads the model
TRIAL_SECONDS = 0.5
SECONDS_A_CALL = 1  # an API cannot be timed without paying for it
LARGE_FILE_ROWS = 5_000  # from here, `general` takes over five minutes


@dataclass(frozen=True)
class Plan:
    request: Request  # with the text column and the row count filled in
    notes: tuple[str, ...]
    blank: int  # rows with nothing in any column
    without_text: int  # other rows
    to_predict: int  # distinct texts with no stored answer
    spending: Estimate
    seconds: float
    route: str | None = None  # how many posts a cascade will pass on
    has_context: bool = False

    @property
    def rows(self) -> int:
        return (self.request.rows or 0) - self.blank

    def lines(self) -> list[str]:
        rows = counted(self.rows, "row")
        rows += f", {self.without_text:,} with no text" * bool(self.without_text)
        rows += f", and {counted(self.blank, 'blank row')} to keep in place" * bool(self.blank)
        lines = [f"{rows}.", *self.notes]
        if not self.to_predict:
            return [
                *lines,
                "Nothing is left to predict: every answer is stored already, or the detector refuses the post.",
            ]
        lines.append(f"{counted(self.to_predict, 'distinct text')} to predict with {self.request.detector}.")
        lines += [self.route] if self.route else []
        if self.to_predict >= LARGE_FILE_ROWS and (quicker := quicker_than(self.request.detector, self.has_context)):
            lines.append(f"For a file this large, try {quicker}: it is much quicker, and a little less accurate.")
        if not self.spending.calls:
            return [*lines, f"Time: {duration(self.seconds)}, by a short trial. Cost: none, it runs on this computer."]
        spending = self.spending
        price = (
            "set [prices] in sarcdemo.toml to see it" if spending.dollars is None else f"about ${spending.dollars:,.2f}"
        )
        return [
            *lines,
            f"The texts go to an API: {counted(spending.calls, 'call')}, about {spending.input_tokens:,} tokens in "
            f"and {spending.output_tokens:,} out.",
            f"Time: {duration(self.seconds)}, if a call takes a second. Cost: {price}.",
        ]


def quicker_than(name: str, has_context: bool = False) -> str | None:
    """Name the detector to suggest in place of this one for a large file. A cascade saves nothing on replies."""
    return cascade.SHIPPED if name == "general" and not has_context and cascade.listed() else None


def plan(request: Request) -> Plan:
    """Count the work, time and cost. It reads the whole file, so that a fault in the last row shows now."""
    started = time.monotonic()
    file = request.read_source()
    sha256 = sha256_of(file.table.path)
    columns = file.reading.columns
    detector = request.load_detector()
    seen, work = _Seen(), _Work(detector)
    rows = blank = without_text = 0
    for chunk, posts in in_chunks(file):
        tables.check_fits(request.output, chunk, rows_before=rows)
        rows += len(chunk)
        empty = [row for row, post in zip(chunk, posts, strict=True) if not post.text.strip()]
        without_text += len(empty)
        blank += sum(is_blank(file.table, row) for row in empty)
        work.add(seen.new(posts))
        progress.report(f"Reading {file.table.path.name}", rows)
    if without_text == rows:
        cause = f"The column {columns.text!r} of {file.table.path.name} has no text in any row."
        raise Question(cause, "Choose another with --text-column.", "text_column")
    seconds = time.monotonic() - started  # the job reads the file once more
    seconds += work.run_trials()
    settled = request.model_copy(update={"text_column": columns.text, "rows": rows, "sha256": sha256})
    notes = tuple(file.reading.lines())
    route, has_context = work.route(), bool(columns.context)
    return Plan(settled, notes, blank, without_text - blank, work.posts, work.spending, seconds, route, has_context)


@dataclass
class _Load:
    """The posts that one part of a detector has to answer: how many, their cost, and a random sample of them."""

    part: Detector
    posts: int = 0
    spending: Estimate = field(default_factory=Estimate)
    sample: list[Post] = field(default_factory=list)

    def add(self, posts: Sequence[Post]) -> None:
        self.posts += len(posts)
        self.spending += self.part.estimate(posts)
        self.sample = cost.trial_sample([*self.sample, *posts])

    def seconds(self) -> float:
        if self.part.info.remote:
            return self.spending.calls * SECONDS_A_CALL / settings().api.concurrency
        return self.posts * _seconds_a_post(self.part, self.sample)


class _Work:
    """What is left to predict, part by part."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._loads = [_Load(part) for part in detector.parts()]
        self._undecided = _Load(detector.parts()[-1])  # what a cascade may pass on, once its first part has read it
        self.posts = 0

    @property
    def spending(self) -> Estimate:
        return sum((load.spending for load in self._loads), Estimate())

    def add(self, posts: Sequence[Post]) -> None:
        certain, undecided = cost.stages(self._detector, posts)
        self.posts += len(set().union(*certain))
        for load, wanted in zip([*self._loads, self._undecided], [*certain, undecided], strict=True):
            load.add(wanted)

    def run_trials(self) -> float:
        """Try the local parts, to learn their pace and how much a cascade passes on. Returns the seconds of work."""
        first, *others = self._loads
        seconds = first.seconds()
        if (undecided := self._undecided).posts:
            share = cost.share_passed_on(self._detector, undecided.sample, undecided.posts)
            others[0].posts += round(share * undecided.posts)
            others[0].spending += undecided.spending.scaled(share)
            others[0].sample += prediction_cache.due(self._detector, undecided.sample)[1]
        return seconds + sum(load.seconds() for load in others)

    def route(self) -> str | None:
        if not self._detector.passes_on:
            return None
        first, second = (load.part.info for load in self._loads)
        amount = "Up to" if first.remote else "About"
        return f"{amount} {self._loads[1].posts:,} of them will go on from {first.name} to {second.name}."


class _Seen:
    """The posts met so far, at eight bytes each: a set of them would outweigh everything else in memory."""

    def __init__(self) -> None:
        self._hashes = np.array([np.iinfo(np.int64).max])  # sorted; this last one keeps every search in range

    def new(self, posts: Sequence[Post]) -> list[Post]:
        hashes, first = np.unique(np.array([hash(post) for post in posts], np.int64), return_index=True)
        places = np.searchsorted(self._hashes, hashes)
        fresh = self._hashes[places] != hashes
        self._hashes = np.insert(self._hashes, places[fresh], hashes[fresh])
        return [posts[position] for position in np.sort(first[fresh])]


def _seconds_a_post(detector: Detector, posts: Sequence[Post]) -> float:
    """Times ever larger batches until one is long enough to trust. Their answers are stored for the job."""
    start, pace = 0, 0.0
    for size in TRIAL_SIZES:
        if not (batch := posts[start : start + size]):
            break
        began = time.monotonic()
        prediction_cache.predict_stored(detector, batch, keep_prompts=False)
        seconds = time.monotonic() - began
        if start:
            pace = min(seconds / len(batch), pace or seconds)
            if seconds > TRIAL_SECONDS:
                break
        start += size
    return pace
