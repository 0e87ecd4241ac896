"""Fills the queue from a user's file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sarcdemo import progress
from sarcdemo.annotation import queue, sources
from sarcdemo.core import LABELS, Post, Prediction, Verdict
from sarcdemo.data import posts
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
    """Queue a file's posts, ranked by the detectors' verdicts and by any that `sarcdemo label` wrote in it."""
    detectors = {name: reading_pictures(registry.load(name)) for name in detector_names}
    if paid := [name for name, detector in detectors.items() if detector.info.remote]:
        raise InputError(f"{paid[0]} may charge for each post. Label the file with it first, then queue the result.")
    with sources.opened(path, posts.ReadOptions(text_column=text_column)) as incoming:
        entries, blank = [], 0
        for row in incoming.rows():
            if not (row.post().text.strip() or row.text_in(row.columns.picture).strip()):
                blank += 1
                continue
            with row.named_in_errors(sources.NOTHING_ADDED):
                entries.append((*incoming.checked(row), _verdicts_in(row)))

        def judged() -> Iterator[tuple[Post, list[Verdict]]]:
            for start in range(0, len(entries), POSTS_AT_ONCE):
                progress.report("Queueing", start, len(entries))
                batch = entries[start : start + POSTS_AT_ONCE]
                items = [
                    (replace(post, image=incoming.picture(name)) if name else post, given)
                    for post, name, given in batch
                ]
                for name, detector in detectors.items():
                    fingerprint, answers = detector.fingerprint, detector.predict([post for post, _ in items])
                    for (_, verdicts), answer in zip(items, answers, strict=True):
                        verdicts.append(Verdict(name, detector.mode, fingerprint, answer))
                yield from items

        return Queued(queue.enqueue(judged(), path.name), len(entries), blank, tuple(incoming.file.reading.lines()))


def _verdicts_in(row: posts.PostRow) -> list[Verdict]:
    if (label := row.under("sarcasm_label")) not in LABELS:
        return []
    try:
        prediction = Prediction("ok", label, float(row.under("sarcasm_score").replace(",", ".")))
    except ValueError:  # a model that gives no score
        prediction = Prediction("ok", label)
    return [Verdict(FROM_FILE, None, None, prediction)]
