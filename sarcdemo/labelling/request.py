"""What a `label` job is asked to do. It is stored with the job, so its keys must keep their meaning."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pydantic import NonNegativeFloat, NonNegativeInt, field_validator

from sarcdemo.core import DEFAULT_MODE, Detector, Options, Post
from sarcdemo.data import posts, tables
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError, UnavailableError
from sarcdemo.labelling.threshold import no_scores

CHUNK_ROWS = 5_000  # all that is in memory at once


class Request(posts.ReadOptions):
    source: Path
    output: Path  # a relative one is inside the job's folder
    detector: str
    mode: str = DEFAULT_MODE
    pool: str = Options().pool
    any_language: bool = False
    correct_prior: bool = True
    threshold: float | None = None  # None for the detector's own
    max_calls: NonNegativeInt | None = None
    max_dollars: NonNegativeFloat | None = None
    rows: NonNegativeInt | None = None  # once a plan has read the whole file and found it sound
    sha256: str | None = None  # of the file that the plan read

    @field_validator("threshold")
    @classmethod
    def _is_a_score(cls, threshold: float | None) -> float | None:
        if threshold is not None and not 0 < threshold < 1:
            raise ValueError("give a score above 0 and below 1, such as 0.7")
        return threshold

    @property
    def title(self) -> str:
        return f"{self.source.name} with {self.detector}" + (
            f", threshold {self.threshold:g}" if self.threshold else ""
        )

    def read_source(self) -> posts.PostFile:
        return posts.read(self.source, self, keep_blank_rows=True)

    def load_detector(self) -> Detector:
        options = Options(self.mode, pool=self.pool, any_language=self.any_language, correct_prior=self.correct_prior)
        detector = registry.load(self.detector, options)
        if detector.info.unavailable:
            raise UnavailableError(f"{self.detector} cannot run. {detector.info.unavailable}")
        if detector.info.needs_picture:
            raise InputError(f"{self.detector} needs a picture with each post. Choose a detector that reads text.")
        if self.threshold and not detector.info.gives_scores:
            raise no_scores(self.detector)
        return detector


def is_blank(table: tables.Table, row: tables.Row) -> bool:
    """Whether a row is an empty line of a sheet. It stays empty in the output, and is counted nowhere."""
    return table.header_row is not None and row.count(None) == len(row)


def in_chunks(file: posts.PostFile) -> Iterator[tuple[list[tables.Row], list[Post]]]:
    """Walk the file's rows a chunk at a time, with each row's post."""
    rows = file.rows()
    while chunk := list(islice(rows, CHUNK_ROWS)):
        yield [row.cells for row in chunk], [row.post() for row in chunk]
