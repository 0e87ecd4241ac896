"""What labelling a file will take, found before anything is paid for."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sarcdemo import progress
from sarcdemo.core import Detector, Estimate, Post
from sarcdemo.data import tables
from sarcdemo.data.datasets.sampling import shuffled_positions
from sarcdemo.data.read_options import Question
from sarcdemo.files import sha256_of
from sarcdemo.labelling.formatting import counted, duration
from sarcdemo.labelling.request import Request, in_chunks, is_blank
from sarcdemo.predicting import prediction_cache
from sarcdemo.settings import settings

TRIAL_SIZES = (1, 4, 16, 64, 256)  # the first only loads the model
TRIAL_SECONDS = 0.5
SECONDS_A_CALL = 1  # an API cannot be timed without paying for it


@dataclass(frozen=True)
class Plan:
    request: Request  # with the text column and the row count filled in
    notes: tuple[str, ...]
    blank: int  # rows with nothing in any column
    without_text: int  # other rows
    to_predict: int  # distinct texts with no stored answer
    spending: Estimate
    seconds: float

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


def plan(request: Request) -> Plan:
    """Count the work, time and cost. It reads the whole file, so that a fault in the last row shows now."""
    started = time.monotonic()
    file = request.read_source()
    sha256 = sha256_of(file.table.path)
    columns = file.reading.columns
    detector = request.load_detector()
    seen, spending = _Seen(), Estimate()
    rows = blank = without_text = to_predict = 0
    trial: list[Post] = []
    for chunk, posts in in_chunks(file):
        tables.check_fits(request.output, chunk, rows_before=rows)
        rows += len(chunk)
        empty = [row for row, post in zip(chunk, posts, strict=True) if not post.text.strip()]
        without_text += len(empty)
        blank += sum(is_blank(file.table, row) for row in empty)
        wanted = prediction_cache.missing(detector, seen.new(posts))
        to_predict += len(wanted)
        spending += detector.estimate(wanted)
        trial = trial or [wanted[position] for position in shuffled_positions(len(wanted), 0)[: sum(TRIAL_SIZES)]]
        progress.report(f"Reading {file.table.path.name}", rows)
    if without_text == rows:
        cause = f"The column {columns.text!r} of {file.table.path.name} has no text in any row."
        raise Question(cause, "Choose another with --text-column.", "text_column")
    seconds = time.monotonic() - started  # the job reads the file once more
    if detector.info.remote:
        seconds += spending.calls * SECONDS_A_CALL / settings().api.concurrency
    else:
        seconds += to_predict * _seconds_a_post(detector, trial)
    settled = request.model_copy(update={"text_column": columns.text, "rows": rows, "sha256": sha256})
    return Plan(settled, tuple(file.reading.lines()), blank, without_text - blank, to_predict, spending, seconds)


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
