"""The `label` job. Answers are stored as they arrive, so running it again is resuming it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sarcdemo import progress
from sarcdemo.core import Post, Prediction, Status
from sarcdemo.data import tables
from sarcdemo.data.datasets.sampling import shuffled_positions
from sarcdemo.errors import SarcdemoError
from sarcdemo.files import sha256_of, validated
from sarcdemo.labelling.formatting import counted
from sarcdemo.labelling.request import Request, in_chunks
from sarcdemo.labelling.tally import ADDED_COLUMNS, Tally
from sarcdemo.predicting import prediction_cache
from sarcdemo.predicting.cap import Cap

SCORE_DIGITS = 4
TRIAL_POSTS = 50  # if this many random posts get no verdict, the rest are not asked
CURES = {"error": "", "unsupported": "Check that the text column is the right one."}


def run_job(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    asked = validated(Request, request, "The label job")
    output = folder / asked.output
    tables.check_output(output, asked.source)
    file = asked.read_source()
    table = file.table
    if asked.sha256 and asked.sha256 != sha256_of(table.path):
        raise SarcdemoError(f"{table.path.name} has changed since its time and cost were checked. Label it again.")
    text_column = file.reading.columns.text
    labeller, tally = _Labeller(asked, asked.rows or table.row_count), Tally()

    def labelled_rows() -> Iterator[tables.Row]:
        for rows, posts in in_chunks(file):
            for row, post, answer in zip(rows, posts, labeller.predict(posts), strict=True):
                score = None if answer.score is None else round(answer.score, SCORE_DIGITS)
                tally.add(post.text, answer.label, score, answer.status)
                yield [*row, answer.label, score, answer.status]
        labeller.require_a_verdict()

    kept = _make_room(table.headings)
    types = {
        new: table.types[old]
        for new, old in zip(kept, table.headings, strict=True)
        if kept.count(new) == 1 and old in table.types
    }
    types["sarcasm_score"] = "float64"
    tables.write(output, [*kept, *ADDED_COLUMNS], labelled_rows(), types=types, bom=not table.unmarked_utf8)
    notes = labeller.notes()
    if kept != list(table.headings):
        notes.append("The input had verdicts already. They are kept, in columns that start with 'previous_'.")
    summary = tally.summary(str(output), notes, text_column)
    return summary.model_dump(mode="json", exclude={"sample": {"__all__": {"text"}}})


def _make_room(headings: Sequence[str]) -> list[str]:
    """Renames the columns of an earlier run, so that the usual names always hold this run's answers."""
    prefix = "previous_"
    while any(prefix + name in headings for name in ADDED_COLUMNS):
        prefix += "previous_"
    return [prefix + heading if heading in ADDED_COLUMNS else heading for heading in headings]


class _Labeller:
    """Predicts chunk after chunk under one cap, and reports them as one piece of work."""

    def __init__(self, request: Request, total: int) -> None:
        self._detector = request.load_detector()
        capped = request.max_calls is not None or request.max_dollars is not None
        self._cap = Cap(calls=request.max_calls, dollars=request.max_dollars) if capped else None
        self._outside = progress.relay()
        self._total, self._done, self._chunk = total, 0, 0
        # Rows whose answers are stored fly past, and counting them would spoil the time left.
        self._latest = progress.Progress("Reading stored answers")
        self._truncated = 0
        self._has_verdict = False
        self._failures: Counter[tuple[Status, str]] = Counter()  # with their messages, until the first verdict
        self._error: str | None = None

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        if not self._has_verdict:
            self._try_a_few(posts)
        self._chunk = len(posts)
        with progress.watched_by(self._hear):
            answers = self._ask(posts)
        self._done += len(posts)
        self._report(self._rows_done(0) if self._latest.total else self._latest)
        self._truncated += sum(answer.cut for answer in answers)
        self._error = next((answer.message for answer in answers if answer.status == "error"), self._error)
        return answers

    def require_a_verdict(self) -> None:
        if self._has_verdict:
            return
        # A blank row is seldom the cause when a model failed too.
        status, message = max(self._failures, key=lambda each: (each[0] != "unsupported", self._failures[each]))
        cure = CURES.get(status, "Try another mode or another detector.")
        raise SarcdemoError(" ".join(f"No row got a verdict ({status}). {message} {cure}".split()))

    def _try_a_few(self, posts: Sequence[Post]) -> None:
        """Ask about a random few posts first, and stop if none gets a verdict. Stored verdicts count too."""
        wanted = prediction_cache.missing(self._detector, posts)
        if len(wanted) > TRIAL_POSTS:
            later = {wanted[position] for position in shuffled_positions(len(wanted), 0)[TRIAL_POSTS:]}
            self._ask([post for post in posts if post not in later])
            self.require_a_verdict()

    def _ask(self, posts: Sequence[Post]) -> list[Prediction]:
        answers = prediction_cache.predict_stored(self._detector, posts, self._cap, keep_prompts=False)
        self._has_verdict = self._has_verdict or any(answer.label for answer in answers)
        if not self._has_verdict:
            self._failures.update((answer.status, answer.message or "") for answer in answers)
        return answers

    def notes(self) -> list[str]:
        failed = [f"Run it again to retry only the errors, such as: {self._error}"] if self._error else []
        cut = (
            [f"The detector read only the start of {counted(self._truncated, 'long post')}."] if self._truncated else []
        )
        return [*failed, *cut]

    def _hear(self, now: progress.Progress | None) -> None:
        if now and now.step == prediction_cache.STEP and now.total:
            now = self._rows_done(self._chunk * now.done / now.total)
        self._report(now or self._latest)

    def _rows_done(self, in_chunk: float) -> progress.Progress:
        return progress.Progress("Labelling rows", min(self._done + int(in_chunk), self._total), self._total)

    def _report(self, now: progress.Progress) -> None:
        self._latest = now
        self._outside(now)
