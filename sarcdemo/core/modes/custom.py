"""Modes whose prompts a user wrote."""

import re
from dataclasses import dataclass
from typing import Any

from sarcdemo.core.modes.mode import Mode, Template, Turn
from sarcdemo.core.modes.quoting import quoted_context
from sarcdemo.core.post import Post

POST, CONTEXT = "{post}", "{context}"
_PLACEHOLDER = re.compile(r"\{\{ *\w+ *\}\}|\{ *\w* *\}")  # other braces, as in a JSON example, are plain text


def check_template(template: str) -> str:
    """Return a user's template, or raise ValueError with what is wrong with it."""
    for found in _PLACEHOLDER.findall(template):
        if found not in (POST, CONTEXT):
            raise ValueError(
                f"{found} is not a placeholder. Write {POST} for the post, and {CONTEXT} for the turns before it"
            )
    if POST not in template:
        raise ValueError(f"the model would never see the post. Write {POST} where it should go")
    return template


@dataclass(frozen=True)
class CustomTemplate(Template):
    """Its `instruction` is the whole message, with placeholders. Nothing is added to a post without context."""

    def question(self, post: Post, *, first: bool) -> Turn:
        text = self.instruction.strip()
        if CONTEXT not in text:
            line = text.rfind("\n", 0, text.index(POST)) + 1
            text = text[:line] + CONTEXT + text[line:]
        text = text.replace(f"{CONTEXT}\n", CONTEXT)  # the quotation ends its own line, and an empty one leaves none
        values = {POST: post.text.strip(), CONTEXT: quoted_context(post)}
        # In one pass, so that a placeholder inside a post stays text.
        return Turn("user", _PLACEHOLDER.sub(lambda found: values[found[0]], text), post.image)


class CustomMode(Mode):
    @property
    def own_labels(self) -> tuple[str, ...]:
        return self.template.labels

    @property
    def identity(self) -> dict[str, Any]:
        templates = [call.instruction for call in (*self.first_calls, self.template)]
        return {"custom": [templates, self.template.labels, self.reasons]}
