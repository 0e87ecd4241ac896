"""`/predict` and `/flag`, for `gradio_client`."""

from typing import Any

import gradio as gr

from sarcdemo.annotation import flags
from sarcdemo.annotation.checks import MAX_NAME_CHARACTERS, check_words
from sarcdemo.core import Options, Post, check_post
from sarcdemo.errors import InputError
from sarcdemo.predicting.compare import BAD_INPUT, compare
from sarcdemo.settings import settings
from sarcdemo.ui.server import allowance, turns
from sarcdemo.ui.server.access import endpoint, public, visitor_of
from sarcdemo.ui.server.annotators import annotator_of, origin_of
from sarcdemo.ui.widgets import flagging


@public
def predict(
    text: str,
    detectors: list[str] | None = None,
    context: list[str] | str | None = None,
    any_language: bool = False,
    request: gr.Request = None,
) -> list[dict[str, Any]]:
    """Say whether a post is sarcastic: one record for each detector, or for the default one if none is named."""
    visitor, post = visitor_of(request), _post(text, context)
    names = [detectors] if isinstance(detectors, str) else detectors or [settings().default_detector]
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError("`detectors` must be a list of names, such as ['general'].")
    if not isinstance(any_language, bool | None):
        raise InputError("`any_language` must be true or false.")
    allowance.check_listed_for_script(visitor, names)
    cells = turns.in_turn(visitor, allowance.plan(visitor, names, (), Options(any_language=bool(any_language))))
    case = flagging.Case(post, dict(compare(post, cells)))
    verdicts = case.in_order()
    if all(verdict.prediction.extras.get(BAD_INPUT) for verdict in verdicts):
        raise InputError(verdicts[0].prediction.message)
    flagging.CASES.put((visitor.id, post.key), case, case.size(len(verdicts)))
    return [verdict.record() for verdict in verdicts]


@public
def flag(
    text: str,
    label: str,
    annotator: str = "",
    note: str = "",
    context: list[str] | str | None = None,
    request: gr.Request = None,
) -> str:
    """Store a post's right label, with what /predict last told you of it. Returns the id once it is on disk."""
    visitor, post = visitor_of(request), _post(text, context)
    flagging.count_flag(visitor)
    case = flagging.CASES.get((visitor.id, post.key))
    by = _annotator(request, check_words("name", annotator or "", MAX_NAME_CHARACTERS).strip())
    verdicts = case.in_order() if case else ()
    return flags.flag(post, label, verdicts, note=note or "", annotator=by, origin=origin_of(visitor))


def _post(text: str, context: Any) -> Post:
    return check_post(Post(text, context=context))


def _annotator(request: gr.Request, name: str) -> flags.Annotator:
    """Return whose flag this is. Only the owner's scripts and local ones may send flags under several names."""
    visitor = visitor_of(request)
    if name and visitor.is_local:  # under ids of their own, so that no vote of the owner's making can be replaced
        return flags.Annotator(f"local-{flags.Annotator.named(name).id}", name)
    return flags.Annotator.named(name) if name and visitor.is_owner else annotator_of(request, name)


def register() -> None:
    endpoint(predict, api_visibility="public", **turns.MODEL_QUEUE)
    endpoint(flag, api_visibility="public", queue=True)
