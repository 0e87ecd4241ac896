"""Cleans a text before a trained model reads it, the same way in training and in prediction.

A checkpoint names its cleaning, so a rule here never changes: a new rule is a new name.
`exporting/normalizers.py` gives each cleaning to an exported tokenizer.
"""

import html
import re
from collections.abc import Callable
from typing import Literal

Cleaning = Literal["none", "lowercase", "social"]

PLAIN_PUNCTUATION = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "|": " "})
# `html.unescape` raises on a number of thousands of digits. Eight are enough to be past the last character.
_DECIMAL_REFERENCE = re.compile(r"&#0*([0-9]{1,8})[0-9]*")
SOCIAL_RULES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"# ?(?:sarcas\w*|iron(?:y|ic)\w*|not)\b", " "),  # the tags that benchmarks were collected by
        (r"https?://\S+|www\.\S+|<url>", " http "),
        (r"(?<!\w)@\w+|<user>", " @user "),
        (r"\bemoticon\w+|\bemoji_\d+", " "),  # placeholders that one source has and no user types
        (r"\s+", " "),
        (r"(?:@user ){2,}", "@user "),
        # Some sources come tokenised, and a model would learn their spacing instead of sarcasm.
        (r" (?=[.,!?;]|:(?: |$)|n't\b|'(?:s|m|d|re|ve|ll)\b)", ""),
        (r"(?<=\w) ' (?=(?:s|t|m|d|re|ve|ll)\b)", "'"),
        (r'(?<!\S)" ([^"]+) "(?![^\s.,!?])', r'"\1"'),
    )
]


def _social(text: str) -> str:
    cleaned = html.unescape(_DECIMAL_REFERENCE.sub(r"&#\1", text)).translate(PLAIN_PUNCTUATION)
    for pattern, replacement in SOCIAL_RULES:
        cleaned = pattern.sub(replacement, cleaned)
    return cleaned.strip() or text


CLEANERS: dict[Cleaning, Callable[[str], str]] = {"none": str, "lowercase": str.lower, "social": _social}
