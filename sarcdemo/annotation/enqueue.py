"""Filling the queue from a user's file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sarcdemo import progress
from sarcdemo.annotation import queue, sources
from sarcdemo.core import LABELS, Detector, Post, Prediction, Verdict
from sarcdemo.data import tables
from sarcdemo.detectors import registry
from sarcdemo.detectors.picture_words import reading_pictures
from sarcdemo.errors import InputError

POSTS_AT_ONCE = 256
FROM_FILE = "the file's sarcasm_label"


@dataclass(frozen=True)
class Queued:
    added: int
    posts: int
    blank: int
    notes: tuple[str, ...]

    def summary(self) -> str:
        parts = [f"Queued {self.added:,} of {self.posts:,} posts."]
        if self.added < self.posts:
            parts.append("The rest are repeats, or were queued, settled or erased before.")
        if self.blank:
            parts.append(f"Rows with no post: {self.blank:,}.")
        return " ".join([*parts, *self.notes])


def enqueue_file(path: Path, detector_names: Sequence[str] = (), text_column: str | None = None) -> Queued:
    """The detectors' verdicts set the order, as do the columns that `sarcdemo label` wrote, if the file has them."""
    detectors = {name: reading_pictures(registry.load(name)) for name in detector_names}
    if paid := [name for name, detector in detectors.items() if detector.info.remote]:
        raise InputError(f"{paid[0]} may charge for each post. Label the file with it first, then queue the result.")
    with sources.opened(path, text_column) as file:
        entries, blank = [], 0
        for place, row in file.rows():
            if not any(tables.cell_text(row[name]).strip() for name in (file.text_column, file.picture_column) if name):
                blank += 1
                continue
            with sources.located(place):
                entries.append((*file.text_and_picture(row), _verdicts_in(row)))

        def judged() -> Iterator[tuple[Post, list[Verdict]]]:
            for start in range(0, len(entries), POSTS_AT_ONCE):
                progress.report("Queueing", start, len(entries))
                batch = entries[start : start + POSTS_AT_ONCE]
                items = [(Post(text, file.picture(name) if name else None), given) for text, name, given in batch]
                for name, detector in detectors.items():
                    _add_verdicts(items, name, detector)
                yield from items

        return Queued(queue.enqueue(judged(), path.name), len(entries), blank, file.table.notes)


def _verdicts_in(row: dict[str, Any]) -> list[Verdict]:
    if (label := row.get("sarcasm_label")) not in LABELS:
        return []
    try:
        prediction = Prediction("ok", label, float(tables.cell_text(row.get("sarcasm_score")).replace(",", ".")))
    except ValueError:  # a model that gives no score
        prediction = Prediction("ok", label)
    return [Verdict(FROM_FILE, None, None, prediction)]


def _add_verdicts(items: list[tuple[Post, list[Verdict]]], name: str, detector: Detector) -> None:
    fingerprint = detector.fingerprint
    for (_, verdicts), prediction in zip(items, detector.predict([post for post, _ in items]), strict=True):
        verdicts.append(Verdict(name, detector.mode, fingerprint, prediction))
