"""The blind review of a labelled table's sample: on the page, post by post, or in a file that is filled in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from sarcdemo.core import SARCASTIC, Label, text_key
from sarcdemo.data import posts, tables
from sarcdemo.data.columns.headings import VERDICT_COLUMNS
from sarcdemo.data.columns.labels import Given, LabelValues
from sarcdemo.data.read_options import DEFAULTS, NO_COLUMN, ReadOptions
from sarcdemo.data.tables.table import Stamp, stamp_of
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.files import replacing
from sarcdemo.labelling.share import Share, corrected_share
from sarcdemo.labelling.tally import Drawn, Summary, Tally, signal_of, signals_of
from sarcdemo.settings import home

DEFAULT_SIZE = 200
SHEET_COLUMNS = ("row", "text", "label")

Answer = Label | None  # None when the reader cannot tell


def share_of(summary: Summary, answers: Sequence[Answer]) -> Share:
    """Estimate the corrected share from the answers to the first posts of the sample, in order."""
    signals = signals_of(summary.sample[: len(answers)])
    truths = [None if answer is None else answer == SARCASTIC for answer in answers]
    return corrected_share(truths, signals, summary.mean_signal, summary.posts)


class ReviewState(BaseModel):
    format: Literal[1] = 1
    goal: int = 0  # how many posts the reader chose to review
    answers: list[Answer] = []


class SavedReview:
    """The review on the page. A step counts only from the position that the reader saw."""

    def __init__(self, summary: Summary) -> None:
        """Find the review by its sample, so that it still stands when the file is labelled again, by any detector."""
        self._path = home("reviews") / f"{summary.sample_key}.json"
        self._lock = FileLock(self._path.with_suffix(".lock"))

    def read(self) -> ReviewState:
        try:
            return ReviewState.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return ReviewState()
        except ValidationError:
            raise SarcdemoError(f"{self._path} is damaged. Move it away to start the review again.") from None

    def finished_answers(self) -> list[Answer]:
        """Give the answers, or none while the review is under way: stopping at a pleasing figure would bias it."""
        state = self.read()
        return state.answers if len(state.answers) >= state.goal else []

    def aim_for(self, goal: int) -> None:
        with self._changing() as state:
            state.goal = max(goal, len(state.answers))

    def answer(self, position: int, answer: Answer) -> None:
        with self._changing() as state:
            if position == len(state.answers) < state.goal:
                state.answers.append(answer)

    def take_back(self, position: int) -> None:
        with self._changing() as state:
            if position == len(state.answers):
                del state.answers[-1:]

    @contextmanager
    def _changing(self) -> Iterator[ReviewState]:
        with self._lock:
            yield (state := self.read())
            with replacing(self._path) as draft:
                draft.write_text(state.model_dump_json(), encoding="utf-8")


def read_labelled(path: Path, options: ReadOptions = DEFAULTS) -> posts.PostFile:
    file = posts.read(path, options, keep_blank_rows=True)
    if not all(map(file.column, VERDICT_COLUMNS[:3])):  # older files have only these
        raise InputError(f"{path.name} has no verdicts. Give a file that `sarcdemo label` wrote.")
    return file


def read_output(path: Path, text_column: str | None, context_column: str | None) -> posts.PostFile:
    """Open the file that a job wrote, with the columns that the job read."""
    return read_labelled(path, ReadOptions(text_column=text_column, context_column=context_column or NO_COLUMN))


def tallied(file: posts.PostFile, tally: Tally) -> Iterator[tuple[posts.PostRow, Label | None, float]]:
    """Add each row of a labelled file to the tally, and yield those that are posts, with their label and signal."""
    for row in file.rows():
        cell, score_cell, status, _, note = (row.under(name).strip() for name in VERDICT_COLUMNS)
        with row.named_in_errors():
            label = tables.parse_label(cell)
            if status.casefold() == "ok" and not label:
                raise InputError("Its status is ok, but its sarcasm_label is empty. Label the file again.")
            score = _score(score_cell)
            is_post = tally.add(row.post(), label, score, "ok" if label else status.casefold(), note)
        if is_post:
            yield row, label, signal_of(label, score, note)


def summarise(file: posts.PostFile) -> Summary:
    """Rebuild the summary, and so the sample, that the job had when it wrote this file."""
    tally = Tally()
    for _ in tallied(file, tally):
        pass
    return tally.summary(str(file.table.path), [], file.reading.columns)


def sampled_post(summary: Summary, position: int) -> Drawn:
    drawn = summary.sample[position]
    return drawn if drawn.text else sample_of(summary)[position]


def sample_of(summary: Summary) -> list[Drawn]:
    """Read a job's sample, with the posts' texts and contexts, from the file that the job wrote."""
    output, columns = Path(summary.output), (summary.text_column, summary.context_column)
    sample = _sample_of(output, *columns, stamp_of(output)) if output.is_file() else []
    check_unchanged(summary, sample)
    return sample


def check_unchanged(summary: Summary, drawn_again: Sequence[Drawn]) -> None:
    """Refuse a job's file if it no longer gives the sample that the job drew."""
    if [(each.row, each.signal) for each in drawn_again] != [(each.row, each.signal) for each in summary.sample]:
        raise changed(Path(summary.output))


def changed(output: Path) -> InputError:
    return InputError(f"{output} is gone, or has changed. Label the file again to go on with its review.")


@lru_cache(maxsize=4)
def _sample_of(labelled: Path, text_column: str | None, context_column: str | None, stamp: Stamp) -> list[Drawn]:
    """Draw a labelled file's sample again. The stamp only ends the caching when the file changes."""
    return summarise(read_output(labelled, text_column, context_column)).sample


def _score(cell: str) -> float | None:
    if not cell.strip():
        return None
    try:
        if 0 <= (score := float(cell.replace(",", "."))) <= 1:
            return score
    except ValueError:
        pass
    raise InputError(f"{cell[:40]!r} is not a score from 0 to 1. Label the file again.")


def write_sheet(summary: Summary, path: Path, size: int = DEFAULT_SIZE) -> int:
    """Write the sample with an empty label column and no trace of the verdicts, and return how many posts it holds."""
    if path.exists():
        raise InputError(f"{path} exists, and may hold a review. Choose another name, or read it with --reviewed.")
    sample = summary.sample[:size]
    if summary.context_column:
        rows = ([drawn.row, "\n".join(drawn.context), drawn.text, None] for drawn in sample)
        tables.write(path, ("row", "context", "text", "label"), rows)
    else:
        tables.write(path, SHEET_COLUMNS, ([drawn.row, drawn.text, None] for drawn in sample))
    return len(sample)


def read_sheet(summary: Summary, path: Path, meanings: Given) -> tuple[list[Answer], LabelValues]:
    """Read the answers down to the last one given, however the sheet was sorted. A gap above it is undecided."""
    table = tables.read(path)
    columns = [column for name in SHEET_COLUMNS if (column := tables.find_column(table, [name]))]
    if len(columns) < len(SHEET_COLUMNS):
        raise InputError(f"{path.name} needs the columns {', '.join(SHEET_COLUMNS)}. Fill in a file made by --sample.")
    values = LabelValues.of((record[columns[-1]] for record in table.records()), meanings)
    values.require_known(path.name)
    places = {str(drawn.row): place for place, drawn in enumerate(summary.sample)}
    given: dict[int, Answer] = {}
    for record in table.records():
        row, text, label = (tables.cell_text(record[column]).strip() for column in columns)
        place = places.get(row.removesuffix(".0"))
        if place is None or not _same_text(text, summary.sample[place].text):
            raise InputError(
                f"The post with row {row[:20]!r} in {path.name} is not in the sample of {Path(summary.output).name}. "
                "Use the labelled file that the sample was drawn from, with its rows in their first order."
            )
        answer = values.label_of(label)
        if label and given.setdefault(place, answer) != answer:
            raise InputError(f"{path.name} has the post with row {row} twice, with different labels. Keep one.")
    return [given.get(place) for place in range(max(given, default=-1) + 1)], values


def _same_text(saved: str, original: str) -> bool:
    """Compare two texts by their ASCII, since saving a sheet in a narrow encoding turns the rest into "?"."""
    first, second = (text_key(text.encode("ascii", "ignore").decode().replace("?", "")) for text in (saved, original))
    return first == second
