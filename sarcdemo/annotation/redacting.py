"""Recognises erased texts in cells and in JSON records."""

import json
from collections.abc import Iterable
from typing import Any

from sarcdemo.storage.backup.redactions import ERASED

DISTINCTIVE_CHARACTERS = 20  # a shorter text, such as "ok", is matched only whole: other posts contain it by chance


class Redactor:
    def __init__(self, posts: Iterable[str], details: Iterable[str] = ()) -> None:
        """Look for these posts, and for those of their `details` that are long enough to be distinctive."""
        self._posts = {text.strip() for text in posts} - {""}
        distinctive = (text for text in {*self._posts, *details} if len(text) >= DISTINCTIVE_CHARACTERS)
        # A cell that lists a conversation's turns is JSON, which escapes their quotes and line breaks.
        spellings = {form for text in distinctive for form in (text, _as_json(text)[1:-1], json.dumps(text)[1:-1])}
        self.distinctive = sorted(spellings, key=len, reverse=True)
        self._as_turns = set(map(_as_json, self._posts))

    def is_post(self, value: Any) -> bool:
        return isinstance(value, str) and value.strip() in self._posts

    def holds(self, value: Any) -> bool:
        """Whether a cell, or any part of a nested one, is or quotes an erased text."""
        if isinstance(value, dict | list):
            return any(map(self.holds, value.values() if isinstance(value, dict) else value))
        if not isinstance(value, str):
            return False
        quoted = (*self.distinctive, *self._as_turns) if value.startswith('["') else self.distinctive
        return self.is_post(value) or any(text in value for text in quoted)

    def redacted(self, value: Any) -> Any:
        """Remove the erased texts from a cell or a JSON value. A prediction keeps its answer."""
        if isinstance(value, str):
            for text in self.distinctive:
                value = value.replace(text, ERASED)
            return value
        if isinstance(value, list):
            return [self.redacted(each) for each in value]
        if not isinstance(value, dict):
            return value
        if isinstance(shown := value.get("demonstrations"), list) and self.holds(shown):
            # The backup takes the version with more marks to be the newer, so none may be lost.
            marks = ERASED * (1 + str(value).count(ERASED))
            value = value | {"prompt": marks, "demonstrations": [], "reasoning": None}
        if self.is_post(value.get("text")):
            value = value | {"text": ERASED}
        if isinstance(turns := value.get("context"), list):
            value = value | {"context": [ERASED if self.is_post(turn) else turn for turn in turns]}
        return {key: self.redacted(each) for key, each in value.items()}


def _as_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
