"""Each cleaning as a tokenizer's normalizers, so that an exported model cleans its input with no code of ours.

Their regular expressions are Oniguruma's, and a replacement cannot refer to a group.
"""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from html.entities import codepoint2name, html5

from tokenizers import Regex
from tokenizers.normalizers import Lowercase, Normalizer, Replace

from sarcdemo.data.cleaning import PLAIN_PUNCTUATION, SOCIAL_RULES, Cleaning

# Each decoded character costs a pass over every post, so only these are: ASCII, Windows-1252, HTML 4's and emoji.
EMOJI = (range(0x2600, 0x27C0), range(0xFE0F, 0xFE10), range(0x1F300, 0x1F700), range(0x1F900, 0x1FA00))
DECODED = sorted({*b"\t\n\r", *range(32, 256), *codepoint2name}.union(*EMOJI))
# Python's classes, spelt out. Oniguruma's own \w would take in an emoji's variation selector.
_WORD, _SPACES = r"(?-i:[\p{L}\p{N}_])", r"\s\x1c-\x1f"
_CLASSES = {
    r"\w": _WORD,
    r"\b": rf"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\s": f"[{_SPACES}]",
    r"\S": f"[^{_SPACES}]",
}
_FINAL_SIGMA = r"\p{Cased}\p{Case_Ignorable}*\KΣ(?!\p{Case_Ignorable}*\p{Cased})"  # the one rule that `Lowercase` lacks
_CLOSING_QUOTE = "\ufdd0"  # a noncharacter, which Unicode keeps for such private marks


def _social() -> list[Normalizer]:
    rules = [(re.escape(chr(code)), str(plain)) for code, plain in PLAIN_PUNCTUATION.items()]
    for pattern, replacement in SOCIAL_RULES:
        rules += _closed_up_quotes(pattern.pattern) if r"\1" in replacement else [(pattern.pattern, replacement)]
    rules.append((r"\A | \z", ""))
    # A post that cleaning would empty, such as "#not", is read as it is. So matching starts only if there is more.
    erased = "|".join(pattern for pattern, replacement in rules if replacement == " ")
    start = rf"(?:\G(?!\A)|\A(?!(?:{erased})*+\z))(?m:.)*?\K"
    guarded = [Replace(_regex(f"(?i){start}(?:{pattern})"), replacement) for pattern, replacement in rules]
    return [*_entities(), *guarded]


def _closed_up_quotes(pattern: str) -> list[tuple[str, str]]:
    """Do without a group what the rule for `" quoted words "` does: mark the end of each pair, then mend both ends."""
    return [
        (pattern.replace('([^"]+)', r'[^"]+\K'), _CLOSING_QUOTE),
        (f'" (?=[^"]*{_CLOSING_QUOTE})', '"'),
        (_CLOSING_QUOTE, '"'),
    ]


def _regex(pattern: str) -> Regex:
    return Regex(re.sub(r"\\.", lambda escape: _CLASSES.get(escape[0], escape[0]), pattern))


def _entities() -> Iterator[Normalizer]:
    spellings = defaultdict(list)
    for code in DECODED:
        spellings[html.unescape(f"&#{code};")].append(f"#0*{code}(?![0-9]);?|#(?i:x0*{code:x})(?!\\h);?")
    for name, character in html5.items():
        if character in spellings:  # a name without a semicolon gives way to a longer one that it starts
            longer = (
                [] if name.endswith(";") else [other for other in html5 if other.startswith(name) and other != name]
            )
            spellings[character].append("".join(f"(?!{other})" for other in longer) + name)
    for character in sorted(spellings, key=lambda character: character == "&"):  # last, so nothing is decoded twice
        yield Replace(Regex(f"&(?:{'|'.join(spellings[character])})"), character)


NORMALIZERS: dict[Cleaning, Callable[[], list[Normalizer]]] = {
    "none": list,
    "lowercase": lambda: [Replace(Regex(_FINAL_SIGMA), "ς"), Lowercase()],
    "social": _social,
}
