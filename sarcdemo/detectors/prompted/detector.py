"""The base of every prompted detector: it finds the demonstrations and makes the calls that its mode asks for."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from sarcdemo.core import Detector, DetectorInfo, Example, Options, Post, Prediction, digest
from sarcdemo.core.modes.mode import VERSION, Chat, Mode, transcript
from sarcdemo.core.modes.quoting import with_latest_turns
from sarcdemo.detectors.prompted.first_replies import FirstReplies
from sarcdemo.detectors.prompted.neighbours import Demonstration, Pool
from sarcdemo.detectors.prompted.replies import Reply, before_answer
from sarcdemo.detectors.prompted.verdicts import without_thinking
from sarcdemo.files import replacing
from sarcdemo.runtime.lazy import lazy
from sarcdemo.settings import home, mode_named

MAX_REASONING_CHARACTERS = 600
FIRST_CALLS_AT_ONCE = 32  # few, so that a run that stops has answered most of the posts that it began

Request = tuple[Callable[[Post, Sequence[Example]], Chat], Post]
"""A way to write a call's messages, and its post. They are apart so that a local model can truncate the post."""


@dataclass
class Question:
    post: Post
    demonstrations: list[Demonstration] = field(default_factory=list)
    first_replies: list[Reply] = field(default_factory=list)  # to the mode's first calls
    spent: list[Reply] = field(default_factory=list)  # on a failed one, and on reasoning that it was the first to need
    failure: Prediction | None = None  # why it is not asked

    @property
    def examples(self) -> list[Example]:
        return [each.example for each in self.demonstrations]

    @property
    def replies(self) -> list[str]:
        return [without_thinking(reply.text or "") for reply in self.first_replies]

    def with_evidence(self, prediction: Prediction) -> Prediction:
        extras = dict(prediction.extras)
        if with_latest_turns(self.post) != self.post:
            extras["context_cut"] = True
        if self.first_replies:
            extras["first_replies"] = self.replies
        if spent := [*self.first_replies, *self.spent]:
            extras["reasoning_calls"] = len(spent)
            prediction = replace(
                prediction,
                input_tokens=(prediction.input_tokens or 0) + sum(each.input_tokens or 0 for each in spent),
                output_tokens=(prediction.output_tokens or 0) + sum(each.output_tokens or 0 for each in spent),
                seconds=prediction.seconds and prediction.seconds + sum(each.seconds or 0 for each in spent),
            )
        return replace(prediction, demonstrations=[each.record() for each in self.demonstrations], extras=extras)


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
        by_picture = self.shots and self.info.sees_pictures and mode.takes_pictures and self.pool.picture_identity
        return digest(
            {
                "model": self.model_identity,
                "sees_pictures": self.info.sees_pictures,
                "mode": self.mode,
                "template": [VERSION, *(transcript(chat) for chat in wording if chat)],
                "demonstrations": [self.shots, self.pool.identity] if self.shots else None,
                **mode.identity,
                # A picture with no caption finds its neighbours by its words.
                **(ocr.identity() if self.shots and self.info.sees_pictures else {}),
                **({"picture_neighbours": by_picture} if by_picture else {}),
            }
        )

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        answers = dict(chain.from_iterable(self._answers(posts, None)))
        return [answers[position] for position in range(len(posts))]

    def stream(self, posts: Sequence[Post]) -> Iterator[list[tuple[int, Prediction]]]:
        """Yield answers for a run to store. Unlike `answer`, it keeps first replies on disk until they are used."""
        kept = self._kept_replies()
        for group in self._answers(posts, kept):
            yield group
            for position, prediction in group:
                if kept and prediction.status != "error":
                    kept.discard(posts[position])

    def _kept_replies(self) -> FirstReplies | None:
        return FirstReplies(self.fingerprint) if self.prompting.first_calls else None

    def _answers(self, posts: Sequence[Post], kept: FirstReplies | None) -> Iterator[list[tuple[int, Prediction]]]:
        order = self.order(posts)
        size = min(self.chunk_size, FIRST_CALLS_AT_ONCE) if self.prompting.first_calls else self.chunk_size
        for start in range(0, len(posts), size):
            chunk = order[start : start + size]
            questions = dict(zip(chunk, self._prepare([posts[position] for position in chunk], kept), strict=True))
            if failed := [(at, each.with_evidence(each.failure)) for at, each in questions.items() if each.failure]:
                yield failed
            if asked := [position for position in chunk if not questions[position].failure]:
                for group in self.ask([questions[position] for position in asked]):
                    yield [(asked[at], questions[asked[at]].with_evidence(prediction)) for at, prediction in group]

    def order(self, posts: Sequence[Post]) -> Sequence[int]:
        return range(len(posts))

    def _prepare(self, posts: Sequence[Post], kept: FirstReplies | None) -> list[Question]:
        questions = [
            Question(post, first_replies=kept.read(post) if kept else [], failure=self._unsupported(post))
            for post in posts
        ]
        if self.shots and (asked := [question for question in questions if not question.failure]):
            found = self.pool.nearest([each.post for each in asked], self.shots, with_pictures=self.info.sees_pictures)
            for question, demonstrations in zip(asked, found, strict=True):
                question.demonstrations = demonstrations
            if self.prompting.explanation(found[0][0].example):
                self._add_reasoning(asked)
        for done in range(len(self.prompting.first_calls)):
            if due := [each for each in questions if not each.failure and len(each.first_replies) == done]:
                self._add_reply(due, kept)
        return questions

    def _add_reply(self, questions: Sequence[Question], kept: FirstReplies | None) -> None:
        """Make the next of the mode's first calls. A post whose call fails is asked no further."""
        requests = [(partial(self.prompting.conversation, replies=each.replies), each.post) for each in questions]
        for position, reply in chain.from_iterable(self.write(requests)):
            question = questions[position]
            if reply.failure or not without_thinking(reply.text or ""):
                question.spent.append(reply)
                message = reply.message or "The model wrote no analysis."
                question.failure = Prediction(reply.failure or "error", message=message, reply=reply.text or None)
                continue
            question.first_replies.append(reply)
            if kept:
                kept.keep(question.post, question.first_replies)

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
