"""`/study/KEY`: the page for a paid study's participants.

It is plain HTML outside Gradio, and uses no cookie and no other address. So it works in Mechanical Turk's frame, behind
a proxy, and when the rest of the app needs a sign-in.
"""

import asyncio
import logging
import secrets
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import parse_qsl

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from sarcdemo.annotation import queue
from sarcdemo.annotation.checks import MAX_NOTE_CHARACTERS
from sarcdemo.annotation.study import planning, platforms, questions, session
from sarcdemo.annotation.study.platforms import Arrival
from sarcdemo.annotation.study.session import Screen
from sarcdemo.errors import SarcdemoError, one_line
from sarcdemo.settings import settings
from sarcdemo.storage import pictures
from sarcdemo.storage.annotations.design import Design
from sarcdemo.storage.annotations.participants import IDLE_MINUTES
from sarcdemo.ui import markup
from sarcdemo.ui.server.access import PEOPLE_PER_ADDRESS, Visitor
from sarcdemo.ui.server.rates import TooManyError

# The address holds a personal id, and a stored page would show a post that is already answered.
HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"}
UNAVAILABLE = "The server has a problem. Try again in a minute, and tell the researcher if it lasts."
NOT_AN_ID = "That does not look like an ID. Copy it exactly, without spaces."

log = logging.getLogger(__name__)
_threads = ThreadPoolExecutor(4)  # a crowd waits here in order, and not for the database's lock


async def _receive(request: Request) -> Response:
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    key = request.path_params["key"].strip("/")
    return await asyncio.wrap_future(_threads.submit(_respond, request.state.visitor, key, request.query_params, form))


def _respond(visitor: Visitor, key: str, query: QueryParams, form: dict[str, str]) -> Response:
    arrival = platforms.arrival(query.multi_items())
    try:
        _count(visitor, arrival)
        design = planning.find()
        if not design or not secrets.compare_digest(key.encode(errors="replace"), design.key.encode()):
            return _page(Screen("missing"), 404)
        is_trial = "preview" in query and not arrival.platform_id
        if is_trial:
            screen = session.preview(design, form) if visitor.is_owner else Screen("owners-preview")
        else:
            screen = _screen(design, arrival, query, form)
        kept = form if form.get("step") == screen.step else {}  # after a mistake, their choices are still there
        return _page(screen, is_trial=is_trial and visitor.is_owner, form=kept, **_values(design, arrival, screen))
    except TooManyError as error:
        return _page(Screen("failed", problem=str(error)), 429)
    except SarcdemoError as error:
        log.warning("A participant met this error: %s", one_line(error))
        return _page(Screen("failed", problem=UNAVAILABLE), 503)


def _count(visitor: Visitor, arrival: Arrival) -> None:
    """Count the request by the participant's id. Without cookies, a whole class would otherwise be one visitor."""
    rate = settings().sharing.requests_per_minute
    person = {f"participant {arrival.platform_id}": rate} if arrival.platform_id else {}
    visitor.rates.count("requests", person | {f"study {visitor.address}": rate * PEOPLE_PER_ADDRESS})


def _screen(design: Design, arrival: Arrival, query: QueryParams, form: dict[str, str]) -> Screen:
    if arrival.is_preview:
        return Screen("not-accepted")
    if not arrival.platform_id:
        return Screen("who", problem=NOT_AN_ID if platforms.OWN_PARAMETER in query else "")
    return session.visit(design, arrival, form)


def _values(design: Design, arrival: Arrival, screen: Screen) -> dict[str, Any]:
    """Choose what the template gets. The completion code goes to nobody who has not finished."""
    values = {
        "title": design.title,
        "consent": design.consent,
        "guidelines": queue.study().guidelines,
        "posts_per_person": design.posts_per_person + min(design.checks_per_person, len(design.checks)),
        "questions": design.questions if screen.kind == "post" else (),
        "arrival": arrival,
        "image": pictures.load(screen.post.picture) if screen.post and screen.post.picture else None,
    }
    if screen.kind == "done":
        values |= {"code": design.completion_code, "return_url": platforms.return_url(design, arrival.platform)}
    return values


def _page(screen: Screen, status: int = 200, **values: Any) -> Response:
    fixed = {"ratings": questions.RATINGS, "reasons": questions.REASONS, "longest": MAX_NOTE_CHARACTERS}
    values = {"title": "Study", "is_trial": False, "idle_minutes": IDLE_MINUTES, **fixed} | values
    return HTMLResponse(
        markup.render("participant.html", screen=screen, platforms=platforms, **values), status, HEADERS
    )


ROUTE = Route("/study/{key:path}", _receive, methods=["GET", "POST"])
