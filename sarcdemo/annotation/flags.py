"""Flags a verdict as wrong, and takes an annotation back."""

from collections.abc import Iterable

from sarcdemo.annotation.checks import MAX_NOTE_CHARACTERS, check_annotator, check_label, check_words
from sarcdemo.core import Post, Verdict, check_post
from sarcdemo.errors import InputError, unknown
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import log
from sarcdemo.storage.annotations.events import LABELLING_SOURCES, WRONG_GOLD, Annotator, Event, model_name
from sarcdemo.storage.annotations.schema import STORE

__all__ = ["KINDS", "Annotator", "flag", "standing", "undo", "withdraw"]

KINDS = {
    "literal": "Read literally",
    "context": "Needs context",
    "stock-phrase": "Fooled by a stock phrase",
    WRONG_GOLD: "The dataset's label is wrong",
    "other": "Other",
}
ANONYMOUS = Annotator.named("")
_CHOSEN = ("label", "kind", "note", "annotator", "wrote_it", "origin")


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
    replace: bool = False,
) -> str:
    """Store the right label with the post and all its verdicts. The id comes back once that is on disk.

    With `replace`, it takes the place of the person's flags on the same verdict, and repeating it adds nothing.
    """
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
        flagged=_model(flagged),
        origin=origin,
        predictions=[verdict.record() for verdict in verdicts],
    )
    with backup.backed_up_write(), STORE.writing() as db:
        earlier = log.standing_flags(db, annotator.id, post.key, event.flagged) if replace else []
        if earlier and all(getattr(earlier[-1], name) == getattr(event, name) for name in _CHOSEN):
            return earlier[-1].id
        log.append_in(db, [event, *(each.undoing() for each in earlier)], [post.image] if post.image else [])
    return event.id


def standing(post: Post, flagged: Verdict | None, annotator_id: str) -> Event | None:
    """Find the person's flag on this model's verdict, from whichever comparison."""
    with STORE.reading() as db:
        return next(reversed(log.standing_flags(db, annotator_id, post.key, _model(flagged))), None)


def withdraw(post: Post, flagged: Verdict | None, annotator_id: str) -> None:
    """Undo every flag of the person's on this model's verdict."""
    with backup.backed_up_write(), STORE.writing() as db:
        log.append_in(db, [each.undoing() for each in log.standing_flags(db, annotator_id, post.key, _model(flagged))])


def _model(verdict: Verdict | None) -> str:
    return model_name(verdict.detector, verdict.mode) if verdict else ""


def undo(annotation_id: str, annotator: Annotator = ANONYMOUS) -> None:
    """Take back one's own flag, review, skip or ruling. Doing so twice is the same as once."""
    with backup.backed_up_write():
        event = log.get(annotation_id)
        if not event or event.annotator_id != annotator.id or event.source not in (*LABELLING_SOURCES, "skip"):
            raise InputError("You have no such annotation. Only the person who made one can undo it.")
        log.append([event.undoing()])
