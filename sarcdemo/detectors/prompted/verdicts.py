"""Reads the label in what a model wrote. A reply that does not commit to one gets none."""

import re
import unicodedata
from collections.abc import Iterator

from sarcdemo.core import LABELS, SARCASTIC, Label, Mode, label_of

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
_VALUE = re.compile(r" ?: ?(?:\d|\.\d|(?:no|nope|not|none|false|absent|unlikely|low|maybe|possibly|unclear|unsure)\b)")
_ENDS_LABEL = re.compile(r" ?(?:[\n.!,;:)\]}(<]|- |-$|because\b|since\b|as\b)")
_ALTERNATIVE = re.compile(r"[ ,(]*(?:or\b|/|\||vs\b|versus\b|and (?:non|not)\b)")
_ASSERTS = re.compile(rf"\b{_VERB}:? (?:{_FILLER} ){{0,4}}$")
_DOUBT = re.compile(
    r"\b(?:could|might|may|maybe|perhaps|possibly|whether|if|unless|either|neither|cannot|can't|unable|unclear|unsure|"
    r"ambiguous|depend\w*|at first|(?:hard|difficult|impossible) to)\b|\?"
)
_CONCESSION = re.compile(r"\b(?:although|though|while)\b[^,]*$")
_REVERSAL = re.compile(r"\b(?:but|however|yet)\b")
# Before a label, these say that it is not the case.
_DENIAL = re.compile(
    rf"{_NEGATOR}\b|\b(?:none|nobody|little|doubt\w*|den(?:y|ies)|disagree|wrong(?:ly)?|false(?:ly)?|untrue|"
    r"incorrect(?:ly)?|mis(?:take|read|interpret|label)\w*|unlikely|barely|scarcely|rarely|superficially|seemingly|"
    r"supposedly|avoid\w*|fail(?:s|ed)? to|lacking|far from|anything but|free (?:of|from)|devoid of)\b"
)
_DISBELIEF = re.compile(rf"{_NEGATOR} (?:\w+ly )?(?:think|believe|say|feel|sure|convinced)\b|\bdoubt\b")
_DENIED_AFTER = re.compile(r" (?:is|would be|seems) (?:wrong|false|mistaken|incorrect|unlikely|a mistake)\b")
_RETRACTION = re.compile(
    r"\b(?:on (?:further )?reflection|on second thoughts?|scratch that|i take (?:that|it) back|"
    r"i was (?:wrong|mistaken)|changed? my (?:mind|answer)|let me (?:reconsider|correct)|correction:|"
    r"(?:final|revised|corrected) (?:answer|verdict|label))"
    r"|(?:^|[.!?,\n-]) ?(?:(?:hmm+|oh|but|no),? )?(?:wait(?:,(?! i )|[.!:]| -| no\b)|actually,? no(?=[.,:!]|$))"
)
_BARE_NO = re.compile(
    r"[\s.,!-]*(?:(?:hmm+|well|oh|actually),? )?(?:(?:no,? )?it(?: is not|'s not| isn't)|not|nope|no)(?:[.!]|$)"
)
_SINCERE = re.compile(r"\b(?:is|it's|that's) (?:\w+ly )?(?:sincere|earnest|meant literally)(?=[.!]|$)")
_ASIDE = re.compile(
    r"\b(?:than|instead of|opposed to|unlike|although|though|while|would be|as if|(?:hard|difficult) to|at first|"
    r"on the surface|on its face)\b"
)
_NEW_CLAUSE = re.compile(
    rf"^no, |[;:] |(?:,| and) (?=(?:it|this|the|there|i|{_VERB})\b)|, (?=and )|\b(?:but|so)\b(?! $)"
)
_MARKS = str.maketrans(
    dict.fromkeys('*`"“”#', "")
    | dict.fromkeys("‐‑−", "-")
    | dict.fromkeys("–—", " - ")
    | {"_": " ", "’": "'", "‘": "'"}
)


def read_label(reply: str, mode: Mode, *, cut_off: bool = False) -> Label | None:
    """Read the label that a reply ends on, or None.

    A reply that was cut off might have gone on to say otherwise, so only a finished answer or opening counts in it.
    """
    mention, text = _mention(mode), _in_our_words(plain(reply), mode)
    if not (stated := _stated(mention, text, mode, cut_off)):
        return None
    label, rest = stated
    if retractions := list(_RETRACTION.finditer(rest)):
        return None if cut_off else _conclusion(mention, rest[retractions[-1].end() :])
    return None if _contradicts(mention, rest, label) else label


def opening_label(reply: str, mode: Mode) -> Label | None:
    """Read the label that a reply starts with, whatever follows."""
    found = _mention(mode).match(_in_our_words(plain(reply), mode))
    return _meaning(found) if found else None


def _in_our_words(text: str, mode: Mode) -> str:
    """Replace a custom prompt's labels, such as "yes" and "no", where one stands alone as the answer."""
    if not (ours := dict(zip(map(plain, mode.own_labels), LABELS, strict=False))):
        return text
    theirs = "|".join(map(re.escape, ours))
    no_number = r"(?!(?<=\d)[.,)] ?\w)"  # "1" is a label, but not in "1.5" or at the head of a list's item
    answer = rf"(^[\s\[(>-]*|{_FIELD.pattern})({theirs}){no_number}(?={_ENDS_LABEL.pattern}|$)"
    return re.sub(answer, lambda found: found[1] + ours[found[2]], text)


def _mention(mode: Mode) -> re.Pattern[str]:
    words = "sarcastic|sarcasm" + (f"|(?P<sincere>{re.escape(mode.sincere_word)})" if mode.sincere_word else "")
    return re.compile(rf"(?P<negation>{_NEGATION})(?P<word>{words})\b")


def _stated(mention: re.Pattern[str], text: str, mode: Mode, cut_off: bool) -> tuple[Label, str] | None:
    """Find a verdict and the text after it: the last answer field, else an opening label, else a sentence."""
    for answer in reversed(list(_FIELD.finditer(text))):
        clause = re.split(r"[.!?,;:\n]", text[: answer.start()][-200:])[-1]
        if re.search(r"\b(?:the|my) $", clause) and (_DENIAL.search(clause) or _DOUBT.search(clause)):
            continue
        if found := _label_at(mention, text, answer.end(), open_ended=cut_off and not mode.reasons):
            return found
        if _NO_ANSWER.match(text, answer.end()):
            return None
    if answers := list(_YES_OR_NO.finditer(text)):
        return label_of(answers[-1][1] in ("yes", "true")), text[answers[-1].end(1) :]
    if cut_off and mode.reasons:
        return None
    opening = re.sub(r"^(?:[\s\[(>-]|\d\. |text\n)+", "", text)
    if found := _label_at(mention, opening, 0, open_ended=cut_off):
        return found
    return None if cut_off else _in_a_sentence(mention, text)


def without_thinking(reply: str) -> str:
    return _THINKING.sub("", reply).strip()


def plain(reply: str) -> str:
    text = unicodedata.normalize("NFKC", without_thinking(reply)).casefold().translate(_MARKS)
    text = re.sub(r"(?<!\w)'|'(?!\w)", "", text)  # quotation marks, but not apostrophes
    text = re.sub(r"\bnon(?: - | )", "non-", re.sub(r"[^\S\n]+", " ", text))
    return re.sub(r" ?\n ?", "\n", text).strip()


def _meaning(found: re.Match[str]) -> Label | None:
    if found.groupdict().get("sincere"):
        return None if found["negation"] else label_of(False)
    return label_of(not found["negation"])


def _label_at(mention: re.Pattern[str], text: str, position: int, *, open_ended: bool) -> tuple[Label, str] | None:
    """Read a label that stands alone at `position`: not in a list of choices, nor the subject of a sentence."""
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
    label = _meaning(found)
    return (label, rest) if label and ended else None


def _mentions(mention: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], str, str]]:
    """Yield each mention of a label, with what its sentence says before and after it."""
    words = text.replace("\n", " ")
    for sentence in re.finditer(r"(?:[^.!?\n]|(?<=:)\n|[.!?](?=\S))+[.!?]?", text):
        for found in mention.finditer(words, sentence.start(), sentence.end()):
            before, after = words[sentence.start() : found.start()], words[found.end() : sentence.end()]
            yield found, before.lstrip()[-200:], after[:200]


def _is_asserted(found: re.Match[str], before: str, after: str) -> bool:
    alone = not after.strip(".!") and re.search(r"^(?:yes|no|\w+ly)?[,: ]*$|\b(?:so|therefore|hence)[,: ]+$", before)
    return bool(alone or _ASSERTS.search(before) or re.match(rf"{_NEGATOR}\b", found["negation"]))


def _is_aside(before: str, after: str) -> bool:
    return bool(_ASIDE.search(_last_clause(before)) or re.search(r"\b(?:but|however|yet|if|unless|at first)\b", after))


def _is_denied(before: str, after: str) -> bool:
    before = re.sub(r"\b(?:no doubt|without (?:a )?doubt|a little)\b", "", before)
    return bool(_DENIAL.search(_last_clause(before)) or _DISBELIEF.search(before) or _DENIED_AFTER.match(after))


def _last_clause(words: str) -> str:
    return _NEW_CLAUSE.split(words)[-1]


def _in_a_sentence(mention: re.Pattern[str], text: str) -> tuple[Label, str] | None:
    """Find the first verdict that a sentence asserts, and the text after it. None if any is hedged or denied."""
    first = None
    for found, before, after in _mentions(mention, text):
        if not _is_asserted(found, before, after):
            continue
        conceded = _CONCESSION.search(re.split(r"[,;]", before)[-1])
        hedged = conceded or _DOUBT.search(f"{before} {after}") or _ALTERNATIVE.match(after) or _REVERSAL.search(after)
        if hedged or _is_denied(before, after) or not (label := _meaning(found)):
            return None
        first = first or (label, text[found.end() :])
    return first


def _conclusion(mention: re.Pattern[str], text: str) -> Label | None:
    """Read the verdict in what follows a change of mind."""
    label, rest = _in_a_sentence(mention, text) or (None, "")
    return None if label is None or _contradicts(mention, rest, label) else label


def _contradicts(mention: re.Pattern[str], rest: str, label: Label) -> bool:
    """Whether the text after a verdict gives the other one. An explanation may name it without giving it."""
    if label == SARCASTIC and _BARE_NO.match(rest):
        return True
    for _, before, after in _mentions(_SINCERE, rest) if label == SARCASTIC else ():
        if not _is_aside(before, after) and not _is_denied(before, after):
            return True
    if any(label_of(answer in ("yes", "true")) != label for answer in _YES_OR_NO.findall(rest)):
        return True
    for found, before, after in _mentions(mention, rest):
        if _meaning(found) in (label, None) or _is_aside(before, after):
            continue
        ends_clause = bool(re.match(r" ?(?:[.!,;:)]|after all|$)", after))
        if _is_asserted(found, before, after):
            gives = not _is_denied(before, after) and (ends_clause or not found.groupdict().get("sincere"))
        else:  # as in "I will go with sarcastic", but not at the end of a list of what the post lacks
            gives = ends_clause and found["word"] == "sarcastic" and not _DENIAL.search(before)
        if gives:
            return True
    return False
