"""The types that every layer shares."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Final, Literal, get_args

from sarcdemo.errors import InputError, unknown

Label = Literal["sarcastic", "non-sarcastic"]
Status = Literal["ok", "unparsed", "refused", "truncated", "unsupported", "error"]
Mode = Literal["zero-shot", "few-shot", "cot", "headline"]

SARCASTIC: Final = "sarcastic"
NON_SARCASTIC: Final = "non-sarcastic"
LABELS: tuple[Label, ...] = get_args(Label)
MODES: tuple[Mode, ...] = get_args(Mode)

MAX_TEXT_CHARACTERS = 20_000
UNSURE_MARGIN = 0.1  # a calibrated score this near the threshold is shown as "unsure"


def digest(value: Any) -> str:
    """A stable hash of any JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def label_of(sarcastic: bool) -> Label:
    return SARCASTIC if sarcastic else NON_SARCASTIC


def text_key(text: str) -> str:
    """What two texts share when they differ only in case, punctuation and spacing: the test for a duplicate."""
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
        turns = (self.context,) if isinstance(self.context, str) else self.context
        object.__setattr__(self, "context", tuple(turn for turn in turns if turn.strip()))

    @property
    def key(self) -> str:
        """The post's identity wherever it is stored."""
        return digest([self.text, self.image.sha256 if self.image else None, *self.context])


def check_post(post: Post) -> Post:
    if not isinstance(post.text, str):
        raise InputError(f"A post's text must be a string, not {type(post.text).__name__}.")
    if not post.text.strip() and post.image is None:
        raise InputError("The text is empty. Type a post to check.")
    if len(post.text) > MAX_TEXT_CHARACTERS:
        raise InputError(
            f"The text has {len(post.text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}. Shorten it."
        )
    try:
        post.text.encode()
    except UnicodeEncodeError:
        raise InputError("The text holds bytes that are not valid Unicode. Send it as UTF-8.") from None
    return post


@dataclass(frozen=True)
class Example:
    """A labelled post."""

    post: Post
    label: Label
    reasoning: str | None = None  # for chain-of-thought demonstrations, where a dataset has it


@dataclass(frozen=True)
class Prediction:
    """One answer with its evidence. Only `ok` has a label; `score` is P(sarcastic), if the model gives one."""

    status: Status
    label: Label | None = None
    score: float | None = None
    unsure: bool = False  # a calibrated score near the threshold; the label stands
    message: str | None = None  # why there is no label
    cut: bool = False  # the model read only the start of the text
    picture_words: str | None = None  # words read from the picture and added to the text that the model saw
    prompt: str | None = None
    demonstrations: Sequence[Mapping[str, Any]] = ()  # each has text, label and similarity
    reasoning: str | None = None
    reply: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    extras: Mapping[str, Any] = field(default_factory=dict)  # JSON evidence that only one kind of detector has

    def __post_init__(self) -> None:
        if (self.status == "ok") != (self.label is not None):
            raise ValueError(f"status {self.status!r} does not go with label {self.label!r}")
        if self.score is not None and not 0 <= self.score <= 1:
            raise ValueError(f"{self.score} is not a probability")
        object.__setattr__(self, "demonstrations", tuple(self.demonstrations))

    def record(self) -> dict[str, Any]:
        """As JSON values. `Prediction(**record)` reads it back."""
        values = {part.name: getattr(self, part.name) for part in fields(self)}
        return values | {"demonstrations": list(self.demonstrations)}


@dataclass(frozen=True)
class Verdict:
    """A prediction with the detector that made it. `mode` is None for a detector that is not prompted."""

    detector: str
    mode: Mode | None
    fingerprint: str | None  # None when the detector could not be loaded
    prediction: Prediction

    def record(self) -> dict[str, Any]:
        """The flat record that `predict --json` prints and a flag stores."""
        return {
            "detector": self.detector,
            "mode": self.mode,
            **self.prediction.record(),
            "fingerprint": self.fingerprint,
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Verdict":
        answer = {part.name: record[part.name] for part in fields(Prediction) if part.name in record}
        return cls(record["detector"], record.get("mode"), record.get("fingerprint"), Prediction(**answer))


@dataclass(frozen=True)
class Options:
    """How to run a detector. Each kind reads the options that apply to it and ignores the rest."""

    mode: Mode = "zero-shot"
    shots: int = 2  # demonstrations in few-shot and cot, half from each class
    pool: str = "starter"  # the dataset whose training rows are demonstrations, and that baseline/tfidf learns from
    seed: int = 0
    generate: bool = False  # a local LLM writes a reply that is parsed, instead of scoring the two labels
    int8: bool = False  # a local LLM loads in 8 bits
    api_key: str | None = field(default=None, repr=False, compare=False)  # a visitor's own; never stored

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise unknown("mode", self.mode, MODES)
        if self.shots not in range(0, 33, 2):
            raise InputError(f"Cannot use {self.shots} demonstrations. Give an even number from 0 to 32.")


@dataclass(frozen=True)
class DetectorInfo:
    """What can be said of a detector without loading it."""

    name: str
    summary: str  # one line: what it is and what it was trained on
    modes: tuple[Mode, ...] = ()  # empty unless it is prompted
    sees_pictures: bool = False
    needs_picture: bool = False
    remote: bool = False  # posts go to an API, which may charge for them
    unavailable: str | None = None  # why it cannot run, and how to turn it on
    caveat: str | None = None  # what to know before trusting or running it: untrained, gated, a large download
    trained_on: tuple[str, ...] = ()  # dataset names


class Detector(ABC):
    """Building one is cheap and loads no torch; the model loads at the first prediction."""

    info: DetectorInfo
    mode: Mode | None = None
    chunk_size = 256  # posts that `stream` hands to `answer` at once: the most that a kill can lose
    learns_from_pool = False  # it is fitted to the training rows of `Options.pool`, which a benchmark then chooses
    keep_out: frozenset[str] = frozenset()  # `row_key`s that it must not take from its pool; a benchmark sets them

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """A hash of everything that changes the answers."""

    @abstractmethod
    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        """Predict checked posts, in order. One post's failure is a status; raise only when no post can succeed."""

    def predict(self, posts: Iterable[Post | str]) -> list[Prediction]:
        """One prediction for each text or Post, in the same order."""
        if isinstance(posts, str | Post):
            raise InputError("predict takes a list of posts. Put a single post in a list.")
        # A table or a dict would give its column names, and a set has no order to match the answers to.
        is_flat = isinstance(posts, Iterable) and len(getattr(posts, "shape", [0])) == 1
        if not is_flat or isinstance(posts, Mapping | Set | bytes):
            raise InputError(
                f"predict takes a list, tuple, Series or generator of posts, not {type(posts).__name__}. "
                'From a table, give one column, such as table["text"].'
            )
        checked = [check_post(post if isinstance(post, Post) else Post(post)) for post in posts]
        return self.answer(checked) if checked else []

    def stream(self, posts: Sequence[Post]) -> Iterator[list[tuple[int, Prediction]]]:
        """Groups of (position, prediction) as they arrive, in any order, so that a job can store each at once."""
        by_length = sorted(range(len(posts)), key=lambda position: len(posts[position].text))
        for start in range(0, len(posts), self.chunk_size):
            chunk = by_length[start : start + self.chunk_size]
            yield list(zip(chunk, self.answer([posts[position] for position in chunk]), strict=True))

    def word_attributions(self, post: Post) -> list[tuple[str, float]] | None:
        """The text in pieces, each with how far it moved the score towards sarcastic; None if this kind cannot tell."""
        return None

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        """How many of these posts it was trained on; None when its training rows are unknown."""
        return None
