"""Turns a model's reply into a prediction."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sarcdemo.core import Mode, Prediction, Status
from sarcdemo.detectors.prompted.verdicts import opening_label, plain, read_label, without_thinking

_REFUSAL = re.compile(
    r"(?:(?:i'm |i am )?sorry,? (?:but )?)?i(?: can't| cannot| won't|'m unable to) (?:help|assist|comply)"
)


@dataclass(frozen=True)
class Reply:
    """What a model sent back, or with `failure` why it sent no answer."""

    text: str | None = None
    cut_off: bool = False  # it reached the limit on new tokens
    failure: Status | None = None
    message: str | None = None
    score: float | None = None
    thinking: str | None = None  # reasoning that the server sent apart from the text
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    extras: Mapping[str, Any] = field(default_factory=dict)


def interpret(reply: Reply, mode: Mode) -> Prediction:
    """Turn a reply into a prediction, with all that `reread` needs to read it again."""
    unread = Prediction(
        reply.failure or "unparsed",
        message=reply.message,
        reply=reply.text,
        reasoning=reply.thinking or _reasoning_in(reply.text or "", mode),
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        seconds=reply.seconds,
        extras={**reply.extras, "cut_off": True} if reply.cut_off else reply.extras,
    )
    read = reread(unread, mode)
    # The score is that of the first token, so it says nothing of a verdict that replaced the opening one.
    taken_back = opening_label(reply.text or "", mode) not in (read.label, None)
    return replace(read, score=reply.score) if read.status == "ok" and not taken_back else read


def reread(prediction: Prediction, mode: Mode | None) -> Prediction:
    """Read a stored reply again, with no new call. A label that did not come from reading a reply is left alone."""
    from_reply = prediction.status in ("ok", "unparsed", "truncated") and "log_likelihoods" not in prediction.extras
    if mode is None or prediction.reply is None or not from_reply:
        return prediction
    cut_off = prediction.status == "truncated" or bool(prediction.extras.get("cut_off"))
    if label := read_label(prediction.reply, mode, cut_off=cut_off):
        score = prediction.score if label == prediction.label else None
        return replace(prediction, status="ok", label=label, score=score, message=None)
    status: Status
    if _REFUSAL.match(plain(prediction.reply)):
        status, message = "refused", "The model declined to answer."
    elif cut_off:
        status, message = "truncated", prediction.message or "The reply reached its token limit before a label."
    else:
        status, message = "unparsed", "The reply does not commit to a label."
    return replace(prediction, status=status, label=None, score=None, message=message)


def before_answer(reply: str) -> str:
    """Take the reasoning from a chain of thought: all before its answer line."""
    return re.split(r"(?im)(?:^[ *#]*|(?<=[.!] ))(?:final )?answer\**:", without_thinking(reply))[0].strip()


def _reasoning_in(reply: str, mode: Mode) -> str | None:
    thought = re.search(r"<think(?:ing)?>(.*?)(?:</think|\Z)", reply, re.DOTALL)
    parts = [thought[1].strip() if thought else "", before_answer(reply) if mode.reasons else ""]
    return "\n\n".join(filter(None, parts)) or None
