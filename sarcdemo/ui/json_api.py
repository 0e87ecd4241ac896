"""`POST /v1/predict`: many posts in one call, in plain JSON."""

import asyncio
import json
import logging
import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from pydantic import StrictBool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sarcdemo.core import DEFAULT_MODE, Options, Post, Prediction, Verdict, check_post
from sarcdemo.detectors.prompted.budget import charged_to
from sarcdemo.errors import InputError, SarcdemoError, one_line
from sarcdemo.files import validated
from sarcdemo.predicting.compare import Cell
from sarcdemo.settings import settings
from sarcdemo.settings.section import Section
from sarcdemo.ui.server import allowance, turns
from sarcdemo.ui.server.access import Visitor
from sarcdemo.ui.server.rates import TooManyError
from sarcdemo.ui.server.zero_gpu import GpuCell

MAX_POSTS = 1_000
SHAPE = 'Send JSON such as {"posts": ["Oh good, more rain."]}.'
USE_THE_OWNERS = "Send the owner's token as `Authorization: Bearer TOKEN`."

log = logging.getLogger(__name__)
_threads = ThreadPoolExecutor(turns.COMPARISONS_AT_ONCE)  # its own, so that long calls leave the page's free


class Batch(Section):
    posts: list[Any]
    detector: str | None = None
    mode: str = DEFAULT_MODE
    any_language: StrictBool = False


class NotAllowedError(SarcdemoError):
    """The caller lacks the right, which the owner has."""


STATUSES = {InputError: 400, NotAllowedError: 403, TooManyError: 429, SarcdemoError: 503}


async def _receive(request: Request) -> Response:
    visitor = request.state.visitor
    if request.method != "POST":
        return JSONResponse({"error": f"Use POST. {SHAPE}"}, 405, {"Allow": "POST"})
    # Any site can make a signed-in browser send a form, but it cannot give one this type.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return JSONResponse({"error": "Send the header `Content-Type: application/json`."}, 415)
    try:
        records = await asyncio.wrap_future(_threads.submit(_predict, visitor, await request.body()))
    except SarcdemoError as error:
        status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
        return JSONResponse({"error": visitor.fit_to_see(one_line(error))}, status)
    return JSONResponse({"predictions": records})


def _predict(visitor: Visitor, body: bytes) -> list[dict[str, Any]]:
    sharing = settings().sharing
    if sharing.require_sign_in and not (visitor.is_owner or visitor.signed_in):
        raise NotAllowedError(f"Only people who have signed in may use this page. {USE_THE_OWNERS}")
    visitor.count("requests", sharing.requests_per_minute)
    batch = _read(body)
    posts = [_post(position, given) for position, given in enumerate(batch.posts)]
    names = [settings().default_detector if batch.detector is None else batch.detector]
    allowance.check_listed_for_script(visitor, names)
    (cell,) = allowance.plan(visitor, names, (), Options(batch.mode, any_language=batch.any_language), len(posts))
    if isinstance(cell, allowance.BarredCell):
        if visitor.is_owner:
            raise SarcdemoError(cell.reason)
        raise NotAllowedError(cell.reason.replace(allowance.OWN_KEY, USE_THE_OWNERS))
    if not posts:
        return []
    with turns.turn(visitor, None if cell.detector.info.remote else cell.name, secrets.token_hex(8)):
        verdicts = [cell.judge(post) for post in posts] if isinstance(cell, GpuCell) else _judge_all(cell, posts)
    if all(verdict.prediction.status == "error" for verdict in verdicts):
        raise SarcdemoError(verdicts[0].prediction.message)
    return [turns.fit_to_see(verdict, visitor).record() for verdict in verdicts]


def _read(body: bytes) -> Batch:
    try:
        values = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The request is not valid JSON: {error}. {SHAPE}") from None
    if not isinstance(values, dict):
        raise InputError(f"The request is not a JSON object. {SHAPE}")
    batch = validated(Batch, values, "The request")
    if len(batch.posts) > MAX_POSTS:
        raise InputError(
            f"There are {len(batch.posts):,} posts; the limit is {MAX_POSTS:,} a call. Send them in parts."
        )
    return batch


def _post(position: int, given: Any) -> Post:
    fields = given if isinstance(given, dict) else {"text": given}
    try:
        if "text" not in fields or fields.keys() - {"text", "context"}:
            raise InputError('A post is a string, or an object with "text" and, if it has one, "context".')
        return check_post(Post(**fields))
    except InputError as error:
        raise InputError(f"posts[{position}]: {error}") from None


def _judge_all(cell: Cell, posts: Sequence[Post]) -> list[Verdict]:
    """Predict the posts in batches. If the detector stops part-way, the answers so far, which may be paid for, stay."""
    verdicts: dict[int, Verdict] = {}
    failure = Verdict(cell.name, cell.mode, None, Prediction("error"))
    try:
        with charged_to(cell) if isinstance(cell, allowance.BudgetedCell) else nullcontext():
            for group in cell.detector.stream(posts):
                fingerprint = cell.detector.fingerprint
                verdicts |= {at: Verdict(cell.name, cell.mode, fingerprint, prediction) for at, prediction in group}
    except Exception as error:
        log.debug("%s failed", cell.name, exc_info=True)
        failure = replace(failure, prediction=Prediction("error", message=one_line(error)))
    return [verdicts.get(position, failure) for position in range(len(posts))]


ROUTE = Route("/v1/predict", _receive, methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
