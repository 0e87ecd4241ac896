"""Flagging a verdict as wrong, and taking an annotation back."""

from collections.abc import Iterable

from sarcdemo.annotation.checks import MAX_NOTE_CHARACTERS, check_annotator, check_label, check_words
from sarcdemo.core import Post, Verdict, check_post
from sarcdemo.errors import InputError, unknown
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import log
from sarcdemo.storage.annotations.events import LABELLING_SOURCES, WRONG_GOLD, Annotator, Event, model_name

__all__ = ["KINDS", "Annotator", "flag", "undo"]

KINDS = {
    "literal": "Read literally",
    "context": "Needs context",
    "stock-phrase": "Fooled by a stock phrase",
    WRONG_GOLD: "The dataset's label is wrong",
    "other": "Other",
}
ANONYMOUS = Annotator.named("")


def flag(
    post: Post,
    label: str,
    verdicts: Iterable[Verdict] = (),
    *,
    flagged: Verdict | None = None,
    kind: str | None = None,
    note: str = "",
    annotator: Annotator = ANONYMOUS,
    wrote_it: bool = False,
    origin: str = "",
) -> str:
    """Store the right label with the post and all its verdicts. The id comes back once that is on disk."""
    if kind and kind not in KINDS:
        raise unknown("kind of error", kind, KINDS)
    event = Event.about(
        check_post(post),
        "flag",
        check_annotator(annotator),
        label=check_label(label),
        kind=kind or "",
        note=check_words("note", note, MAX_NOTE_CHARACTERS),
        wrote_it=bool(wrote_it),
        flagged=model_name(flagged.detector, flagged.mode) if flagged else "",
        origin=origin,
        predictions=[verdict.record() for verdict in verdicts],
    )
    with backup.covering():
        log.append([event], [post.image] if post.image else [])
    return event.id


def undo(annotation_id: str, annotator: Annotator = ANONYMOUS) -> None:
    """Take back one's own flag, review, skip or ruling. Doing so twice is the same as once."""
    with backup.covering():
        event = log.get(annotation_id)
        if not event or event.annotator_id != annotator.id or event.source not in (*LABELLING_SOURCES, "skip"):
            raise InputError("You have no such annotation. Only the person who made one can undo it.")
        log.append([event.undoing()])
