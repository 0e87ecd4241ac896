"""Finds the columns of a predictions file that hold its predicted labels and its probabilities, and reads them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from sarcdemo.core import NON_SARCASTIC, SARCASTIC, Label, Prediction, label_of
from sarcdemo.data.columns.headings import words_of
from sarcdemo.data.columns.labels import Given, LabelValues
from sarcdemo.data.read_options import listed
from sarcdemo.data.tables.columns import LABEL_NAMES, SARCASTIC_WORDS, label_value, plain_name
from sarcdemo.errors import InputError

THRESHOLD = 0.5
BLANK = Prediction("unparsed", message="Its row in the file has no prediction.")
PREDICTION_WORDS = {"pred", "preds", "predict", "predicted", "prediction", "predictions", "verdict", "hat", "yhat"}
SCORE_WORDS = {"score", "scores", "p", "prob", "probs", "proba", "probability", "confidence", "conf"}
GOLD_WORDS = {"gold", "true", "truth", "actual", "target", "reference", "correct", "previous"}
OTHER_CLASS_WORDS = {"not", "non", "no", "neg", "negative", "sincere", "literal"}
_NUMBER = re.compile(r"(?P<number>[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(?P<percent>%?)", re.IGNORECASE)


def from_probability(probability: float) -> Prediction:
    return Prediction("ok", label_of(probability >= THRESHOLD), probability)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Sequence[Any]
    given: Given

    @cached_property
    def values(self) -> LabelValues:
        return LabelValues.of(self.cells, self.given)

    @cached_property
    def labels(self) -> list[Label | None]:
        return [self.values.label_of(cell) for cell in self.cells]

    @cached_property
    def numbers(self) -> list[float | None]:
        return list(map(_number, self.cells))

    @property
    def has_labels(self) -> bool:
        return bool(self.values.labels) and not self.values.unknown

    @cached_property
    def has_numbers(self) -> bool:
        return any(_number(value) not in (None, 0, 1) for value in self.values.unknown)

    @cached_property
    def first_wrong_score(self) -> int | None:
        """The position of the first cell that is neither blank nor a probability."""
        blank = {value for value, meaning in self.values.meanings.items() if meaning == "skip"}
        wrong = (at for at, number in enumerate(self.numbers) if number is None or not 0 <= number <= 1)
        return next((at for at in wrong if label_value(self.cells[at]) not in blank), None)

    @property
    def words(self) -> set[str]:
        return words_of(self.name)

    @property
    def stem(self) -> set[str]:
        """The words that `bert_prediction` and `bert_score` share."""
        return self.words - PREDICTION_WORDS - SCORE_WORDS - {"label", "labels", "y"}


@dataclass(frozen=True)
class Answers:
    predictions: list[Prediction]  # one for each row
    gold: list[Label | None] | None  # the file's copy of the dataset's labels
    notes: list[str]


@dataclass(frozen=True)
class AnswerColumns:
    """The columns of a file that are not its posts or its ids."""

    name: str  # as in predictions/FILE
    numbers: Sequence[int]  # of the rows
    columns: Mapping[str, Column]
    repeats_the_truth: Callable[[Sequence[Label | None]], bool]
    is_a_dataset: bool  # it has a `split` column, or is the dataset's own file
    chosen: str | None = None

    def read(self) -> Answers:
        main = self.columns[self.chosen] if self.chosen else self._find()
        gold = next((each.labels for each in self._gold if each is not main), None)
        is_score = main.has_numbers and not (main.values.labels and _are_whole(main.numbers))
        if is_score or (main.words & SCORE_WORDS and not main.has_labels):
            self._require_probabilities(main)
            predictions = [BLANK if p is None else from_probability(p) for p in main.numbers]
            return Answers(predictions, gold, [f"Took the probability of sarcasm from {main.name!r}, cut at 0.5."])
        if unknown := main.values.unknown:
            first = next(at for at, cell in enumerate(main.cells) if label_value(cell) == unknown[0])
            main.values.require_known(self._place(main, first))
        scores, notes = self._scores_beside(main)
        predictions = [
            Prediction("ok", label, score) if label else BLANK for label, score in zip(main.labels, scores, strict=True)
        ]
        unscored = [each.score is None for each in predictions if each.label]
        if 0 < (count := sum(unscored)) < len(unscored):
            notes.append(f"The score is blank beside {count:,} of its labels, so there is no AUC.")
        return Answers(predictions, gold, [f"Took the prediction from {main.name!r}.", *notes])

    @cached_property
    def _named(self) -> list[Column]:
        """The columns whose heading says that they hold predictions."""
        is_labelled = "sarcasm_status" in self.columns or "sarcasm_score" in self.columns
        return [
            column
            for column in self.columns.values()
            if not column.words & (SCORE_WORDS | GOLD_WORDS)
            and (column.words & PREDICTION_WORDS or (is_labelled and column.name == "sarcasm_label"))
        ]

    @cached_property
    def _scores(self) -> list[Column]:
        headed = [column for column in self.columns.values() if column.words & SCORE_WORDS]
        headed = [each for each in headed if not each.words & (OTHER_CLASS_WORDS | GOLD_WORDS) and each.name[-1] != "0"]
        return [*headed, *(each for each in self._named if each.has_numbers and each.first_wrong_score is None)]

    @cached_property
    def _others(self) -> list[Column]:
        taken = {column.name for column in (*self._named, *self._scores)}
        return [each for each in self.columns.values() if each.name not in taken and not each.words & SCORE_WORDS]

    @cached_property
    def _gold(self) -> list[Column]:
        return [column for column in self._others if column.has_labels and self.repeats_the_truth(column.labels)]

    def _find(self) -> Column:
        if named := [column for column in self._named if column not in self._scores]:
            return self._only([column for column in named if column.has_labels] or named)
        others = [each for each in self._others if not each.words & GOLD_WORDS and each not in self._gold]
        headed = [column for column in others if plain_name(column.name) in LABEL_NAMES]
        unheaded = [
            column
            for column in others
            if column not in headed and (column.has_labels or (column.has_numbers and column.first_wrong_score is None))
        ]
        # Beside `label`, a `score` that is never below a half is more likely a confidence in that label.
        doubtful = [] if self.is_a_dataset or not any(map(_is_a_confidence, self._scores)) else self._gold
        if headed and not unheaded and (not self._scores or self._scores_beside(headed[0], strictly=True)[1]):
            return self._only(headed)
        if found := [*headed, *doubtful, *self._scores, *unheaded]:
            usable = [column for column in found if column not in self._scores or column.first_wrong_score is None]
            return self._only(found if headed else usable or found)
        if len(self._gold) == len(self.columns) == 1 and not self.is_a_dataset:
            return self._gold[0]
        gold = f" Its {listed(each.name for each in self._gold)} repeats the dataset's labels." if self._gold else ""
        raise InputError(
            f"Found no predictions in {self.name}.{gold} Add a column 'prediction' with labels, or 'score' with "
            f"probabilities of sarcasm. To choose a column, write {self.name}:COLUMN."
        )

    def _only(self, found: Sequence[Column]) -> Column:
        if len(found) > 1:
            raise InputError(
                f"The predictions of {self.name} could be in {listed((each.name for each in found), 'or')}. "
                f"Choose one, as in {self.name}:{found[-1].name}"
            )
        return found[0]

    def _scores_beside(self, main: Column, strictly: bool = False) -> tuple[Sequence[float | None], list[str]]:
        """Find the probabilities that go with the labels. Their heading, and how they lie, must show that they do."""
        none: list[float | None] = [None] * len(main.cells)
        scores = [column for column in self._scores if column is not main]
        found = [column for column in scores if column.stem == main.stem]
        found = found or [column for column in scores if column.stem <= SARCASTIC_WORDS | {"pos", "positive"}]
        if len(found) != 1 or all(number is None for number in found[0].numbers):
            unused = [] if strictly or len(found) == 1 or not scores else [listed(each.name for each in scores)]
            return none, [f"Did not read {names}: it is unclear which scores go with those." for names in unused]
        (column,) = found
        high, low = (_scores_of(label, main, column) for label in (SARCASTIC, NON_SARCASTIC))
        is_cut = max(low, default=0) <= min(high, default=1)
        if (at := column.first_wrong_score) is not None:
            cell = f"row {self.numbers[at]:,} has {label_value(column.cells[at])[:40]!r}"
            return none, [] if strictly else [f"Did not read {column.name!r}, since {cell}, which is no probability."]
        if low and _is_a_confidence(column) and column.name != "sarcasm_score" and (not is_cut or max(low) > 0.75):
            turned = zip(main.labels, column.numbers, strict=True)
            return [1 - p if p is not None and label == NON_SARCASTIC else p for label, p in turned], [
                f"Took {column.name!r} as the probability of the predicted label, since it is never below 0.5."
            ]
        if is_cut or (not strictly and fmean(high) > fmean(low)):
            return column.numbers, [f"Took the probability of sarcasm from {column.name!r}."]
        return none, [] if strictly else [f"Did not read {column.name!r}, which is lower for the sarcastic rows."]

    def _require_probabilities(self, column: Column) -> None:
        if (at := column.first_wrong_score) is not None:
            raise InputError(
                f"{self._place(column, at)}: {label_value(column.cells[at])[:40]!r} is not a probability from 0 to 1. "
                f"Convert logits with a sigmoid, or choose another column, as in {self.name}:COLUMN."
            )

    def _place(self, column: Column, at: int) -> str:
        return f"The column {column.name!r} of {self.name}, row {self.numbers[at]:,} of the data"


def _number(cell: Any) -> float | None:
    """Read a number with a decimal point or comma, or a percentage."""
    if not (found := _NUMBER.fullmatch(unicodedata.normalize("NFKC", label_value(cell)).replace("\u2212", "-"))):
        return None
    return float(found["number"].replace(",", ".")) / (100 if found["percent"] else 1)


def _are_whole(numbers: Collection[float | None]) -> bool:
    return all(number is None or number.is_integer() for number in numbers)


def _is_a_confidence(column: Column) -> bool:
    numbers = [number for number in column.numbers if number is not None]
    return bool(numbers) and THRESHOLD <= min(numbers) <= max(numbers) <= 1


def _scores_of(label: Label, labels: Column, scores: Column) -> list[float]:
    return [p for each, p in zip(labels.labels, scores.numbers, strict=True) if each == label and p is not None]
