"""Computes the metrics, over row weights so that one pass scores a whole block of bootstrap samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sarcdemo.core import SARCASTIC, Label, Prediction
from sarcdemo.evaluation.results import METRICS, Bin, Calibration, Confusion, Metrics

RESAMPLES = 1_000
BLOCK_CELLS = 1_000_000  # resamples times rows in memory at once
ROC_POINTS = 200
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Answers:
    """One run's answers beside the truth, as arrays over rows."""

    truth: np.ndarray  # is it sarcastic?
    said: np.ndarray  # the wrong label where there was no answer
    answered: np.ndarray
    scores: np.ndarray | None  # None unless every answer has one; the worst possible where there was no answer

    @classmethod
    def of(cls, labels: Sequence[Label], predictions: Sequence[Prediction]) -> "Answers":
        truth = np.array([label == SARCASTIC for label in labels])
        answered = np.array([each.label is not None for each in predictions])
        said = np.where(answered, [each.label == SARCASTIC for each in predictions], ~truth)
        scores = np.array([each.score for each in predictions], dtype=float)
        scored = answered.any() and not np.isnan(scores[answered]).any()
        return cls(truth, said, answered, np.where(answered, scores, np.where(truth, -1, 2)) if scored else None)

    @property
    def right(self) -> np.ndarray:
        return self.said == self.truth

    @property
    def cells(self) -> np.ndarray:
        """One-hot rows, with a column for each of tn, fp, fn and tp."""
        return np.eye(4)[2 * self.truth + self.said]


def measure(answers: Answers) -> Metrics:
    values = _weighted(answers, np.ones((1, len(answers.truth))))[:, 0]
    return {name: None if np.isnan(value) else float(value) for name, value in zip(METRICS, values, strict=True)}


def f1_macro(cells: np.ndarray) -> np.ndarray:
    """Compute macro F1 from counts whose last axis is tn, fp, fn and tp."""
    tn, fp, fn, tp = np.moveaxis(cells, -1, 0)
    return (_ratio(2 * tp, 2 * tp + fp + fn) + _ratio(2 * tn, 2 * tn + fp + fn)) / 2


def confusion(answers: Answers) -> Confusion:
    tn, fp, fn, tp = map(int, answers.cells.sum(axis=0))
    return Confusion(tn=tn, fp=fp, fn=fn, tp=tp)


def intervals(runs: Sequence[Answers]) -> dict[str, tuple[float, float]]:
    """Compute 95% percentile intervals for the mean over runs. Every system on a dataset gets the same resamples."""
    blocks = [np.mean([_weighted(run, weights) for run in runs], axis=0) for weights in _resamples(len(runs[0].truth))]
    found = {}
    for name, values in zip(METRICS, np.hstack(blocks), strict=True):
        if len(defined := values[~np.isnan(values)]):
            low, high = np.percentile(defined, [2.5, 97.5])
            found[name] = float(low), float(high)
    return found


def roc(answers: Answers) -> list[tuple[float, float]]:
    if answers.scores is None or answers.truth.all() or not answers.truth.any():
        return []
    sarcastic, sincere = _by_score(answers, np.ones((1, len(answers.truth))))
    false, true = (np.r_[0, counts[0, ::-1].cumsum()] / counts.sum() for counts in (sincere, sarcastic))
    kept = np.unique(np.linspace(0, len(false) - 1, ROC_POINTS).round().astype(int))
    return list(zip(false[kept].round(4).tolist(), true[kept].round(4).tolist(), strict=True))


def calibration(answers: Answers) -> Calibration | None:
    """Compute the expected calibration error and the Brier score over the answered rows."""
    if answers.scores is None:
        return None
    scores, truth = answers.scores[answers.answered], answers.truth[answers.answered]
    places = np.minimum((scores * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    bins = [
        Bin(rows=int(inside.sum()), mean_score=scores[inside].mean(), share_sarcastic=truth[inside].mean())
        for inside in (places == place for place in np.unique(places))
    ]
    ece = sum(each.rows * abs(each.mean_score - each.share_sarcastic) for each in bins) / len(scores)
    return Calibration(ece=ece, brier=np.mean((scores - truth) ** 2), bins=bins)


def _resamples(rows: int) -> Iterator[np.ndarray]:
    """Yield blocks of bootstrap resamples, each resample as how often it drew each row."""
    random = np.random.default_rng(0)
    block = max(1, BLOCK_CELLS // rows)
    for start in range(0, RESAMPLES, block):
        drawn = random.integers(rows, size=(min(block, RESAMPLES - start), rows))
        drawn += np.arange(len(drawn))[:, None] * rows
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _weighted(answers: Answers, weights: np.ndarray) -> np.ndarray:
    """Compute the metrics: a row for each of METRICS and a column for each row of `weights`; NaN where undefined."""
    cells = weights @ answers.cells
    tn, fp, fn, tp = cells.T
    rows = tn + fp + fn + tp
    values = {
        "accuracy": (tp + tn) / rows,
        "precision": _ratio(tp, tp + fp),
        "recall": _ratio(tp, tp + fn),
        "f1_sarcastic": _ratio(2 * tp, 2 * tp + fp + fn),
        "f1_macro": f1_macro(cells),
        "auc": np.full(len(weights), np.nan),
        "coverage": weights @ answers.answered.astype(float) / rows,
        "precision_macro": (_ratio(tp, tp + fp) + _ratio(tn, tn + fn)) / 2,
        "recall_macro": (_ratio(tp, tp + fn) + _ratio(tn, tn + fp)) / 2,
    }
    if answers.scores is not None:
        sarcastic, sincere = _by_score(answers, weights)
        outranked = sincere.cumsum(axis=1) - sincere / 2  # a tie counts half
        values["auc"] = _ratio((sarcastic * outranked).sum(axis=1), (tp + fn) * (tn + fp), np.nan)
    return np.array([values[name] for name in METRICS])


def _by_score(answers: Answers, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sum the weight of the sarcastic rows, and of the others, at each distinct score from the lowest."""
    assert answers.scores is not None
    order = np.argsort(answers.scores)
    _, starts = np.unique(answers.scores[order], return_index=True)
    ordered = weights.take(order, axis=1)
    sarcastic = np.add.reduceat(ordered * answers.truth[order], starts, axis=1)
    return sarcastic, np.add.reduceat(ordered, starts, axis=1) - sarcastic


def _ratio(part: np.ndarray, whole: np.ndarray, empty: float = 0.0) -> np.ndarray:
    return np.divide(part, whole, out=np.full(part.shape, empty), where=whole > 0)
