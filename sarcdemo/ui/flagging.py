"""One click flags a verdict. The browser holds only a token: the post and its verdicts stay here until then."""

import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import gradio as gr
from pydantic import BaseModel

from sarcdemo.annotation import flags
from sarcdemo.annotation.checks import MAX_NAME_CHARACTERS, MAX_NOTE_CHARACTERS
from sarcdemo.core import SARCASTIC, Post, Verdict, label_of
from sarcdemo.errors import InputError
from sarcdemo.files import validated
from sarcdemo.settings import settings
from sarcdemo.storage import backup
from sarcdemo.storage.annotations.events import WRONG_GOLD
from sarcdemo.ui.access import Visitor, endpoint, public, visitor_of
from sarcdemo.ui.markup import Markup, render
from sarcdemo.ui.recent import Recent

THE_POST = -1  # the place of a flag that is about no one verdict
BYTES_A_VERDICT = 4_000  # a rough size, beside the copy of the post in its prompt


@dataclass
class Case:
    """A post with the verdicts that the server made, by their place on the page."""

    post: Post
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    origin: str = ""
    label: str | None = None  # the right one, where it is known
    kind: str | None = None
    token: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    flags: dict[tuple[str, int], list[str]] = field(default_factory=dict)  # ids not undone, by visitor and place
    lock: threading.Lock = field(default_factory=threading.Lock)

    def size(self, verdicts: int) -> int:
        picture = len(self.post.image.data) if self.post.image else 0
        return picture + verdicts * (BYTES_A_VERDICT + len(self.post.text))

    def in_order(self) -> list[Verdict]:
        return [verdict for _, verdict in sorted(self.verdicts.items())]


class Details(BaseModel):
    label: str
    kind: str = ""
    note: str = ""
    name: str = ""
    wrote_it: bool = False


CASES: Recent[Case] = Recent(max_bytes=300_000_000)


def control(
    post: Post,
    verdict: Verdict | None,
    verdicts: Sequence[Verdict],
    origin: str = "",
    label: str | None = None,
    kind: str | None = None,
) -> Markup:
    """The flag button for one of `verdicts`, or for the post itself, to put in any panel. `label` is the right one."""
    case = Case(post, dict(enumerate(verdicts)), origin, label, kind)
    CASES.put(case.token, case, case.size(len(verdicts)))
    return button(case, verdicts.index(verdict) if verdict else THE_POST)


def button(case: Case, place: int) -> Markup:
    prediction = case.verdicts[place].prediction if place in case.verdicts else None
    if case.label:
        offers = {case.label: "Flag the dataset's label" if case.kind == WRONG_GOLD else "Flag as wrong"}
    elif prediction and prediction.label and not prediction.unsure:
        offers = {label_of(prediction.label != SARCASTIC): "Flag as wrong"}
    else:  # there is no verdict to reverse, so the person says which it is
        offers = {label_of(True): "Flag: sarcastic", label_of(False): "Flag: not sarcastic"}
    return render("flag_button.html", case=case, place=place, offers=offers)


def find(token: str, place: int) -> Case:
    case = CASES.get(str(token))
    if case is None or not isinstance(place, int) or place not in (*case.verdicts, THE_POST):
        raise InputError("The server no longer holds this verdict. Ask for it again.")
    return case


def count_flag(visitor: Visitor) -> None:
    visitor.count("flags", settings().sharing.flags_per_minute)


@public
def flag_verdict(token: str, place: int, details: dict[str, Any], request: gr.Request) -> str:
    """Flagging again changes the details: the new flag is stored before the old one is undone."""
    visitor, case, chosen = visitor_of(request), find(token, place), validated(Details, details, "The flag")
    count_flag(visitor)
    annotator = visitor.annotator(chosen.name)
    with case.lock:
        standing = case.flags.setdefault((visitor.id, place), [])
        updated = bool(standing)
        made = flags.flag(
            case.post,
            chosen.label,
            case.in_order(),
            flagged=case.verdicts.get(place),
            kind=chosen.kind or case.kind,
            note=chosen.note,
            annotator=annotator,
            wrote_it=chosen.wrote_it,
            origin=case.origin,
        )
        standing.append(made)
        _undo(standing, annotator, keep=1)
    return render(
        "flag_made.html",
        case=case,
        place=place,
        details=chosen.model_copy(update={"kind": chosen.kind or case.kind}),
        updated=updated,
        kinds={key: words for key, words in flags.KINDS.items() if key != WRONG_GOLD or case.origin},
        asks_name=visitor.is_owner or not visitor.signed_in,
        limits={"name": MAX_NAME_CHARACTERS, "note": MAX_NOTE_CHARACTERS},
        backup_failing=bool(backup.status().error),
    )


@public
def undo_flag(token: str, place: int, request: gr.Request) -> str:
    visitor, case = visitor_of(request), find(token, place)
    with case.lock:
        _undo(case.flags.get((visitor.id, place), []), visitor.annotator(), keep=0)
    return button(case, place)


def _undo(standing: list[str], annotator: flags.Annotator, keep: int) -> None:
    """Oldest first. One whose undo fails, on a full disk say, stays listed for the next try."""
    while len(standing) > keep:
        flags.undo(standing[0], annotator)
        del standing[0]


def register() -> None:
    endpoint(flag_verdict)
    endpoint(undo_flag)
