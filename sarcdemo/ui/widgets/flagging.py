"""The buttons that flag a verdict. The browser holds only a token; the post and its verdicts stay on the server."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import gradio as gr
from gradio.context import LocalContext
from pydantic import BaseModel

from sarcdemo.annotation import flags
from sarcdemo.annotation.checks import MAX_NAME_CHARACTERS, MAX_NOTE_CHARACTERS
from sarcdemo.core import SARCASTIC, Post, Verdict, label_of
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.files import validated
from sarcdemo.settings import settings
from sarcdemo.storage import backup
from sarcdemo.storage.annotations.events import WRONG_GOLD
from sarcdemo.storage.annotations.identity import person_of
from sarcdemo.ui.markup import Markup, render
from sarcdemo.ui.server.access import Visitor, endpoint, public, visitor_of
from sarcdemo.ui.server.annotators import annotator_of, origin_of
from sarcdemo.ui.server.recent import Recent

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

    def size(self, verdicts: int) -> int:
        picture = len(self.post.image.data) if self.post.image else 0
        return picture + verdicts * (BYTES_A_VERDICT + sum(map(len, (self.post.text, *self.post.context))))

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
    """Draw a verdict's flag button or, for someone who has flagged it already, that flag with its Undo."""
    if request := LocalContext.request.get(None):
        visitor = visitor_of(request)
        with suppress(SarcdemoError):  # a full disk must not hide the verdict, and flagging will report it
            person = person_of(visitor.id) if visitor.is_owner else visitor.id
            if flag := flags.standing(case.post, case.verdicts.get(place), person):
                return _made(case, place, Details(**flag.model_dump(), name=flag.annotator), visitor)
    return _offer(case, place)


def _offer(case: Case, place: int) -> Markup:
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
    """Flag a verdict. A person has one flag on it, so flagging again changes the details."""
    visitor, case, chosen = visitor_of(request), find(token, place), validated(Details, details, "The flag")
    count_flag(visitor)
    chosen.kind = chosen.kind or case.kind or ""
    flags.flag(
        case.post,
        chosen.label,
        case.in_order(),
        flagged=case.verdicts.get(place),
        kind=chosen.kind,
        note=chosen.note,
        annotator=annotator_of(request, chosen.name),
        wrote_it=chosen.wrote_it,
        origin=origin_of(visitor) or case.origin,
        replace=True,
    )
    return _made(case, place, chosen, visitor)


@public
def undo_flag(token: str, place: int, request: gr.Request) -> str:
    case = find(token, place)
    flags.withdraw(case.post, case.verdicts.get(place), annotator_of(request).id)
    return _offer(case, place)


def _made(case: Case, place: int, details: Details, visitor: Visitor) -> Markup:
    return render(
        "flag_made.html",
        case=case,
        place=place,
        details=details,
        has_details=bool(details.note or details.wrote_it or details.kind != (case.kind or "")),
        kinds={key: words for key, words in flags.KINDS.items() if key != WRONG_GOLD or case.origin},
        asks_name=visitor.is_owner or not visitor.signed_in,
        needs_approval=bool(origin_of(visitor)),
        limits={"name": MAX_NAME_CHARACTERS, "note": MAX_NOTE_CHARACTERS},
        backup_failing=bool(backup.status().error),
    )


def register() -> None:
    endpoint(flag_verdict)
    endpoint(undo_flag)
