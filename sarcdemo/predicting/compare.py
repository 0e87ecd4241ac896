"""Runs several detectors on one post at once."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass, replace

from sarcdemo.core import Detector, Mode, Options, Post, Prediction, Verdict, check_post
from sarcdemo.detectors import registry
from sarcdemo.detectors.picture_words import reading_pictures
from sarcdemo.errors import InputError, SarcdemoError, one_line

MAX_CELLS = 48
BAD_INPUT = "bad_input"  # in a failure's extras: the request was at fault, by naming a damaged checkpoint, say
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cell:
    name: str
    mode: str | None
    detector: Detector

    def judge(self, post: Post) -> Verdict:
        """Predict one post. It never raises: a failure is a verdict whose status says so."""
        try:
            (prediction,) = self.detector.predict([post])
            return Verdict(self.name, self.mode, self.detector.fingerprint, prediction)
        except Exception as error:
            if not isinstance(error, SarcdemoError):
                log.debug("%s failed", self.name, exc_info=True)
            failure = Prediction(
                "error", message=one_line(error), extras={BAD_INPUT: True} if isinstance(error, InputError) else {}
            )
            return Verdict(self.name, self.mode, None, failure)


def plan(names: Sequence[str], modes: Sequence[str | Mode] = (), options: Options | None = None) -> list[Cell]:
    """Make a cell for each prompted detector in each mode, and one for each other detector."""
    options = options or Options()
    in_each_mode = [replace(options, mode=mode) for mode in dict.fromkeys(modes)] or [options]
    if not names:
        raise InputError("No detector is chosen. Choose at least one.")
    cells: list[Cell] = []
    for name in dict.fromkeys(names):
        for chosen in in_each_mode:
            detector = registry.load(name, chosen)
            cells.append(Cell(name, detector.mode, reading_pictures(detector)))
            if not detector.info.modes:
                break
        if len(cells) > MAX_CELLS:
            raise InputError(f"At most {MAX_CELLS} verdicts can be compared at once. Choose fewer detectors or modes.")
    return cells


def compare(post: Post, cells: Sequence[Cell]) -> Iterator[tuple[int, Verdict]]:
    """Yield each cell's position and verdict, as it arrives. API calls overlap; local models take turns."""
    for arrived in in_rounds(post, cells):
        yield from arrived


def in_rounds(post: Post, cells: Sequence[Cell], seconds: float | None = None) -> Iterator[list[tuple[int, Verdict]]]:
    """Yield the verdicts as `compare` does, in lists. An empty one comes whenever `seconds` pass with no verdict."""
    check_post(post)
    local, remote = ThreadPoolExecutor(1), ThreadPoolExecutor(MAX_CELLS)
    try:
        positions = {
            (remote if cell.detector.info.remote else local).submit(copy_context().run, cell.judge, post): position
            for position, cell in enumerate(cells)
        }
        while positions:
            done = wait(positions, seconds, FIRST_COMPLETED).done
            yield [(positions.pop(future), future.result()) for future in list(positions) if future in done]
    finally:
        for pool in (local, remote):
            pool.shutdown(wait=False, cancel_futures=True)
