"""Keeps a spreadsheet from running a cell of a CSV file, by the usual leading apostrophe, and takes it off again."""

import re

# A signed number stays as it is, and so does an @mention, which can call nothing without a bracket or a pipe.
_FORMULA = re.compile(r"'*\s*(?:=|[-+](?![\d.,\s]*(?:[eE][-+]?\d+|%)?\Z)|@[^(|]*[(|])")


def disarm(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def restore(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
