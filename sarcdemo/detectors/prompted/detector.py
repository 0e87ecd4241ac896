"""What every prompted detector shares: demonstrations, their reasoning, and the evidence of them."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sarcdemo.core import Detector, DetectorInfo, Example, Mode, Options, Post, Prediction, digest
from sarcdemo.detectors.prompted import templates
from sarcdemo.detectors.prompted.neighbours import Demonstration, Pool
from sarcdemo.detectors.prompted.replies import Reply, before_answer
from sarcdemo.files import replacing
from sarcdemo.runtime.lazy import lazy
from sarcdemo.settings import home

MAX_REASONING_CHARACTERS = 600


@dataclass
class Question:
    post: Post
    demonstrations: list[Demonstration] = field(default_factory=list)
    spent: list[Reply] = field(default_factory=list)  # on reasoning that this post was the first to need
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
    mode: Mode

    def __init__(self, info: DetectorInfo, options: Options) -> None:
        self.info = info
        self.options = options
        self.mode = options.mode
        self.shots = options.shots if self.mode in ("few-shot", "cot") else 0

    @property
    @abstractmethod
    def model_identity(self) -> dict[str, Any]:
        """All about the model and its decoding that changes the answers."""

    @abstractmethod
    def ask(self, questions: Sequence[Question]) -> Iterator[list[tuple[int, Prediction]]]:
        """Groups of (position, prediction), as they arrive."""

    @abstractmethod
    def explain(self, examples: Sequence[Example]) -> Iterator[list[tuple[int, Reply]]]:
        """Groups of (position, the model's account of why the example has its label)."""

    @lazy
    def pool(self) -> Pool:
        return Pool(self.options.pool, self.keep_out)

    @property
    def fingerprint(self) -> str:
        from sarcdemo.data.pictures import ocr

        probe = Example(Post("?"), "sarcastic", "?")
        wording = [templates.conversation(self.mode, probe.post, [probe])]
        if self.mode == "cot":
            wording.append(templates.explanation(probe))
        return digest(
            {
                "model": self.model_identity,
                "sees_pictures": self.info.sees_pictures,
                "mode": self.mode,
                "template": [templates.VERSION, *map(templates.transcript, wording)],
                "demonstrations": [self.shots, self.pool.identity] if self.shots else None,
                # A picture with no caption finds its neighbours by its words.
                **(ocr.identity() if self.shots and self.info.sees_pictures else {}),
            }
        )

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        answers = {position: prediction for group in self.stream(posts) for position, prediction in group}
        return [answers[position] for position in range(len(posts))]

    def stream(self, posts: Sequence[Post]) -> Iterator[list[tuple[int, Prediction]]]:
        order = self.order(posts)
        for start in range(0, len(posts), self.chunk_size):
            chunk = order[start : start + self.chunk_size]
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
            if self.mode == "cot":
                self._add_reasoning(asked)
        return questions

    def _unsupported(self, post: Post) -> Prediction | None:
        if post.image and not self.info.sees_pictures:
            return Prediction("unsupported", message=f"{self.info.name} does not see pictures. Choose a vision model.")
        if post.image and self.mode == "headline":
            return Prediction("unsupported", message="Headline mode takes no picture. Choose another mode.")
        return None

    def _add_reasoning(self, questions: Sequence[Question]) -> None:
        """Where the dataset has no reasoning, this model is told the label and writes it, once."""
        first_to_need: dict[Example, Question] = {}
        for question in questions:
            for example in question.examples:
                if not example.reasoning and not self._reasoning_file(example).exists():
                    first_to_need.setdefault(example, question)
        wanted, errors = list(first_to_need), {}
        for group in self.explain(wanted) if wanted else ():
            for position, reply in group:
                example = wanted[position]
                first_to_need[example].spent.append(reply)
                if reply.failure == "error":
                    errors[example] = Prediction("error", message=reply.message)
                else:
                    with replacing(self._reasoning_file(example)) as draft:
                        draft.write_text(_tidy(reply), encoding="utf-8")
        for question in questions:
            question.failure = next((errors[example] for example in question.examples if example in errors), None)
            if not question.failure:
                question.demonstrations = [self._reasoned(each) for each in question.demonstrations]

    def _reasoned(self, demonstration: Demonstration) -> Demonstration:
        example = demonstration.example
        if example.reasoning:
            return replace(demonstration, reasoning_by=self.pool.name)
        written = self._reasoning_file(example).read_text(encoding="utf-8")
        author = self.info.name if written else None
        return replace(demonstration, example=replace(example, reasoning=written), reasoning_by=author)

    def _reasoning_file(self, example: Example) -> Path:
        request = templates.transcript(templates.explanation(example))
        return home("reasoning") / f"{digest([self.model_identity, request, example.post.key])}.txt"


def _tidy(reply: Reply) -> str:
    """One line, or nothing if the model declined: the demonstration then shows its answer alone."""
    reasoning = "" if reply.failure else before_answer(reply.text or "").partition("Clash:")[0]
    return " ".join(reasoning.split())[:MAX_REASONING_CHARACTERS]
