"""Turns messages into a local model's tokens."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sarcdemo.core import Example, Picture, Post
from sarcdemo.core.modes.mode import Chat, Turn
from sarcdemo.core.modes.quoting import MAX_CONTEXT_CHARACTERS, with_latest_turns

MAX_POST_TOKENS = 1024
MIN_POST_TOKENS = 32
MIN_CONTEXT_CHARACTERS = 40
MAX_PROMPT_TOKENS = 4096
ANSWER_TOKENS = 24  # room for an answer cue and a label
PICTURE_SIDE = 1024
# Some chat templates write today's date, which would change the answers from day to day.
CHAT_SETTINGS = {"enable_thinking": False, "strftime_now": date(2025, 1, 1).strftime}


@dataclass(frozen=True)
class Prompt:
    text: str
    ids: list[int]
    pictures: tuple[Picture, ...] = ()
    cut: bool = False  # of the post asked about
    context_cut: bool = False  # likewise
    in_reply: bool = False  # it ends with the start of a reply


class Prompts:
    """Encodes messages for one model. Only a vision model has a `processor`; a base model gets plain text."""

    def __init__(self, tokenizer: Any, processor: Any, context: int | None, *, is_base: bool) -> None:
        self.tokenizer, self.processor = tokenizer, processor
        self.limit = min(context or MAX_PROMPT_TOKENS, MAX_PROMPT_TOKENS)
        self._templater = processor or tokenizer
        self.is_chat = bool(self._templater.chat_template) and not is_base
        added = tokenizer.added_tokens_decoder.values()
        control = {token.content for token in added if token.special or token.content.startswith("<")}
        self._control = re.compile("|".join(re.escape(token) for token in control if len(token) > 1) or "(?!)")
        self._lock = threading.RLock()  # a tokenizer is not safe in two threads at once
        self._reply_gap = self._gap_in_template() if self.is_chat else " "

    def fit(
        self,
        compose: Callable[[Post, Sequence[Example]], Chat],
        post: Post,
        examples: Sequence[Example],
        new_tokens: int,
    ) -> Prompt | None:
        """Encode the prompt, cutting its contexts and then its longest posts until it fits; None if it never does."""
        has_context = bool(post.context) or any(example.post.context for example in examples)
        for characters, tokens in _allowances(has_context):
            shown = self._truncated(post, characters, tokens)
            demonstrations = [replace(each, post=self._truncated(each.post, characters, tokens)) for each in examples]
            prompt = self.encode(compose(shown, demonstrations))
            if len(prompt.ids) + new_tokens + ANSWER_TOKENS <= self.limit:
                return replace(prompt, cut=shown.text != post.text, context_cut=shown.context != post.context)
        return None

    def _truncated(self, post: Post, characters: int, tokens: int) -> Post:
        post, ids = with_latest_turns(post, characters), self._ids(post.text)
        return post if len(ids) <= tokens else replace(post, text=self.decode(ids[:tokens]).rstrip("\ufffd"))

    def encode(self, chat: Chat) -> Prompt:
        # A space breaks up any control token in a post, so that it stays text and cannot end the turn.
        chat = [replace(turn, text=self._control.sub(lambda m: f"{m[0][0]} {m[0][1:]}", turn.text)) for turn in chat]
        pictures = tuple(turn.picture for turn in chat if turn.picture and self.processor)
        if self.is_chat:
            text = self._render(chat).rstrip(" ")  # a closing space belongs to the reply's first token
        else:  # one document for a base model to continue
            text = "".join(turn.text if turn.role == "user" else f" {turn.text}\n\n" for turn in chat)
        ids = self.tensors(text, pictures)["input_ids"][0].tolist() if pictures else None
        return Prompt(text, ids or self._ids(text, special=not self.is_chat), pictures)  # a template adds its own

    def _render(self, chat: Chat) -> str:
        messages = [{"role": turn.role, "content": self._content(turn.text, turn.picture)} for turn in chat]
        awaits_reply = chat[-1].role == "user"
        with self._lock:
            return self._templater.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=awaits_reply, **CHAT_SETTINGS
            )

    def _gap_in_template(self) -> str:
        """Find the white space that the chat template puts between a prompt and its reply, as Llama 2's does."""
        question, reply = Turn("user", "?"), Turn("assistant", "Reply")
        prompt = self._render([question]).rstrip(" ")
        before_reply = self._render([question, reply]).rpartition(reply.text)[0]
        gap = before_reply.removeprefix(prompt)
        return gap if not gap.strip() else " " * before_reply.endswith(" ")

    def _content(self, text: str, picture: Picture | None) -> Any:
        if not self.processor:
            return text
        return [*([{"type": "image"}] if picture else []), {"type": "text", "text": text}]

    def continued(self, prompt: Prompt, words: str) -> Prompt:
        """Extend the prompt with the start of a reply."""
        text, ids = prompt.text + self._gap(prompt) + words, prompt.ids + self.reply_ids(prompt, words)
        return replace(prompt, text=text, ids=ids, in_reply=True)

    def reply_ids(self, prompt: Prompt, words: str) -> list[int]:
        """Tokenize `words` as they would be written after this prompt."""
        words = self._gap(prompt) + words
        before, both = self._ids(prompt.text), self._ids(prompt.text + words)
        return both[len(before) :] if both[: len(before)] == before else self._ids(words)

    def _gap(self, prompt: Prompt) -> str:
        return " " if prompt.in_reply else self._reply_gap

    def tensors(self, text: str, pictures: Sequence[Picture]) -> Any:
        """Build a vision model's inputs. They are large, so a Prompt does not keep them."""
        from sarcdemo.data.pictures.loading import to_pil

        images = [to_pil(picture) for picture in pictures]
        for image in images:
            image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
        with self._lock:
            return self.processor(text=[text], images=[images], add_special_tokens=False, return_tensors="pt")

    def decode(self, ids: Sequence[int]) -> str:
        with self._lock:
            return self.tokenizer.decode(ids, skip_special_tokens=True)

    def _ids(self, text: str, *, special: bool = False) -> list[int]:
        with self._lock:
            return self.tokenizer(text, add_special_tokens=special, verbose=False)["input_ids"]


def _allowances(has_context: bool) -> Iterator[tuple[int, int]]:
    """Yield ever smaller limits on (a context's characters, a post's tokens). No post shrinks while context is left."""
    if has_context:
        yield from ((size, MAX_POST_TOKENS) for size in _shrinking(MAX_CONTEXT_CHARACTERS, MIN_CONTEXT_CHARACTERS))
    yield from ((0, size) for size in _shrinking(MAX_POST_TOKENS, MIN_POST_TOKENS))


def _shrinking(size: int, least: int) -> Iterator[int]:
    while size >= least:
        yield size
        size = size * 3 // 4
