"""A post, its labels, and its identity."""

import hashlib
import json
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Final, Literal, get_args

from sarcdemo.errors import InputError

Label = Literal["sarcastic", "non-sarcastic"]
SARCASTIC: Final = "sarcastic"
NON_SARCASTIC: Final = "non-sarcastic"
LABELS: tuple[Label, ...] = get_args(Label)
MAX_TEXT_CHARACTERS = 20_000
MAX_CONTEXT_TURNS = 50
MAX_CONTEXT_CHARACTERS = 20_000  # in all the turns together


def digest(value: Any) -> str:
    """Hash any JSON value, the same way on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def label_of(sarcastic: bool) -> Label:
    return SARCASTIC if sarcastic else NON_SARCASTIC


def text_key(text: str) -> str:
    """Reduce a text to what is left without its case, punctuation and spacing."""
    return "".join(filter(str.isalnum, text.casefold())) or "".join(text.split())


@dataclass(frozen=True)
class Picture:
    """An upright JPEG or PNG without metadata. `sarcdemo.load_picture` makes one from any file."""

    data: bytes = field(repr=False)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def media_type(self) -> str:
        return "image/png" if self.data.startswith(b"\x89PNG") else "image/jpeg"


@dataclass(frozen=True)
class Post:
    """What a detector sees. It never carries the gold label."""

    text: str
    image: Picture | None = None
    context: tuple[str, ...] = ()  # the earlier turns of its conversation, oldest first

    def __post_init__(self) -> None:
        given: object = () if self.context is None else self.context
        turns = (given,) if isinstance(given, str) else given
        if not isinstance(turns, list | tuple) or not all(isinstance(turn, str) for turn in turns):
            raise InputError("A post's context must be a string, or a list of strings with the oldest turn first.")
        object.__setattr__(self, "context", tuple(turn for turn in turns if turn.strip()))

    @property
    def details(self) -> list[Any]:
        """Everything but the text and the picture, for hashing. A field at its default adds nothing to a hash."""
        later = {each.name: value for each in fields(self)[3:] if (value := getattr(self, each.name)) != each.default}
        return [*self.context, later] if later else [*self.context]

    @property
    def key(self) -> str:
        """The post's identity wherever it is stored."""
        return digest([self.text, self.image.sha256 if self.image else None, *self.details])


def check_post(post: Post) -> Post:
    if not isinstance(post.text, str):
        raise InputError(f"A post's text must be a string, not {type(post.text).__name__}.")
    if not post.text.strip() and post.image is None:
        raise InputError("The text is empty. Type a post to check.")
    if len(post.text) > MAX_TEXT_CHARACTERS:
        raise InputError(
            f"The text has {len(post.text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}. Shorten it."
        )
    for size, limit, unit in (
        (len(post.context), MAX_CONTEXT_TURNS, "turns"),
        (len(context := "".join(post.context)), MAX_CONTEXT_CHARACTERS, "characters"),
    ):
        if size > limit:
            raise InputError(f"The context has {size:,} {unit}; the limit is {limit:,}. Leave out its oldest part.")
    for name, value in (("text", post.text), ("context", context)):
        try:
            value.encode()
        except UnicodeEncodeError:
            raise InputError(f"The {name} holds bytes that are not valid Unicode. Send it as UTF-8.") from None
    return post


@dataclass(frozen=True)
class Example:
    """A labelled post."""

    post: Post
    label: Label
    reasoning: str | None = None  # for chain-of-thought demonstrations, where a dataset has it
