"""The interface of every detector."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import accumulate

from sarcdemo.core.modes import DEFAULT_MODE
from sarcdemo.core.modes.mode import Mode
from sarcdemo.core.post import Post, check_post
from sarcdemo.core.prediction import Prediction
from sarcdemo.errors import InputError


@dataclass(frozen=True)
class Options:
    """How to run a detector. Each kind reads the options that apply to it and ignores the rest."""

    mode: str | Mode = DEFAULT_MODE  # a mode's name, or a mode of the caller's own
    shots: int = 2  # demonstrations, in a mode that has them: half from each class
    pool: str = "starter"  # the dataset whose training rows are demonstrations, and that baseline/tfidf learns from
    seed: int = 0
    generate: bool = False  # a local LLM writes a reply that is parsed, instead of scoring the two labels
    int8: bool = False  # a local LLM loads in 8 bits
    api_key: str | None = field(default=None, repr=False, compare=False)  # a visitor's own; never stored
    any_language: bool = False  # a trained model also labels posts in languages that it was not trained on
    correct_prior: bool = True  # a local LLM's score is corrected for its label prior
    float32: bool = False  # a trained model predicts in float32 on a GPU too, as it does on a CPU

    def __post_init__(self) -> None:
        if self.shots not in range(0, 33, 2):
            raise InputError(f"Cannot use {self.shots} demonstrations. Give an even number from 0 to 32.")


@dataclass(frozen=True)
class DetectorInfo:
    """What can be said of a detector without loading it."""

    name: str
    summary: str  # one line: what it is and what it was trained on
    modes: tuple[str, ...] = ()  # empty unless it is prompted
    sees_pictures: bool = False
    needs_picture: bool = False
    remote: bool = False  # posts go to an API, which may charge for them
    unavailable: str | None = None  # why it cannot run, and how to turn it on
    caveat: str | None = None  # what to know before trusting or running it: untrained, gated, a large download
    trained_on: tuple[str, ...] = ()  # dataset names
    reads_context: bool = False  # a post's earlier turns can change its answer
    gives_scores: bool = True  # False where it is known to give labels alone


@dataclass(frozen=True)
class Estimate:
    """The API calls that a run will make, and their cost. Estimates add up."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0  # None where the settings give no price

    def __add__(self, other: "Estimate") -> "Estimate":
        tokens = self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens
        dollars = None if self.dollars is None or other.dollars is None else self.dollars + other.dollars
        return Estimate(self.calls + other.calls, *tokens, dollars)

    def scaled(self, share: float) -> "Estimate":
        counts = (round(count * share) for count in (self.calls, self.input_tokens, self.output_tokens))
        calls, input_tokens, output_tokens = counts
        return Estimate(calls, input_tokens, output_tokens, self.dollars and self.dollars * share)


class Detector(ABC):
    """Predicts whether posts are sarcastic. Building one is cheap: its model loads at the first prediction."""

    info: DetectorInfo
    loaded_as: tuple[object, Options] | None = None  # what `sarcdemo.load` was given, if that made it
    prompting: Mode | None = None  # None unless it is prompted
    repository = ""  # on the Hub, if it downloads its model from there
    account = ""  # the same for all the detectors that one API key pays for
    chunk_size = 256  # posts that `stream` hands to `answer` at once: the most that a kill can lose
    chunk_characters = math.inf  # and the most text, for a detector whose time grows with it
    reads_picture_words = False  # it adds a picture's words to the text
    learns_from_pool = False  # it is fitted to the training rows of `Options.pool`, which a benchmark then chooses
    keep_out: frozenset[str] = frozenset()  # `row_key`s that it must not take from its pool
    passes_on: Callable[[Prediction], bool] | None = None  # a cascade's: whether its second part is asked as well

    @property
    def mode(self) -> str | None:
        """The name of its prompting mode, as records store it."""
        return self.prompting.name if self.prompting else None

    @property
    def english_only(self) -> bool:
        """Whether it refuses posts that are clearly in another language."""
        return False

    @property
    def fingerprint(self) -> str:
        """A hash of everything that changes the answers. Only a user's own subclass may go without."""
        raise NotImplementedError

    @property
    def truncating_fingerprint(self) -> str:
        """Its fingerprint from when it truncated long posts, if it did. Those answers hold unless they are `cut`."""
        return ""

    @abstractmethod
    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        """Predict checked posts, in order. One post's failure is a status; raise only when no post can succeed."""

    def predict(self, posts: Iterable[Post | str]) -> list[Prediction]:
        """Predict each text or Post, in the same order."""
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
        """Yield groups of (position, prediction) as they arrive, in any order, so that a job can store each."""
        by_length = sorted(range(len(posts)), key=lambda position: len(posts[position].text))
        start = 0
        while chunk := by_length[start : start + self.chunk_size]:
            sizes = accumulate(len(posts[position].text) for position in chunk)
            chunk = chunk[: max(1, sum(size <= self.chunk_characters for size in sizes))]
            start += len(chunk)
            yield list(zip(chunk, self.answer([posts[position] for position in chunk]), strict=True))

    def refusal(self, post: Post) -> Prediction | None:
        """Give its answer to a post that it refuses for its language. That depends on an option, so is never stored."""
        return None

    def ignores_context(self, post: Post) -> bool:
        """Whether the post has earlier turns that it cannot read. Its prediction must then say so."""
        return bool(post.context) and not self.info.reads_context

    def parts(self) -> Sequence["Detector"]:
        """List the single detectors that it is made of, or itself. A part's answers are stored and paid for once."""
        return [self]

    def ask_parts(
        self, posts: Sequence[Post], ask: Callable[["Detector", Sequence[Post]], list[Prediction]]
    ) -> list[list[Prediction]]:
        """List each post's answers, which `ask` gets from one part after another."""
        first, *others = self.parts()
        answers = [[answer] for answer in ask(first, posts)]
        going_on = [at for at, (answer,) in enumerate(answers) if not self.passes_on or self.passes_on(answer)]
        for part in others if going_on else ():
            for at, answer in zip(going_on, ask(part, [posts[at] for at in going_on]), strict=True):
                answers[at].append(answer)
        return answers

    def combine(self, answers: Sequence[Prediction]) -> Prediction:
        """Make one post's prediction from the answers of the parts that were asked."""
        return answers[0]

    def estimate(self, posts: Sequence[Post]) -> Estimate:
        """Estimate the cost of these posts without any call. Retries and a model's hidden thinking come on top."""
        return Estimate(len(posts), dollars=None) if self.info.remote and posts else Estimate()

    def leave_out(self, keys: frozenset[str]) -> None:
        """Keep these rows of the pool from it. A benchmark calls this on each part, with its test rows."""
        self.keep_out = keys

    def word_attributions(self, post: Post) -> list[tuple[str, float]] | None:
        """Split the text into pieces, each with how far it raised the score. None if this kind cannot tell."""
        return None

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        """Count the posts that it was trained on; None when its training rows are unknown."""
        return None
