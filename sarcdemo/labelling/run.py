"""The `label` job. Answers are stored as they arrive, so running it again is resuming it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sarcdemo import progress
from sarcdemo.core import Post, Prediction, Status
from sarcdemo.data import tables
from sarcdemo.data.columns.headings import VERDICT_COLUMNS
from sarcdemo.data.datasets.sampling import shuffled_positions
from sarcdemo.errors import SarcdemoError
from sarcdemo.files import sha256_of, validated
from sarcdemo.labelling import learnt
from sarcdemo.labelling.formatting import counted
from sarcdemo.labelling.request import Request, in_chunks, is_blank
from sarcdemo.labelling.tally import OTHER_LANGUAGE, Tally
from sarcdemo.labelling.threshold import SCORE_DIGITS, decided_at, no_scores
from sarcdemo.predicting import prediction_cache
from sarcdemo.predicting.cap import Cap

TRIAL_POSTS = 50  # if this many random posts get no verdict, the rest are not asked
SCORE_TRIAL_POSTS = 3  # some APIs give scores and some do not, which only asking can tell
CURES = {"error": "", "unsupported": "If the text column is the wrong one, set --text-column."}
ANY_LANGUAGE = "To label them anyway, add --any-language."
NO_TEXT = "There is no text to judge."
NO_SCORE = "It has no score, so the threshold was not applied."
TYPES = {"sarcasm_score": "float64", "sarcasm_unsure": "bool", "sarcasm_note": "string"}  # for Parquet


def run_job(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    asked = validated(Request, request, "The label job")
    output = folder / asked.output
    tables.check_output(output, asked.source)
    file = asked.read_source()
    table = file.table
    if asked.sha256 and asked.sha256 != sha256_of(table.path):
        raise SarcdemoError(f"{table.path.name} has changed since its time and cost were checked. Label it again.")
    columns = file.reading.columns
    labeller, tally = _Labeller(asked, asked.rows or table.row_count), Tally()

    def labelled_rows() -> Iterator[tables.Row]:
        for rows, posts in in_chunks(file):
            for row, post, answer in zip(rows, posts, labeller.predict(posts), strict=True):
                score = None if answer.score is None else round(answer.score, SCORE_DIGITS)
                status, note = (None, "") if is_blank(table, row) else (answer.status, labeller.note(post, answer))
                tally.add(post, answer.label, score, status, note)
                yield [*row, answer.label, score, status, answer.unsure if answer.label else None, note or None]
        labeller.require_a_verdict()

    kept = _make_room(table.headings)
    types = {
        new: table.types[old]
        for new, old in zip(kept, table.headings, strict=True)
        if kept.count(new) == 1 and old in table.types
    }
    tables.write(output, [*kept, *VERDICT_COLUMNS], labelled_rows(), types=types | TYPES, like=table)
    notes = labeller.notes()
    if kept != list(table.headings):
        notes.append("The input had verdicts already. They are kept, in columns that start with 'previous_'.")
    summary = tally.summary(str(output), notes, columns)
    summary.answered_by, summary.threshold = dict(labeller.answered_by), asked.threshold
    return summary.model_dump(mode="json", exclude={"sample": {"__all__": {"text", "context"}}})


def _lacks_score(answer: Prediction) -> bool:
    return answer.label is not None and answer.score is None


def _make_room(headings: Sequence[str]) -> list[str]:
    """Renames the columns of an earlier run, so that the usual names always hold this run's answers."""
    prefix = "previous_"
    while any(prefix + name in headings for name in VERDICT_COLUMNS):
        prefix += "previous_"
    return [prefix + heading if heading in VERDICT_COLUMNS else heading for heading in headings]


class _Labeller:
    """Predicts chunk after chunk under one cap, and reports them as one piece of work."""

    def __init__(self, request: Request, total: int) -> None:
        self._detector = request.load_detector()
        self._threshold = request.threshold
        self._learnt = learnt.marker(self._detector)
        capped = request.max_calls is not None or request.max_dollars is not None
        self._cap = Cap(calls=request.max_calls, dollars=request.max_dollars) if capped else None
        self._outside = progress.relay()
        self._total, self._done, self._chunk = total, 0, 0
        # Rows whose answers are stored fly past, and counting them would spoil the time left.
        self._latest = progress.Progress("Reading stored answers")
        self._truncated = self._without_context = self._without_score = 0
        self._languages: Counter[str] = Counter()
        self._has_verdict = False
        self._failures: Counter[tuple[Status, str]] = Counter()  # with their messages, until the first verdict
        self._error: str | None = None
        self.answered_by: Counter[str] = Counter()
        self._parts_begun = 0  # on this chunk

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        if not self._has_verdict:
            self._require_scores(posts)
            self._try_a_few(posts)
        self._chunk, self._parts_begun = len(posts), 0
        with progress.watched_by(self._hear):
            answers = self._ask(posts)
        self._done += len(posts)
        self._report(self._rows_done(0) if self._latest.total else self._latest)
        self._truncated += sum(answer.cut for answer in answers)
        self._without_context += sum(answer.context_ignored for answer in answers)
        self._languages.update(answer.language for answer in answers if answer.language)
        self.answered_by.update(name for each in answers if each.label and (name := each.extras.get("answered_by")))
        self._error = next((answer.message for answer in answers if answer.status == "error"), self._error)
        if not self._threshold:
            return answers
        self._without_score += sum(map(_lacks_score, answers))
        return [decided_at(answer, self._threshold) for answer in answers]

    def note(self, post: Post, answer: Prediction) -> str:
        """Say why a row has no verdict, what of it was not read, and whether the detector learnt from it."""
        if not post.text.strip():
            return NO_TEXT
        unmoved = [NO_SCORE] if self._threshold and _lacks_score(answer) else []
        return " ".join([*answer.notes(), *unmoved, *([OTHER_LANGUAGE] if answer.language else self._learnt(post))])

    def require_a_verdict(self) -> None:
        if self._has_verdict:
            return
        if self._languages and all(status == "unsupported" for status, _ in self._failures):
            raise SarcdemoError(f"No row got a verdict. {self._language_note()}")
        # A blank row is seldom the cause when a model failed too.
        status, message = max(self._failures, key=lambda each: (each[0] != "unsupported", self._failures[each]))
        cure = CURES.get(status, "Try another mode or another detector.")
        raise SarcdemoError(" ".join(f"No row got a verdict ({status}). {message} {cure}".split()))

    def _require_scores(self, posts: Sequence[Post]) -> None:
        """Refuse a threshold after a few answers, if they show that the detector gives no scores."""
        if self._threshold:
            few = list(dict.fromkeys(post for post in posts if post.text.strip()))[:SCORE_TRIAL_POSTS]
            verdicts = [answer for answer in self._ask(few) if answer.label]
            if verdicts and all(map(_lacks_score, verdicts)):
                raise no_scores(self._detector.info.name)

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
        ignored = [f"The detector does not read context, so it judged {counted(self._without_context, 'post')} alone."]
        languages = [self._language_note()] if self._languages else []
        unmoved = [f"The threshold could not move {counted(self._without_score, 'verdict')} without a score."]
        return [*languages, *failed, *cut, *ignored * bool(self._without_context), *unmoved * bool(self._without_score)]

    def _language_note(self) -> str:
        found = ", ".join(f"{language} ({count:,})" for language, count in self._languages.most_common(5))
        return f"The detector was not trained on the language of some posts: {found}. {ANY_LANGUAGE}"

    def _hear(self, now: progress.Progress | None) -> None:
        if now and now.step == prediction_cache.STEP and now.total:
            self._parts_begun += not now.done
            parts = len(self._detector.parts())  # each reports its own progress through the chunk
            done = min(max(self._parts_begun, 1), parts) - 1 + now.done / now.total
            now = self._rows_done(self._chunk * done / parts)
        self._report(now or self._latest)

    def _rows_done(self, in_chunk: float) -> progress.Progress:
        return progress.Progress("Labelling rows", min(self._done + int(in_chunk), self._total), self._total)

    def _report(self, now: progress.Progress) -> None:
        self._latest = now
        self._outside(now)
