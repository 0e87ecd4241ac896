"""The events of the annotation log. The same record is a row in the database and a line in a backup."""

import json
import re
import unicodedata
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Final, Literal

from pydantic import BaseModel, ConfigDict, Field

from sarcdemo.core import LABELS, Post, digest
from sarcdemo.storage import pictures

UNSURE: Final = "unsure"
ANNOTATION_LABELS = (*LABELS, UNSURE)
LABELLING_SOURCES = ("flag", "review", "adjudication")
WRONG_GOLD: Final = "dataset-label-wrong"

FROM_VISITOR: Final = "visitor"  # the origin of a flag whose post is reviewed only once the owner approves

# The one order of events. It uses only what an event carries, so every copy of them agrees on it.
IN_ORDER = "created_at, sequence, id"
LATEST_FIRST = "created_at DESC, sequence DESC, id DESC"

EventSource = Literal[
    "flag",
    "review",
    "adjudication",
    "undo",
    "skip",
    "enqueue",
    "study",
    "erasure",
    "approval",
    "alias",
    "design",  # this and the rest belong to a paid study
    "gold",  # a post with a known answer
    "enrolment",
    "progress",
    "practice",  # an answer to a gold post, as is a check
    "check",
    "decision",  # the lead's, on whether a participant's votes count
]
_WITHOUT_POST = ("study", "erasure", "approval", "alias", "design", "enrolment", "progress", "decision")
GOLD_SOURCES = ("gold", "practice", "check")  # these hold a post, but never enter the results


def now() -> str:
    """Return the time in UTC and at a fixed width, so that times sort as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def derived_id(*parts: Any) -> str:
    """Make a UUID that depends only on `parts`, so that doing something twice, on any machine, adds one event."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, digest(parts)))


@dataclass(frozen=True)
class Annotator:
    """A person. `id` tells people apart and shows in exports, so it must be no secret; `name` is only for display."""

    id: str
    name: str = ""

    @classmethod
    def named(cls, name: str) -> "Annotator":
        """Make an annotator from a name in a trusted source, such as an imported file, but never from the page."""
        return cls(f"named-{digest(unicodedata.normalize('NFC', name))[:20]}", name)


class Event(BaseModel):
    """One action in the log, such as a flag, a review or an undo. A field that does not apply is empty, never null."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str = Field(default_factory=lambda: str(uuid.uuid4()), min_length=1, max_length=200)
    source: EventSource
    created_at: str = Field(default_factory=now)  # empty for an imported record with no time: older than all else
    # When it was first stored, in microseconds, and above all that its home held then. It orders equal times.
    sequence: int = Field(default=0, ge=0, lt=2**62)
    annotator_id: str = ""
    annotator: str = ""
    text: str = ""
    context: tuple[str, ...] = ()  # the post's earlier turns
    picture: str = Field(default="", pattern=f"^({pictures.NAME_PATTERN})?$")
    label: Literal["sarcastic", "non-sarcastic", "unsure", ""] = ""
    kind: str = ""
    note: str = ""
    wrote_it: bool = False
    flagged: str = ""  # the model whose verdict was flagged
    origin: str = ""  # where the post came from, such as a dataset's name
    undoes: str = ""
    predictions: list[dict[str, Any]] = Field(default_factory=list)  # Verdict records
    details: dict[str, Any] = Field(default_factory=dict)  # what only some sources need, such as a study's settings
    columns: dict[str, str] = Field(default_factory=dict)  # the rest of the post's row in a user's file, such as its id

    @classmethod
    def about(cls, post: Post, source: EventSource, by: Annotator | None = None, **fields: Any) -> "Event":
        person: dict[str, Any] = {"annotator_id": by.id, "annotator": by.name} if by else {}
        picture = pictures.name_of(post.image) if post.image else ""
        return cls(source=source, text=post.text, context=post.context, picture=picture, **person, **fields)

    @property
    def post_key(self) -> str:
        """The post's `Post.key`, computed without reading the picture."""
        if self.source in _WITHOUT_POST:
            return ""
        return digest([self.text, self.picture.partition(".")[0] or None, *self.context])

    def undoing(self) -> "Event":
        """Make the event that undoes this one. Its id is derived, so undoing twice is the same as once."""
        copied = self.model_dump(include={"text", "context", "picture", "annotator_id", "annotator"})
        return Event(id=derived_id("undo", self.id), source="undo", undoes=self.id, **copied)

    def row(self) -> dict[str, Any]:
        said = {
            model_name(each["detector"], each.get("mode")): [each["label"], each.get("score"), bool(each.get("unsure"))]
            for each in self.predictions
            if each.get("label")
        }
        return vars(self) | {
            "post_key": self.post_key,
            "said": json.dumps(said) if said else "",
            "predictions": json.dumps(self.predictions) if self.predictions else "[]",
            "details": json.dumps(self.details) if self.details else "{}",
            "context": encoded(self.context),
            "columns": encoded(self.columns),
        }

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Event":
        decoded = {name: json.loads(row[name]) for name in ("predictions", "details")}
        decoded |= {"context": turns_of(row["context"]), "columns": json.loads(row["columns"] or "{}")}
        return cls(**{name: row[name] for name in cls.model_fields} | decoded)


def encoded(value: Collection[str]) -> str:
    """Encode a post's turns or columns for the database and for exports: as JSON, or as "" if there are none."""
    return json.dumps(value, ensure_ascii=False) if value else ""


def turns_of(context: str) -> tuple[str, ...]:
    return tuple(json.loads(context)) if context else ()


def approval_id(flag_id: str) -> str:
    return derived_id("approval", flag_id)


def sequenced(file_name: str, events: list[Event]) -> list[Event]:
    """Give a sequence to a backup file's events from version 0.1.0: the time in the file's name, then the line."""
    if not (found := re.search(r"(\d{8}T\d{6})(\d{6})-[^/]*$", file_name)):
        return events
    written = datetime.fromisoformat(f"{found[1]}.{found[2]}Z") - datetime.fromtimestamp(0, UTC)
    first = written // timedelta(microseconds=1)
    return [
        event if event.sequence else event.model_copy(update={"sequence": first + line})
        for line, event in enumerate(events)
    ]


def model_name(detector: str, mode: str | None) -> str:
    return f"{detector} ({mode})" if mode else detector
