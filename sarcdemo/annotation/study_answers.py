"""Adds to an export what a paid study recorded beside its labels."""

from collections import defaultdict
from statistics import mean
from typing import Any

from sarcdemo.annotation.columns import STUDY_COLUMNS, Cells
from sarcdemo.storage.annotations import consensus
from sarcdemo.storage.annotations.events import encoded

_OF_ONE_REVIEW = ("study_position", "study_seconds")  # which say nothing about a post


class StudyAnswers:
    """The cells for each row of an export, by its id: an event's own, or in a consensus a summary of the post's."""

    def __init__(self, only_consensus: bool) -> None:
        self._values: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._summarises = only_consensus
        for event_id, post_key, cells in consensus.study_answers():
            for name, cell in cells.items():
                self._values[post_key if only_consensus else event_id][name].append(cell)
        found = {name for cells in self._values.values() for name in cells}
        self.names = [
            name for name in STUDY_COLUMNS if name in found and not (only_consensus and name in _OF_ONE_REVIEW)
        ]

    def of_row(self, row: dict[str, Any]) -> Cells:
        values: dict[str, list[str]] = self._values.get(row["id"], {})
        return {name: self._cell(name, values[name]) if name in values else "" for name in self.names}

    def _cell(self, name: str, values: list[str]) -> str:
        if not self._summarises:
            return values[0]
        return f"{mean(map(int, values)):.2f}" if name == "study_rating" else encoded(values)
