"""Changes to a post's surface that leave its meaning alone, so that a model cannot learn a source's habits."""

import random
import re
from collections.abc import Callable
from dataclasses import replace

from sarcdemo.core import Post


def _swap_final_stop(text: str) -> str:
    return text + "." if text[-1].isalnum() else re.sub(r"(?<=\w)\.$", "", text)


CHANGES: tuple[Callable[[str], str], ...] = (
    lambda text: re.sub(r"^(?:@\w+\s+)+", "", text),
    lambda text: re.sub(r"\s*https?://\S+", "", text),
    lambda text: re.sub(r"#(?=\w)", "", text),
    str.lower,
    lambda text: text[0].upper() + text[1:],
    _swap_final_stop,
)


def augmented(post: Post, probability: float, chance: random.Random) -> Post:
    text, *context = (_changed(text, probability, chance) for text in (post.text, *post.context))
    return replace(post, text=text, context=tuple(context))


def _changed(text: str, probability: float, chance: random.Random) -> str:
    for change in CHANGES:
        if chance.random() < probability:
            text = change(text).strip() or text
    return text
