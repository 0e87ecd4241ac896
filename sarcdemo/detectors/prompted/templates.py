"""The prompts. Any change to their wording or layout is a new VERSION, which retires the stored answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sarcdemo.core import LABELS, SARCASTIC, Example, Mode, Picture, Post

VERSION = 1
ANSWER_CUE = "Answer:"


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
        return Turn("user", f"{opening}{note}{self.subject}: {post.text.strip()}\n{self.cue}", post.image)


_TASK = "Decide whether a post is sarcastic (its writer mockingly says what they do not mean) or non-sarcastic."
# Chat models open a reply with a capital whatever they are asked, and only the spelling given here is scored.
_LABEL_ONLY = Template(
    f"{_TASK} Reply with the label only: Sarcastic or Non-sarcastic.", labels=("Sarcastic", "Non-sarcastic")
)
_STEPS = (
    'one short sentence after "Said:" for what the words say, and one after "Implied:" for what the situation implies'
)

TEMPLATES: dict[Mode, Template] = {
    "zero-shot": _LABEL_ONLY,
    "few-shot": _LABEL_ONLY,
    "cot": Template(
        f'{_TASK} Reason first: {_STEPS}; then "Clash:" and yes or no, for whether the two clash. '
        f'End with the line "{ANSWER_CUE} sarcastic" or "{ANSWER_CUE} non-sarcastic".',
        cue="Reasoning:",
    ),
    "headline": Template(
        "Sort a headline into one of two classes.\n"
        "Sarcasm: it mocks its subject, with irony, exaggeration or an absurd claim told with a straight face.\n"
        "News: it reports an event or a view in earnest, and means what it says.\n"
        "Reply with one word: Sarcasm or News.",
        subject="Headline",
        labels=("Sarcasm", "News"),
    ),
}
_EXPLAIN = "The post below is {label}. Explain why: " + _STEPS + ". Write nothing else."


def conversation(mode: Mode, post: Post, demonstrations: Sequence[Example] = ()) -> Chat:
    """Each demonstration is an earlier question with its answer."""
    template = TEMPLATES[mode]
    turns: list[Turn] = []
    for example in demonstrations:
        turns += [template.question(example.post, first=not turns), Turn("assistant", _answer(mode, example))]
    return [*turns, template.question(post, first=not turns)]


def _answer(mode: Mode, example: Example) -> str:
    if mode != "cot":
        return TEMPLATES[mode].labels[LABELS.index(example.label)]
    clash = f"Clash: {'yes' if example.label == SARCASTIC else 'no'}."
    return f"{example.reasoning or ''} {clash}\n{ANSWER_CUE} {example.label}".lstrip()


def explanation(example: Example) -> Chat:
    """Asks for the reasoning of a demonstration whose dataset has none."""
    return [Template(_EXPLAIN.format(label=example.label), cue="Explanation:").question(example.post, first=True)]


def transcript(chat: Chat) -> str:
    """Messages as they are shown in the evidence."""
    return "\n\n".join(f"{turn.role.capitalize()}: {'[picture] ' if turn.picture else ''}{turn.text}" for turn in chat)


def document(chat: Chat) -> str:
    """One text for a base model, which has no chat template, to continue."""
    return "".join(turn.text if turn.role == "user" else f" {turn.text}\n\n" for turn in chat)
