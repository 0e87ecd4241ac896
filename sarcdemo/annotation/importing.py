"""Merges another copy's export, or plain records. The whole file is checked before any of it is stored."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sarcdemo import progress
from sarcdemo.annotation import sources
from sarcdemo.annotation.checks import MAX_NOTE_CHARACTERS, check_annotator, check_words
from sarcdemo.annotation.flags import KINDS
from sarcdemo.core import LABELS, Post, Verdict
from sarcdemo.data import posts, tables
from sarcdemo.errors import InputError, unknown
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import identity, log
from sarcdemo.storage.annotations.events import LABELLING_SOURCES, UNSURE, Annotator, Event, derived_id

EVENTS_A_TRANSACTION = 5_000
SOURCES = (*LABELLING_SOURCES, "undo")
ANNOTATOR_HEADINGS = ("annotator", "annotator_name", "rater", "coder", "reviewer")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class Imported(log.Appended):
    notes: tuple[str, ...] = ()

    def summary(self) -> str:
        erased = f"; {self.erased:,} stay erased" if self.erased else ""
        return " ".join([f"Added {self.added:,}; {self.known:,} were here already{erased}.", *self.notes])


def import_file(path: Path) -> Imported:
    with sources.opened(path, posts.DEFAULTS, labelled=True) as incoming:
        file, events = incoming.file, _read(incoming)
        unsourced = "The file has no source column, so its records are flags; only reviews count towards agreement."
        imported = Imported(notes=(*file.reading.lines(), *([] if file.column("source") else [unsourced])))
        with backup.backed_up_write():
            for start in range(0, len(events), EVENTS_A_TRANSACTION):
                progress.report("Importing", start, len(events))
                batch = events[start : start + EVENTS_A_TRANSACTION]
                images = map(incoming.picture, {event.picture for event in batch if event.picture})
                identity.link_renamed(batch)
                outcome = log.append(batch, images, made_here=False)
                imported.added += outcome.added
                imported.known += outcome.known
                imported.erased += outcome.erased
    return imported


def _read(incoming: sources.IncomingFile) -> list[Event]:
    events, undone, repeats = [], [], Counter[str]()
    for row in incoming.rows():
        with row.named_in_errors(sources.NOTHING_ADDED):
            event = _event(*incoming.checked(row), row, repeats)
        events.append(event)
        if _is_true(row.under("undone")):  # in case the rows of the undoing were filtered out
            undone.append(event.undoing().model_copy(update={"created_at": event.created_at, "details": event.details}))
    ids = {event.id for event in events}
    return events + [event for event in undone if event.id not in ids]


def _event(post: Post, picture: str, row: posts.PostRow, repeats: Counter[str]) -> Event:
    source = row.under("source").strip().casefold() or "flag"
    if source not in SOURCES:
        raise unknown("source", row.under("source")[:40], LABELLING_SOURCES)
    name, person = row.under(*ANNOTATOR_HEADINGS).strip(), row.under("annotator_id").strip()
    if source == "review" and not name and not person:
        raise InputError("A review needs an annotator, to tell one person's votes from another's.")
    if source == "undo" and not row.under("undoes"):
        raise InputError("An undo needs the id of what it undoes, in the column 'undoes'.")
    if (kind := row.under("kind").strip()) and kind not in KINDS:
        raise unknown("kind", kind[:40], KINDS)
    by = check_annotator(Annotator(person, name) if person else Annotator.named(name))
    fields: dict[str, Any] = {
        "source": source,
        "created_at": _time(row.under("created_at").strip()),
        "annotator_id": by.id,
        "text": post.text,
        "picture": picture,
        "label": "" if source == "undo" else _label(row.text_in(row.columns.label)),
        "kind": kind,
        "note": check_words("note", row.under("note"), MAX_NOTE_CHARACTERS),
        "undoes": row.under("undoes").strip() if source == "undo" else "",
    }
    # Only an export's ids are trusted to be unique: in other files they may number the posts.
    event_id = row.under("id").strip()
    if not (person and _UUID.fullmatch(event_id)):
        content = derived_id(fields)
        repeats[content] += 1
        event_id = derived_id(content, repeats[content])
    event = Event(
        id=event_id,
        annotator=by.name,
        context=post.context,
        wrote_it=_is_true(row.under("wrote_it")),
        flagged=row.under("flagged"),
        origin=row.under("origin"),
        predictions=_predictions(row.under("predictions").strip()),
        details={"imported": True},  # so that another copy's owner is never taken for this one's
        **fields,
    )
    if row.under("post_key") and row.under("post_key").strip() != event.post_key:
        raise InputError(
            "Its text or picture was changed after the export. To import it so, remove the post_key column."
        )
    return event


def _label(cell: str) -> str:
    if cell.strip().casefold() in (UNSURE, "?"):
        return UNSURE
    if not (label := tables.parse_label(cell)):
        raise InputError("It has no label. Give sarcastic, non-sarcastic or unsure, or remove the record.")
    return label


def _is_true(cell: str) -> bool:
    return cell.strip().casefold() in ("true", "1", "1.0", "yes")


def _time(cell: str) -> str:
    if not cell:
        return ""
    try:
        time = datetime.fromisoformat(cell)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")
    except (ValueError, OverflowError):
        raise InputError(f"created_at is {cell[:40]!r}. Write it as 2026-03-31T14:05:00Z, or leave it empty.") from None


def _predictions(cell: str) -> list[dict[str, Any]]:
    try:
        records = json.loads(cell or "[]")
        verdicts = [Verdict.from_record(record) for record in records]
        if isinstance(records, list) and all(
            isinstance(each.detector, str) and each.prediction.label in (*LABELS, None) for each in verdicts
        ):
            return records
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    raise InputError("Its predictions are not as an export writes them. Empty that cell, or remove the column.")
