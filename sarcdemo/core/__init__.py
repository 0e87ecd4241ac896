"""The types that every layer shares."""

from sarcdemo.core.detector import Detector, DetectorInfo, Estimate, Options
from sarcdemo.core.modes import DEFAULT_MODE, MODES
from sarcdemo.core.modes.mode import Mode
from sarcdemo.core.post import (
    LABELS,
    MAX_CONTEXT_CHARACTERS,
    MAX_CONTEXT_TURNS,
    MAX_TEXT_CHARACTERS,
    NON_SARCASTIC,
    SARCASTIC,
    Example,
    Label,
    Picture,
    Post,
    check_post,
    digest,
    label_of,
    text_key,
)
from sarcdemo.core.prediction import UNSURE_MARGIN, Prediction, Status, Verdict

__all__ = [
    "DEFAULT_MODE",
    "LABELS",
    "MAX_CONTEXT_CHARACTERS",
    "MAX_CONTEXT_TURNS",
    "MAX_TEXT_CHARACTERS",
    "MODES",
    "NON_SARCASTIC",
    "SARCASTIC",
    "UNSURE_MARGIN",
    "Detector",
    "DetectorInfo",
    "Estimate",
    "Example",
    "Label",
    "Mode",
    "Options",
    "Picture",
    "Post",
    "Prediction",
    "Status",
    "Verdict",
    "check_post",
    "digest",
    "label_of",
    "text_key",
]
