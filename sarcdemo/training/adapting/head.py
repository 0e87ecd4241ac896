"""Fits a small head on a frozen model's features and its own logit: logistic regression, shrunk toward that model."""

from dataclasses import dataclass

import numpy as np

PENALTIES = (1e4, 10, 3, 1, 0.3, 0.1, 0.03, 0.01)  # on the features' weights; the first all but leaves them out
LOGIT_PENALTY = 2.0  # on changing the scale and the bias of the parent's logit
COMPONENTS = 128  # the features' principal components that are used
THRESHOLDS = np.linspace(0.2, 0.8, 31).round(2)
PULL_TO_HALF = 0.02  # macro F1 for each unit of threshold, which settles near ties
FOLDS = 10


@dataclass(frozen=True)
class LinearHead:
    """The new logit is `scale` times the parent's, plus `weights` times the features, plus `bias`."""

    scale: float
    weights: np.ndarray
    bias: float
    threshold: float
    penalty: float

    def logits(self, features: np.ndarray, parent_logits: np.ndarray | float) -> np.ndarray:
        return self.scale * parent_logits + features @ self.weights + self.bias


def fit_head(features: np.ndarray, logits: np.ndarray, truth: np.ndarray) -> LinearHead:
    """Fit a head with the penalty that has the lowest loss in leave-one-out cross-validation."""
    centre, projection = _components(features)
    inputs = np.column_stack([np.ones(len(logits)), logits, (features - centre) @ projection])
    fits, change = [], np.zeros(inputs.shape[1])
    for penalty in PENALTIES:
        penalties = np.array([LOGIT_PENALTY] * 2 + [penalty] * projection.shape[1])
        change, left_out = _fit(inputs, logits, truth, penalties, change)
        fits.append((np.logaddexp(0, np.where(truth, -left_out, left_out)).mean(), penalty, change, left_out))
    _, penalty, change, left_out = min(fits, key=lambda fit: fit[0])
    weights = projection @ change[2:]
    threshold = best_threshold(_sigmoid(left_out))
    return LinearHead(1 + float(change[1]), weights, float(change[0] - centre @ weights), threshold, penalty)


def best_threshold(scores: np.ndarray) -> float:
    """Choose the threshold with the best macro F1 if these scores are calibrated. Labels would give a noisier one."""
    called = scores >= THRESHOLDS[:, None]
    hits, passes = called @ scores, ~called @ (1 - scores)
    mistakes = len(scores) - hits - passes + 1e-9
    expected = hits / (2 * hits + mistakes) + passes / (2 * passes + mistakes)
    return float(THRESHOLDS[np.argmax(expected - PULL_TO_HALF * abs(THRESHOLDS - 0.5))])


def held_out_heads(features: np.ndarray, logits: np.ndarray, truth: np.ndarray, groups: np.ndarray) -> list[LinearHead]:
    """Give each post a head whose weights, penalty and threshold were all fitted without the post's group."""
    folds = np.unique(groups, return_inverse=True)[1] % FOLDS
    heads = {fold: fit_head(*(each[folds != fold] for each in (features, logits, truth))) for fold in set(folds)}
    return [heads[fold] for fold in folds]


def _components(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the centre, and the projection onto the standardised features' components that gives rows of length 1."""
    centre, spread = features.mean(0), features.std(0) + 1e-4
    _, sizes, directions = np.linalg.svd((features - centre) / spread, full_matrices=False)
    length = np.sqrt((sizes[:COMPONENTS] ** 2).sum() / len(features))
    return centre, directions[:COMPONENTS].T / spread[:, None] / max(length, 1)


def _fit(
    inputs: np.ndarray, offsets: np.ndarray, truth: np.ndarray, penalties: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Run Newton's method from `weights`. Also returns each row's logit without that row, to one Newton step."""
    for _ in range(50):
        scores = _sigmoid(offsets + inputs @ weights)
        curvatures = scores * (1 - scores)
        hessian = (inputs.T * curvatures) @ inputs + np.diag(penalties)
        step = np.linalg.solve(hessian, inputs.T @ (scores - truth) + penalties * weights)
        moved = np.abs(inputs @ step).max()
        weights = weights - step / max(1, moved / 2)  # a full step can overshoot
        if moved < 0.02:
            break
    reach = (inputs * np.linalg.solve(hessian, inputs.T).T).sum(1)
    return weights, offsets + inputs @ weights + (scores - truth) * reach / (1 - curvatures * reach)


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2
