"""The results of a benchmark run, as they are stored in JSON. Metrics go from 0 to 1."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from sarcdemo.errors import InputError
from sarcdemo.evaluation.suite import Suite

FORMAT_VERSION = 1
SIGNIFICANT = 0.05
LATER_METRICS = ("precision_macro", "recall_macro")  # results from version 0.1.0 have none
METRICS = ("accuracy", "precision", "recall", "f1_sarcastic", "f1_macro", "auc", "coverage", *LATER_METRICS)

Metrics = dict[str, float | None]  # by the names in METRICS; None where undefined, such as `auc` without scores
PictureUse = Literal["seen", "words", "ignored"]
ContextUse = Literal["read", "withheld", "ignored"]  # the last for a detector that cannot read it


class Confusion(BaseModel):
    """A confusion matrix, with sarcastic as the positive class. An unanswered row counts in `fn` or `fp`."""

    tn: int
    fp: int
    fn: int
    tp: int


class Bin(BaseModel):
    rows: int
    mean_score: float
    share_sarcastic: float


class Calibration(BaseModel):
    ece: float  # expected calibration error over ten equal bins
    brier: float
    bins: list[Bin]  # those that hold rows


class SeedRun(BaseModel):
    seed: int
    fingerprint: str
    metrics: Metrics
    checkpoint: str | None = None  # the folder, if the suite trained it


class Caution(BaseModel):
    kind: Literal["collapsed", "floor", "seen", "unanswered", "cut", "context", "file", "split"]
    message: str


class Score(BaseModel):
    """One system on one dataset. Metrics are means over seeds; counts and curves are those of the first seed."""

    system: str  # the row's name in a table: the same on every dataset, and unique within one
    detector: str
    mode: str | None = None
    shots: int | None = None  # in few-shot and cot
    pool: str | None = None  # the dataset that gave its demonstrations, or that baseline/tfidf learnt from
    picture: PictureUse | None = None  # what it got of a dataset's pictures
    context: ContextUse | None = None  # None where the posts have no earlier turns
    trained_on: list[str] = Field(default_factory=list)  # dataset names, for the trained-on by tested-on grid
    varied: str | None = None  # the recipe key along a curve,
    value: Any = None  # and its value here
    dataset: str
    n: int
    metrics: Metrics
    intervals: dict[str, tuple[float, float]]  # 95%, from a bootstrap over rows; lacks undefined metrics
    spread: dict[str, float] = Field(default_factory=dict)  # standard deviation over seeds; empty for one seed
    runs: list[SeedRun]
    confusion: Confusion
    roc: list[tuple[float, float]] = Field(default_factory=list)  # (false, true) positive rates
    calibration: Calibration | None = None
    unanswered: dict[str, int] = Field(default_factory=dict)  # rows by status
    unparsed_as_news: Metrics | None = None  # headline mode, scored the LoRA paper's way
    seen_in_training: int | None = None  # test rows; None when its training rows are unknown
    input_tokens: int = 0  # these three cover all seeds, and answers stored by earlier runs
    output_tokens: int = 0
    dollars: float | None = None
    warnings: list[Caution] = Field(default_factory=list)


class Published(BaseModel):
    """A figure from the literature, or a human score."""

    system: str
    dataset: str
    value: float
    kind: Literal["f1_sarcastic", "f1_macro", "unclear"]  # of F1
    same_split: bool  # the very test rows that were scored here
    human: bool = False
    mode: str | None = None
    source: str
    note: str = ""


class DatasetSummary(BaseModel):
    name: str  # as in Score.dataset: a catalog name, or the file as it was given
    file: str | None = None  # that file's full path
    sha256: str
    n: int  # rows scored
    test_rows: int  # more than `n` when a sample was scored
    sarcastic: int
    floors: dict[str, Metrics]  # the scores of the trivial baselines `always` and `hashtag`, on the rows scored
    published: list[Published] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)  # to show the user, such as the rows of their file that were skipped

    def best_baseline(self, metric: str) -> tuple[float, str]:
        """Return the best trivial baseline's score and name."""
        return max((scores[metric] or 0, name) for name, scores in self.floors.items())

    def beats_baselines(self, metrics: Metrics, metric: str) -> bool:
        # A mean of equal scores may differ from them in the last bit.
        return (metrics[metric] or 0) > self.best_baseline(metric)[0] + 1e-9


class Difference(BaseModel):
    """How far one system's macro F1 is above another's, with a paired permutation test."""

    dataset: str
    first: str  # as in Score.system
    second: str
    f1_macro: float  # the first's, less the second's
    interval: tuple[float, float]  # 95%, from a paired bootstrap
    p: float
    p_holm: float  # corrected for all the pairs on this dataset

    @property
    def is_clear(self) -> bool:
        return self.p_holm < SIGNIFICANT

    def seen_from(self, system: str) -> "Difference":
        """Give the same test with `system` as the first."""
        if system == self.first:
            return self
        low, high = self.interval
        turned = {"first": self.second, "second": self.first, "f1_macro": -self.f1_macro, "interval": (-high, -low)}
        return self.model_copy(update=turned)


class Comparison(BaseModel):
    """McNemar's exact test of two systems' accuracy, on their first seeds."""

    dataset: str
    first: str  # as in Score.system
    second: str
    only_first_right: int
    only_second_right: int
    p: float
    p_holm: float  # corrected for all the pairs on this dataset


class Failure(BaseModel):
    """A detector that could not be scored. `dataset` is None when it failed on several."""

    detector: str
    dataset: str | None = None
    message: str

    @property
    def line(self) -> str:
        return f"{self.detector}{f' on {self.dataset}' if self.dataset else ''}: {self.message}"


class Provenance(BaseModel):
    finished: str  # ISO 8601, UTC
    seconds: float
    versions: dict[str, str]  # sarcdemo, Python and the libraries that decide answers
    platform: str


class Results(BaseModel):
    format_version: int = FORMAT_VERSION
    suite: Suite
    datasets: list[DatasetSummary]
    scores: list[Score]
    differences: list[Difference] = Field(default_factory=list)  # results from version 0.1.0 have none
    comparisons: list[Comparison] = Field(default_factory=list)
    failures: list[Failure] = Field(default_factory=list)
    provenance: Provenance

    @classmethod
    def read(cls, values: dict[str, Any]) -> "Results":
        """Read results from a job's result, or any other `model_dump(mode="json")`."""
        if values.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError("These results were made by a newer sarcdemo. Upgrade sarcdemo to read them.")
        return cls.model_validate(values)

    def dataset(self, name: str) -> DatasetSummary:
        return next(summary for summary in self.datasets if summary.name == name)

    def differences_of(self, score: Score) -> list[Difference]:
        """List the tests of one score against the others on its dataset, each with it as the first."""
        return [
            pair.seen_from(score.system)
            for pair in self.differences
            if pair.dataset == score.dataset and score.system in (pair.first, pair.second)
        ]

    def is_winner(self, score: Score) -> bool:
        """Say whether its macro F1 is clearly above that of every other system on its dataset."""
        tests = self.differences_of(score)
        return bool(tests) and all(test.is_clear and test.f1_macro > 0 for test in tests)

    def records(self) -> list[dict[str, Any]]:
        """Make one flat record for each score, which `eval --json` prints and `sarcdemo.evaluate` returns."""
        return [self._record(score) for score in self.scores]

    def _record(self, score: Score) -> dict[str, Any]:
        dataset = self.dataset(score.dataset)
        head = {"detector": score.detector, "mode": score.mode, "dataset": score.dataset, "n": score.n}
        rest = score.model_dump(mode="json", exclude={"metrics", "roc", "calibration", "warnings", *head})
        return {
            **head,
            **{name: score.metrics.get(name) for name in METRICS},
            **rest,
            "ece": score.calibration.ece if score.calibration else None,
            "brier": score.calibration.brier if score.calibration else None,
            "floors": dataset.floors,
            "warnings": [warning.message for warning in score.warnings],
            "differences": [self._difference(test) for test in self.differences_of(score)],
            "mcnemar": self._tests_of(score),
            "dataset_sha256": dataset.sha256,
        }

    def _difference(self, test: Difference) -> dict[str, Any]:
        other = next(score for score in self.scores if (score.dataset, score.system) == (test.dataset, test.second))
        figures = test.model_dump(mode="json", include={"f1_macro", "interval", "p", "p_holm"})
        return {"detector": other.detector, "mode": other.mode, "system": other.system, **figures}

    def _tests_of(self, score: Score) -> list[dict[str, Any]]:
        return [
            {"against": pair.second if pair.first == score.system else pair.first, "p": pair.p, "p_holm": pair.p_holm}
            for pair in self.comparisons
            if pair.dataset == score.dataset and score.system in (pair.first, pair.second)
        ]
