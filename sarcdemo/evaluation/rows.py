"""A finished run row by row, for the error browser and for `eval --rows`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sarcdemo.core import SARCASTIC, Label, Post, Prediction, Verdict, digest
from sarcdemo.errors import InputError
from sarcdemo.evaluation.results import Results, Score, SeedRun
from sarcdemo.evaluation.samples import Sample, load_sample
from sarcdemo.predicting import prediction_cache
from sarcdemo.storage import predictions as store

Show = Literal["all", "wrong", "missed", "false alarm", "disagreement", "unanswered"]


@dataclass(frozen=True)
class ScoredRow:
    position: int  # among the rows scored: the row's id within its dataset
    post: Post
    label: Label  # the dataset's
    verdicts: dict[str, Verdict]  # by Score.system, from its first seed
    context_withheld: bool = False  # from every system

    def wrong(self, system: str | None = None) -> bool:
        """Whether this system, or any, gave no label or the wrong one."""
        return any(prediction.label != self.label for prediction in self._predictions(system))

    def unanswered(self, system: str | None = None) -> bool:
        return any(prediction.label is None for prediction in self._predictions(system))

    @property
    def disagreement(self) -> bool:
        return len({prediction.label for prediction in self._predictions(None)} - {None}) > 1

    def confidence(self, system: str | None = None) -> float | None:
        """The probability that this system gave its own label, or the mean over the wrong systems, or else over all."""
        predictions = self._predictions(system)
        scores = [
            prediction.score if prediction.label == SARCASTIC else 1 - prediction.score
            for prediction in [each for each in predictions if each.label != self.label] or predictions
            if prediction.score is not None and prediction.label
        ]
        return sum(scores) / len(scores) if scores else None

    def _predictions(self, system: str | None) -> list[Prediction]:
        return [verdict.prediction for name, verdict in self.verdicts.items() if system in (None, name)]


def sample_of(results: Results, dataset: str) -> Sample:
    """Read again the rows that a run scored."""
    summary = results.dataset(dataset)
    file = summary.file or dataset  # its full path, since the run may have been in another folder
    suite = results.suite.model_copy(update={"datasets": (file,), "files": {file: results.suite.options_of(dataset)}})
    sample = load_sample(file, suite)
    if sample.sha256 != summary.sha256:
        raise InputError(f"{dataset} has changed since this run. Run the benchmark again to browse its rows.")
    return sample


def load_rows(results: Results, dataset: str) -> list[ScoredRow]:
    """Join the dataset to the stored answers, without loading a model."""
    sample = sample_of(results, dataset)
    columns = {score.system: _verdicts(score, sample) for score in results.scores if score.dataset == dataset}
    withheld = True not in results.suite.context
    return [
        ScoredRow(position, post, label, {system: column[position] for system, column in columns.items()}, withheld)
        for position, (post, label) in enumerate(zip(sample.posts, sample.labels, strict=True))
    ]


def select(
    rows: Sequence[ScoredRow],
    show: Show = "all",
    system: str | None = None,
    confidence: tuple[float, float] | None = None,
) -> list[ScoredRow]:
    """Select the rows that match, the most confident first. `system` narrows all but "disagreement" to one system."""
    tests = {
        "all": lambda row: True,
        "wrong": lambda row: row.wrong(system),
        "missed": lambda row: row.wrong(system) and row.label == SARCASTIC,
        "false alarm": lambda row: row.wrong(system) and row.label != SARCASTIC,
        "disagreement": lambda row: row.disagreement,
        "unanswered": lambda row: row.unanswered(system),
    }
    matches = [(row.confidence(system), row) for row in rows if tests[show](row)]
    if confidence:
        matches = [(sure, row) for sure, row in matches if sure is not None and confidence[0] <= sure <= confidence[1]]
    return [row for _, row in sorted(matches, key=lambda match: -(match[0] or 0))]


def save_each(fingerprint: str, posts: Sequence[Post], answers: Sequence[Prediction]) -> None:
    """Store an answer for each row, since a file of predictions may differ between the rows of one post."""
    repeats = _keys_of_repeats(posts)
    with store.saving(fingerprint) as save:
        save((repeats.get(at) or post.key, answers[at]) for at, post in enumerate(posts))


def _keys_of_repeats(posts: Sequence[Post]) -> dict[int, str]:
    """Make a key of its own for each row that repeats an earlier post."""
    seen, keys = Counter[str](), {}
    for position, key in enumerate(post.key for post in posts):
        if seen[key]:
            keys[position] = digest([key, seen[key]])
        seen[key] += 1
    return keys


def stored_predictions(score: Score, run: SeedRun, sample: Sample) -> list[Prediction]:
    posts = sample.as_given(score.picture, score.context)
    found, repeats = prediction_cache.recall(run.fingerprint, score.mode, posts), _keys_of_repeats(posts)
    own = store.read(run.fingerprint, list(repeats.values()))
    found = [own.get(repeats.get(position, ""), each) for position, each in enumerate(found)]
    if score.context == "ignored":
        found = [
            replace(each, context_ignored=bool(post.context)) for each, post in zip(found, sample.posts, strict=True)
        ]
    return found


def _verdicts(score: Score, sample: Sample) -> list[Verdict]:
    run = score.runs[0]
    return [
        Verdict(score.detector, score.mode, run.fingerprint, each) for each in stored_predictions(score, run, sample)
    ]
