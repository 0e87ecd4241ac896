"""A prompting mode, and the messages that it writes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sarcdemo.core.modes.quoting import quoted_context
from sarcdemo.core.post import LABELS, Example, Picture, Post

VERSION = 1  # of the messages' layout; a new one retires the stored answers, as does any change of wording
ANSWER_CUE = "Answer:"
ANSWER_LINE = f'End with the line "{ANSWER_CUE} sarcastic" or "{ANSWER_CUE} non-sarcastic".'
REASONING_TOKENS = 160  # room for a local model's reasoning
TASK = "Decide whether a post is sarcastic (its writer mockingly says what they do not mean) or non-sarcastic."


@dataclass(frozen=True)
class Turn:
    role: Literal["user", "assistant"]
    text: str
    picture: Picture | None = None


Chat = Sequence[Turn]


@dataclass(frozen=True)
class Template:
    instruction: str
    subject: str = "Post"
    cue: str = "Label:"
    labels: tuple[str, ...] = LABELS  # as the model is to write them, the sarcastic one first

    def question(self, post: Post, *, first: bool) -> Turn:
        # The instruction opens the first user turn, since some chat templates have no system role.
        opening = f"{self.instruction}\n\n" if first else ""
        note = "The post has this picture. Judge the two together.\n" if post.image else ""
        asked = f"{self.subject}: {post.text.strip()}\n{self.cue}"
        return Turn("user", f"{opening}{quoted_context(post)}{note}{asked}", post.image)


@dataclass(frozen=True)
class Mode:
    """A way to prompt an LLM: its prompt, its calls, its demonstrations, and how its reply is read."""

    name: str  # in flags, fingerprints and records
    title: str  # on the page, with the summary beside it
    summary: str
    template: Template  # of the call that gives the label
    first_calls: tuple[Template, ...] = ()  # asked in turn before it, in the same conversation
    takes_pictures: bool = True
    takes_demonstrations: bool = False
    without_demonstrations: "Mode | None" = None  # the mode that it equals at zero shots
    reasons: bool = False  # the reply is reasoning and then an ANSWER_CUE line, and not a label alone
    new_tokens: int = 16  # the longest reply of a local model
    sincere_word: str | None = None  # in lower case: a further word that a reply may use for non-sarcastic
    unparsed_as_sincere: bool = False  # a benchmark also gives the score with unparsed replies as non-sarcastic

    @property
    def own_labels(self) -> tuple[str, ...]:
        """The two words that stand for the labels in its replies, if a user chose them."""
        return ()

    @property
    def identity(self) -> dict[str, Any]:
        """What changes its answers, besides its name and the messages that it writes."""
        return {}

    def conversation(self, post: Post, demonstrations: Sequence[Example] = (), replies: Sequence[str] = ()) -> Chat:
        """Write the messages of the next call, given the `replies` to the calls so far."""
        turns: list[Turn] = []
        for example in demonstrations:
            turns += [self.template.question(example.post, first=not turns), Turn("assistant", self.answer(example))]
        calls = [*self.first_calls, self.template]
        for call, reply in zip(calls, replies, strict=False):
            turns += [call.question(post, first=True), Turn("assistant", reply)]
            post = replace(post, image=None, context=())  # the conversation holds them now
        return [*turns, calls[len(replies)].question(post, first=not turns or bool(self.first_calls))]

    def answer(self, example: Example) -> str:
        """Write the reply that a demonstration shows."""
        return self.template.labels[LABELS.index(example.label)]

    def explanation(self, example: Example) -> Chat:
        """Write the request for a demonstration's reasoning. It is empty if demonstrations show none."""
        return ()

    def reasoning_in(self, explanation: str) -> str:
        """Pick the part of the reply to that request which a demonstration shows."""
        return explanation


def transcript(chat: Chat) -> str:
    """Join messages into the text that the evidence shows."""
    return "\n\n".join(f"{turn.role.capitalize()}: {'[picture] ' if turn.picture else ''}{turn.text}" for turn in chat)
