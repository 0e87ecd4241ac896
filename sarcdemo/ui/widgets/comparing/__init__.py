"""The form that compares detectors on one post, shared by the Text and Text + image tabs.

The form is plain HTML, driven by comparing.js. So it paints at once, and no post or key enters Gradio's session.
"""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr

from sarcdemo.core import (
    MAX_CONTEXT_CHARACTERS,
    MAX_CONTEXT_TURNS,
    MAX_TEXT_CHARACTERS,
    Options,
    Picture,
    Post,
    check_post,
)
from sarcdemo.data.pictures import loading
from sarcdemo.detectors import registry
from sarcdemo.detectors.picture_words import as_text, reading_pictures
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.evaluation.measured import measured
from sarcdemo.files import validated
from sarcdemo.predicting import compare
from sarcdemo.runtime import downloads
from sarcdemo.ui import markup
from sarcdemo.ui.server import allowance, turns, uploads
from sarcdemo.ui.server.access import endpoint, public, visitor_of
from sarcdemo.ui.widgets import evidence, flagging
from sarcdemo.ui.widgets.comparing import board, choices
from sarcdemo.ui.widgets.comparing.choices import Choices, Kind

DOWNLOAD_POLL_SECONDS = 0.5
# By the name of its file in examples/: what the picture shows, and its caption.
EXAMPLE_PICTURES = {
    "storm": ("A beach in a storm", "Perfect weather for our one day at the beach."),
    "sunshine": ("A sunny beach", "A quiet morning at the beach before the crowds came."),
    "traffic": ("A meme about traffic", ""),
    "chat": ("A screenshot of a chat", ""),
}


def form(kind: Kind, examples: Sequence[Post] = ()) -> None:
    limits = {"text": MAX_TEXT_CHARACTERS, "bytes": loading.MAX_BYTES, "formats": loading.FORMAT_NAMES}
    limits |= {"turns": MAX_CONTEXT_TURNS, "context": MAX_CONTEXT_CHARACTERS}
    html = markup.render("comparing/form.html", kind=kind, examples=examples, limits=limits)
    markup.panel(html, js_on_load="sarcdemo.openComparer(element)")


@public
def show_lineup(chosen: dict[str, Any], request: gr.Request) -> str:
    """Draw the grid of the default detectors, before there is a post."""
    wanted, cells = _read(chosen), []
    for name in choices.default_names(wanted.kind, visitor_of(request)):
        with suppress(SarcdemoError):  # comparing says what is wrong with it
            cells += compare.plan([name], wanted.modes)
    return board.frame(cells, [measured(cell.name, cell.mode) for cell in cells], None)


@public
def show_examples() -> str:
    shown = [(name, *words, loading.data_url(_picture(name), 640)) for name, words in EXAMPLE_PICTURES.items()]
    return markup.render("comparing/examples.html", examples=shown)


@public
def show_choices(chosen: dict[str, Any], request: gr.Request) -> str:
    return choices.show(_read(chosen), visitor_of(request))


@public
def compare_post(
    text: str, picture: str, chosen: dict[str, Any], context: Any = None, request: gr.Request = None
) -> Iterator[dict[str, str]]:
    """Yield the empty grid, then the parts of it that change as each verdict arrives."""
    visitor, wanted = visitor_of(request), _read(chosen)
    if wanted.kind == "image" and not picture:
        raise InputError("There is no picture yet. Choose one, or click an example.")
    post = check_post(Post(text, _picture(str(picture)) if picture else None, context))
    cells = allowance.plan(visitor, wanted.names(visitor), wanted.promptings(visitor), wanted.options())
    scores = [measured(cell.name, cell.detector.prompting, wanted.options()) for cell in cells]
    case = flagging.Case(post)
    flagging.CASES.put(case.token, case, case.size(len(cells)))
    yield {"board": str(board.frame(cells, scores, case))}
    words, shown = None, board.download(downloads.Download())
    for arrived in compare.in_rounds(post, turns.in_turn(visitor, cells), DOWNLOAD_POLL_SECONDS):
        if (download := board.download(downloads.running())) != shown:
            shown = download
            yield download
        for place, verdict in arrived:
            case.verdicts = case.verdicts | {place: verdict}  # a new one, since a flag may be reading the old
            parts = board.arrival(case, place, scores)
            if words is None and (words := verdict.prediction.picture_words) is not None:
                parts |= board.picture_words(words)
            yield parts
    if post.image and words is None:  # no detector needed them
        yield board.picture_words(as_text(post)[1] or "")


@public
def word_attributions(token: str, place: int, request: gr.Request) -> str:
    """Show the words that moved a verdict's score. It runs on demand, since each word costs a pass of the model."""
    case = flagging.find(token, place)
    verdict = case.verdicts.get(place)
    if not verdict or verdict.mode or verdict.prediction.status != "ok":
        return ""
    allowance.count_model_run(visitor_of(request), "word highlights")
    detector = reading_pictures(registry.load(verdict.detector, Options(any_language=True)))
    with turns.turn(visitor_of(request), verdict.detector, comparison=secrets.token_hex(8)):
        found = detector.word_attributions(case.post) if detector.fingerprint == verdict.fingerprint else None
    return evidence.show_attributions(found) if found else ""


def _read(chosen: dict[str, Any]) -> Choices:
    return validated(Choices, chosen, "The settings")


def _picture(token: str) -> Picture:
    if token in EXAMPLE_PICTURES:
        return Picture((Path(__file__).parent / "examples" / f"{token}.png").read_bytes())
    return uploads.find(token)


def register() -> None:
    for handler in (show_lineup, show_examples, show_choices, word_attributions):
        endpoint(handler)
    endpoint(compare_post, **turns.MODEL_QUEUE)
