"""The base of every prompted detector: it finds the demonstrations and makes the calls that its mode asks for."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from sarcdemo.core import Detector, DetectorInfo, Example, Options, Post, Prediction, digest, mode_named
from sarcdemo.core.modes.mode import VERSION, Chat, Mode, transcript
from sarcdemo.detectors.prompted.neighbours import Demonstration, Pool
from sarcdemo.detectors.prompted.replies import Reply, before_answer
from sarcdemo.detectors.prompted.verdicts import without_thinking
from sarcdemo.files import replacing
from sarcdemo.runtime.lazy import lazy
from sarcdemo.settings import home

MAX_REASONING_CHARACTERS = 600
FIRST_CALLS_AT_ONCE = 16  # their replies are not stored, so a run that stops loses them

Request = tuple[Callable[[Post, Sequence[Example]], Chat], Post]
"""A way to write a call's messages, and its post. They are apart so that a local model can truncate the post."""


@dataclass
class Question:
    post: Post
    demonstrations: list[Demonstration] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)  # to the mode's first calls
    spent: list[Reply] = field(default_factory=list)  # on those, and on reasoning that this post was the first to need
    failure: Prediction | None = None  # why it is not asked

    @property
    def examples(self) -> list[Example]:
        return [each.example for each in self.demonstrations]

    def with_evidence(self, prediction: Prediction) -> Prediction:
        prediction = replace(prediction, demonstrations=[each.record() for each in self.demonstrations])
        if not self.spent:
            return prediction
        return replace(
            prediction,
            input_tokens=(prediction.input_tokens or 0) + sum(each.input_tokens or 0 for each in self.spent),
            output_tokens=(prediction.output_tokens or 0) + sum(each.output_tokens or 0 for each in self.spent),
            extras={**prediction.extras, "reasoning_calls": len(self.spent)},
        )


class PromptedDetector(Detector):
    prompting: Mode

    def __init__(self, info: DetectorInfo, options: Options) -> None:
        self.info = info
        self.options = options
        self.prompting = mode_named(options.mode)
        self.shots = options.shots if self.prompting.takes_demonstrations else 0

    @property
    @abstractmethod
    def model_identity(self) -> dict[str, Any]:
        """All about the model and its decoding that changes the answers."""

    @abstractmethod
    def ask(self, questions: Sequence[Question]) -> Iterator[list[tuple[int, Prediction]]]:
        """Make the calls that give a label, and yield groups of (position, prediction) as they arrive."""

    @abstractmethod
    def write(self, requests: Sequence[Request]) -> Iterator[list[tuple[int, Reply]]]:
        """Make calls whose replies are free text, and yield groups of (position, reply)."""

    @lazy
    def pool(self) -> Pool:
        return Pool(self.options.pool, self.keep_out)

    @property
    def fingerprint(self) -> str:
        from sarcdemo.data.pictures import ocr

        mode, probe = self.prompting, Example(Post("?"), "sarcastic", "?")
        wording = [mode.conversation(probe.post, [probe], ["?"] * len(mode.first_calls)), mode.explanation(probe)]
        return digest(
            {
                "model": self.model_identity,
                "sees_pictures": self.info.sees_pictures,
                "mode": self.mode,
                "template": [VERSION, *(transcript(chat) for chat in wording if chat)],
                "demonstrations": [self.shots, self.pool.identity] if self.shots else None,
                # A picture with no caption finds its neighbours by its words.
                **(ocr.identity() if self.shots and self.info.sees_pictures else {}),
            }
        )

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        answers = dict(chain.from_iterable(self.stream(posts)))
        return [answers[position] for position in range(len(posts))]

    def stream(self, posts: Sequence[Post]) -> Iterator[list[tuple[int, Prediction]]]:
        order = self.order(posts)
        size = min(self.chunk_size, FIRST_CALLS_AT_ONCE) if self.prompting.first_calls else self.chunk_size
        for start in range(0, len(posts), size):
            chunk = order[start : start + size]
            questions = dict(zip(chunk, self._prepare([posts[position] for position in chunk]), strict=True))
            if failed := [(at, each.with_evidence(each.failure)) for at, each in questions.items() if each.failure]:
                yield failed
            if asked := [position for position in chunk if not questions[position].failure]:
                for group in self.ask([questions[position] for position in asked]):
                    yield [(asked[at], questions[asked[at]].with_evidence(prediction)) for at, prediction in group]

    def order(self, posts: Sequence[Post]) -> Sequence[int]:
        return range(len(posts))

    def _prepare(self, posts: Sequence[Post]) -> list[Question]:
        questions = [Question(post, failure=self._unsupported(post)) for post in posts]
        if self.shots and (asked := [question for question in questions if not question.failure]):
            found = self.pool.nearest([each.post for each in asked], self.shots, with_pictures=self.info.sees_pictures)
            for question, demonstrations in zip(asked, found, strict=True):
                question.demonstrations = demonstrations
            if self.prompting.explanation(found[0][0].example):
                self._add_reasoning(asked)
        for _ in self.prompting.first_calls:
            self._add_reply([question for question in questions if not question.failure])
        return questions

    def _add_reply(self, questions: Sequence[Question]) -> None:
        """Make the next of the mode's first calls. A post whose call fails is asked no further."""
        requests = [(partial(self.prompting.conversation, replies=each.replies), each.post) for each in questions]
        for position, reply in chain.from_iterable(self.write(requests)):
            question = questions[position]
            question.spent.append(reply)
            question.replies.append(without_thinking(reply.text or ""))
            if reply.failure or not question.replies[-1]:
                question.failure = Prediction(reply.failure or "error", message=reply.message or "The reply is empty.")

    def _unsupported(self, post: Post) -> Prediction | None:
        if post.image and not self.info.sees_pictures:
            return Prediction("unsupported", message=f"{self.info.name} does not see pictures. Choose a vision model.")
        if post.image and not (mode := self.prompting).takes_pictures:
            return Prediction("unsupported", message=f"{mode.title} mode takes no picture. Choose another mode.")
        return None

    def _add_reasoning(self, questions: Sequence[Question]) -> None:
        """Give each demonstration its reasoning. Where the dataset has none, this model writes it, once."""
        first_to_need: dict[Example, Question] = {}
        for question in questions:
            for example in question.examples:
                if not example.reasoning and not self._reasoning_file(example).exists():
                    first_to_need.setdefault(example, question)
        wanted, errors = list(first_to_need), {}
        requests = [(partial(self._explanation, example), example.post) for example in wanted]
        for position, reply in chain.from_iterable(self.write(requests)) if wanted else ():
            example = wanted[position]
            first_to_need[example].spent.append(reply)
            if reply.failure == "error":
                errors[example] = Prediction("error", message=reply.message)
                continue
            # If the model declined, the demonstration shows its answer alone.
            reasoning = "" if reply.failure else self.prompting.reasoning_in(before_answer(reply.text or ""))
            with replacing(self._reasoning_file(example)) as draft:
                draft.write_text(" ".join(reasoning.split())[:MAX_REASONING_CHARACTERS], encoding="utf-8")
        for question in questions:
            question.failure = next((errors[example] for example in question.examples if example in errors), None)
            if not question.failure:
                question.demonstrations = [self._reasoned(each) for each in question.demonstrations]

    def _explanation(self, example: Example, shown: Post, _: Sequence[Example]) -> Chat:
        return self.prompting.explanation(replace(example, post=shown))

    def _reasoned(self, demonstration: Demonstration) -> Demonstration:
        example = demonstration.example
        if example.reasoning:
            return replace(demonstration, reasoning_by=self.pool.name)
        written = self._reasoning_file(example).read_text(encoding="utf-8")
        author = self.info.name if written else None
        return replace(demonstration, example=replace(example, reasoning=written), reasoning_by=author)

    def _reasoning_file(self, example: Example) -> Path:
        request = transcript(self.prompting.explanation(example))
        return home("reasoning") / f"{digest([self.model_identity, request, example.post.key])}.txt"
