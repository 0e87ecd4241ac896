"""Who a request annotates as, and how the lead sees them."""

from collections import Counter
from dataclasses import replace
from typing import Any

import gradio as gr

from sarcdemo.annotation import people
from sarcdemo.storage.annotations.events import FROM_VISITOR, Annotator
from sarcdemo.storage.annotations.identity import person_of
from sarcdemo.ui.server import accounts
from sarcdemo.ui.server.access import Visitor, visitor_of
from sarcdemo.ui.server.gate import BROWSER_COOKIE

ACCOUNTS = {"account": "account", "hf": "Hugging Face account"}
DIGESTS = {"visitor": "browser", "owner": "owner", "named": "by name", "local": "script", "imported": "imported"}


def annotator_of(request: gr.Request, typed_name: str = "") -> Annotator:
    """Return who a request annotates as: the same person as before they signed in, or the home was restored."""
    visitor = visitor_of(request)
    annotator = visitor.annotator(typed_name)
    if visitor.is_owner and (since := accounts.owner_since()):
        people.note_owner(visitor.id, since)
        annotator = replace(annotator, id=person_of(visitor.id))
    if visitor.signed_in and (browser := dict(request.cookies).get(BROWSER_COOKIE)):
        people.note_sign_in(accounts.browser_id(browser), annotator.id)
    return annotator


def origin_of(visitor: Visitor) -> str:
    """The origin of this person's flags. The owner approves anyone else's post, since a tunnel looks local."""
    return "" if visitor.is_owner else FROM_VISITOR


def captions(everyone: list[dict[str, Any]]) -> dict[str, str]:
    """Each person's name by their id, with what tells them apart where the name does not."""
    names = Counter(each["name"] for each in everyone)
    return {
        each["id"]: name if name and names[name] == 1 else f"{name or 'No name'} ({_mark(each['id'])})"
        for each in everyone
        for name in [each["name"]]
    }


def _mark(annotator_id: str) -> str:
    kind, _, rest = annotator_id.partition("-")
    if kind in ACCOUNTS:
        return f"{ACCOUNTS[kind]} {rest}"
    return f"{DIGESTS[kind]} {rest[-6:]}" if kind in DIGESTS else annotator_id
