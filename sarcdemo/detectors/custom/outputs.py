"""Reads what a user's code returns: probabilities, labels or predictions, in a list or an array."""

import math
import reprlib
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from numbers import Real
from typing import Any

from sarcdemo.core import LABELS, Prediction, label_of
from sarcdemo.data.predictions.answers import from_probability
from sarcdemo.data.tables.columns import LABEL_WORDS, label_word
from sarcdemo.errors import InputError

NO_ANSWER = Prediction("refused", message="It gave no answer for this post.")
WANTED = "Return the probability of sarcasm from 0 to 1, a label such as 'sarcastic', True or False, or 1 or 0."


def as_list(output: Any) -> Any:
    """Turn an array, a tensor, a Series or a generator into a list. Anything else comes back as it is."""
    if hasattr(output, "tolist"):
        return output.tolist() if getattr(output, "ndim", 1) else [output.tolist()]  # one answer, squeezed
    is_a_sequence = isinstance(output, Iterable) and not isinstance(output, str | bytes | Mapping | Set)
    return list(output) if is_a_sequence and not hasattr(output, "columns") else output


def read(name: str, output: Any, texts: list[str]) -> list[Prediction]:
    """Make a prediction of each answer in `as_list`'s output, or say which one is wrong."""
    if not isinstance(output, list):
        raise InputError(
            f"{name} returned {reprlib.repr(output)}, which is no list. "
            "It is given a list of posts, and must return a list or an array with one answer for each."
        )
    if len(output) != len(texts):
        raise InputError(
            f"{name} returned {len(output):,} answer{'s' * (len(output) != 1)} for {len(texts):,} "
            f"post{'s' * (len(texts) != 1)}. It must return one for each post that it is given, in the same order."
        )
    values = [_plain(value) for value in output]
    among_probabilities = any(isinstance(value, float) and 0 < value < 1 for value in values)
    predictions = []
    for text, value in zip(texts, values, strict=True):
        if (prediction := _prediction(value, among_probabilities)) is None:
            raise InputError(f"{name} returned {reprlib.repr(value)} for {text[:60]!r}. {_cure(value)}")
        predictions.append(prediction)
    return predictions


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return _plain(value[0]) if isinstance(value, list | tuple) and len(value) == 1 else value


def _prediction(value: Any, among_probabilities: bool) -> Prediction | None:
    match value:
        case None:
            return NO_ANSWER
        case Prediction(label=label, score=score) if label in (*LABELS, None):
            return value if score is None else replace(value, score=float(score))
        case str() if label_word(value) in LABEL_WORDS:
            label = LABEL_WORDS[label_word(value)]
            return Prediction("ok", label) if label else NO_ANSWER
        case bool():
            return Prediction("ok", label_of(value))
        case int() if value in (0, 1) and not among_probabilities:  # `min(1, p)` gives an int too
            return Prediction("ok", label_of(value == 1))
        case Real() if 0 <= float(value) <= 1:
            return from_probability(float(value))
    return None


def _cure(value: Any) -> str:
    match value:
        case float() if math.isnan(value):
            return "NaN is no probability. Find where it arises, or return None for a post that has no answer."
        case Real():
            return "A probability lies between 0 and 1. If this is a logit, apply a sigmoid or a softmax."
        case list() | tuple():
            return "Return only the sarcastic class's probability, such as probabilities[:, 1]."
    return WANTED
