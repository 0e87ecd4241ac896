"""Platt scaling, so that a score of 0.8 is right about eight times in ten."""

import logging
from collections import Counter
from collections.abc import Sequence

from sklearn.linear_model import LogisticRegression

from sarcdemo.runtime.checkpoint import Calibration

MIN_ROWS_OF_A_CLASS = 25
log = logging.getLogger(__name__)


def calibrate(logits: Sequence[float], targets: Sequence[float], sources: Sequence[str]) -> Calibration | None:
    """Fit on validation rows, each source weighing the same. None when they cannot support a fit."""
    if min(sum(targets), len(targets) - sum(targets)) < MIN_ROWS_OF_A_CLASS:
        log.warning("The scores are not calibrated: that needs %d validation rows of each label.", MIN_ROWS_OF_A_CLASS)
        return None
    sizes = Counter(sources)
    weights = [len(sources) / len(sizes) / sizes[source] for source in sources]
    fitted = LogisticRegression().fit([[logit] for logit in logits], targets, sample_weight=weights)
    scale, shift = float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
    if scale <= 0:
        log.warning("The scores are not calibrated: the model does no better than chance on the validation rows.")
        return None
    return Calibration(scale=round(scale, 5), shift=round(shift, 5))
