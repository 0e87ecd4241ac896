"""Reading the label in what a model wrote. A reply that does not commit to one gets none."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sarcdemo.core import Label, Mode, Prediction, Status, label_of

_FILLER = (
    r"(?:\w+ly|an?|the|any|at all|very|quite|rather|most|more|indeed|to|be|being|been|meant|intended|considered|"
    r"(?:sign|hint|trace|evidence|example|case|form|piece)s? of|real|genuine|straight|clear)"
)
_VERB = (
    r"(?:is|are|was|it's|that's|as|(?:seem|sound|appear|look|read|contain|use|show|express|convey|employ|exhibit)s?|"
    r"using|has|have|see|detect|find it|call it|consider it)"
)
_NEGATOR = r"(?:\b(?:not|no|never|without|nothing|lacks|hardly)|n't)"
_BELIEF = r"(?:think|believe) (?:that )?(?:it|this|that|(?:the|this) \w+)(?:'s| is| was)"
_NEGATION = (
    rf"(?:{_NEGATOR}[ -]*(?:(?!only|merely|simply)(?:{_BELIEF}|{_VERB}|{_FILLER}) ){{0,5}}|\b(?:non|un)[ -]*|\b)"
)

_THINKING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL | re.IGNORECASE)
_FIELD = re.compile(
    r"(?<!\bor )\b(?:answer|label|verdict|classification|prediction|conclusion|category)(?: ?[:=>]| is:?)[\s\[({]*"
    r"(?:(?:it|this|(?:the|this) \w+)(?: is|'s) )?"
)
_NO_ANSWER = re.compile(r"(?:unsure|unclear|unknown|uncertain|ambiguous|neither|both|null|cannot)\b")
_YES_OR_NO = re.compile(
    r"(?:^|[{,] ?)(?:is )?sarcas(?:tic|m) ?[:?=] ?(yes|true|no|false|none|absent|not (?:detected|present|found))"
    r" ?(?:[.,;!}(]|- |because\b|since\b|$)",
    re.MULTILINE,
)
# After one of these, a label is a heading or a question, not the answer.
_VALUE = re.compile(r" ?: ?(?:\d|\.\d|(?:no|not|none|false|absent|unlikely|low|maybe|possibly|unclear|unsure)\b)")
_ENDS_LABEL = re.compile(r" ?(?:[\n.!,;:)\]}(<]|- |-$|because\b|since\b|as\b)")
_ALTERNATIVE = re.compile(r"[ ,(]*(?:or\b|/|\||vs\b|versus\b|and (?:non|not)\b)")
_ASSERTS = re.compile(rf"\b{_VERB}:? (?:{_FILLER} ){{0,4}}$")
_DOUBT = re.compile(
    r"\b(?:could|might|may|maybe|perhaps|possibly|whether|if|unless|either|neither|cannot|can't|unable|unclear|unsure|"
    r"ambiguous|depend\w*|at first|(?:hard|difficult|impossible) to)\b|\?"
)
_CONCESSION = re.compile(r"\b(?:although|though|while)\b[^,]*$")
_REVERSAL = re.compile(r"\b(?:but|however|yet)\b")
_REFUSAL = re.compile(
    r"(?:(?:i'm |i am )?sorry,? (?:but )?)?i(?: can't| cannot| won't|'m unable to) (?:help|assist|comply)"
)
_MARKS = str.maketrans(
    dict.fromkeys('*`"“”#', "")
    | dict.fromkeys("‐‑−", "-")
    | dict.fromkeys("–—", " - ")
    | {"_": " ", "’": "'", "‘": "'"}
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


def read_label(reply: str, mode: Mode = "zero-shot", *, cut_off: bool = False) -> Label | None:
    """An answer line or JSON field wins; else a label that opens the reply; else its only, unhedged verdict.

    A reply that was cut off might have gone on to say otherwise, so only a finished answer or opening counts in it.
    """
    text = _plain(reply)
    words = "sarcastic|sarcasm|news" if mode == "headline" else "sarcastic|sarcasm"
    mention = re.compile(rf"(?P<negation>{_NEGATION})(?P<word>{words})\b")

    for answer in reversed(list(_FIELD.finditer(text))):
        if found := _label_at(mention, text, answer.end(), open_ended=cut_off and mode != "cot"):
            return found
        if _NO_ANSWER.match(text, answer.end()):
            return None
    if answers := _YES_OR_NO.findall(text):
        return label_of(answers[-1] in ("yes", "true"))
    if cut_off and mode == "cot":
        return None
    opening = re.sub(r"^(?:[\s\[(>-]|\d\. |text\n)+", "", text)
    if found := _label_at(mention, opening, 0, open_ended=cut_off):
        return found
    return None if cut_off else _only_verdict(mention, text)


def without_thinking(reply: str) -> str:
    return _THINKING.sub("", reply).strip()


def _plain(reply: str) -> str:
    text = unicodedata.normalize("NFKC", without_thinking(reply)).casefold().translate(_MARKS)
    text = re.sub(r"(?<!\w)'|'(?!\w)", "", text)  # quotation marks, but not apostrophes
    text = re.sub(r"\bnon(?: - | )", "non-", re.sub(r"[^\S\n]+", " ", text))
    return re.sub(r" ?\n ?", "\n", text).strip()


def _meaning(found: re.Match[str]) -> Label | None:
    if found["word"] == "news":
        return None if found["negation"] else label_of(False)
    return label_of(not found["negation"])


def _label_at(mention: re.Pattern[str], text: str, position: int, *, open_ended: bool) -> Label | None:
    """The label that stands alone at `position`: not one of a list of choices, nor the subject of a sentence."""
    if not (found := mention.match(text, position)):
        return None
    rest = text[found.end() :]
    following = mention.match(rest.lstrip(" ,\n-"))
    listed = (
        following and _meaning(following) != _meaning(found) and not following.string[following.end() :].strip(" .")
    )
    if _ALTERNATIVE.match(rest) or _VALUE.match(rest) or listed:
        return None
    ended = _ENDS_LABEL.match(rest) if rest else not open_ended
    return _meaning(found) if ended else None


def _only_verdict(mention: re.Pattern[str], text: str) -> Label | None:
    verdicts = set()
    for sentence in re.split(r"(?<=[.!?])\s+|(?<!:)\n+", text):
        sentence = " ".join(sentence.split())
        for found in mention.finditer(sentence):
            before, after = sentence[: found.start()], sentence[found.end() :]
            asserted = _ASSERTS.search(before[-200:]) or re.match(rf"{_NEGATOR}\b", found["negation"])
            alone = not after.strip(".!") and re.fullmatch(r"(?:yes|no|so|\w+ly)?[, ]*", before)
            if not (asserted or alone):
                continue
            clause = re.split(r"[,;]", before)[-1]
            hedged = _DOUBT.search(sentence) or _ALTERNATIVE.match(after) or _CONCESSION.search(clause)
            if hedged or _REVERSAL.search(after) or re.search(rf"{_NEGATOR}\b", clause):
                return None
            verdicts.add(_meaning(found))
    return verdicts.pop() if len(verdicts) == 1 else None


def interpret(reply: Reply, mode: Mode) -> Prediction:
    """A reply as a prediction, with all that `reread` needs to read it again."""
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
    return replace(read, score=reply.score) if read.status == "ok" else read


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
    if _REFUSAL.match(_plain(prediction.reply)):
        status, message = "refused", "The model declined to answer."
    elif cut_off:
        status, message = "truncated", prediction.message or "The reply reached its token limit before a label."
    else:
        status, message = "unparsed", "The reply does not commit to a label."
    return replace(prediction, status=status, label=None, score=None, message=message)


def before_answer(reply: str) -> str:
    """The reasoning in a chain of thought: all before its answer line."""
    return re.split(r"(?im)(?:^[ *#]*|(?<=[.!] ))(?:final )?answer\**:", without_thinking(reply))[0].strip()


def _reasoning_in(reply: str, mode: Mode) -> str | None:
    thought = re.search(r"<think(?:ing)?>(.*?)(?:</think|\Z)", reply, re.DOTALL)
    parts = [thought[1].strip() if thought else "", before_answer(reply) if mode == "cot" else ""]
    return "\n\n".join(filter(None, parts)) or None
