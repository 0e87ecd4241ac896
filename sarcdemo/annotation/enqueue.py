"""Fills the queue from a user's file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sarcdemo import progress
from sarcdemo.annotation import queue, sources
from sarcdemo.core import LABELS, Prediction, Verdict
from sarcdemo.data import posts
from sarcdemo.data.read_options import DEFAULTS, Question, ReadOptions
from sarcdemo.detectors import registry
from sarcdemo.detectors.picture_words import reading_pictures
from sarcdemo.errors import InputError

POSTS_AT_ONCE = 256
FROM_FILE = "the file's sarcasm_label"


@dataclass(frozen=True)
class Queued:
    added: int
    posts: int
    notes: tuple[str, ...]  # how the file was read

    def summary(self) -> str:
        rest = " The rest are repeats, or were queued, settled or erased before." * (self.added < self.posts)
        return f"Queued {self.added:,} of {self.posts:,} posts.{rest}"


def enqueue_file(path: Path, detector_names: Sequence[str] = (), options: ReadOptions = DEFAULTS) -> Queued:
    """Queue a file's posts, ranked by the detectors' verdicts and by any that `sarcdemo label` wrote in it."""
    detectors = {name: reading_pictures(registry.load(name)) for name in detector_names}
    if paid := [name for name, detector in detectors.items() if detector.info.remote]:
        raise InputError(f"{paid[0]} may charge for each post. Label the file with it first, then queue the result.")
    with sources.opened(path, options) as incoming:
        entries, cells_of = [], incoming.other_columns()
        for row in incoming.rows():
            with row.named_in_errors(sources.NOTHING_ADDED):
                post, picture = incoming.checked(row)
                entries.append((queue.Entry(post, _verdicts_in(row), cells_of(row)), picture))
        if not entries:
            cause = f"{path.name} has no posts: the column {incoming.file.text_column!r} is empty."
            raise Question(cause, "Fill it in, or choose another with --text-column.", "text_column")

        def judged() -> Iterator[queue.Entry]:
            for start in range(0, len(entries), POSTS_AT_ONCE):
                progress.report("Queueing", start, len(entries))
                batch = [
                    entry._replace(post=replace(entry.post, image=incoming.picture(picture))) if picture else entry
                    for entry, picture in entries[start : start + POSTS_AT_ONCE]
                ]
                for name, detector in detectors.items():
                    fingerprint, answers = detector.fingerprint, detector.predict([entry.post for entry in batch])
                    batch = [
                        entry._replace(verdicts=[*entry.verdicts, Verdict(name, detector.mode, fingerprint, answer)])
                        for entry, answer in zip(batch, answers, strict=True)
                    ]
                yield from batch

        added = queue.enqueue(judged(), path.name, whole_file=True)
        return Queued(added, len(entries), tuple(incoming.file.reading.lines()))


def _verdicts_in(row: posts.PostRow) -> list[Verdict]:
    if (label := row.under("sarcasm_label")) not in LABELS:
        return []
    try:
        prediction = Prediction("ok", label, float(row.under("sarcasm_score").replace(",", ".")))
    except ValueError:  # a model that gives no score
        prediction = Prediction("ok", label)
    return [Verdict(FROM_FILE, None, None, prediction)]
