"""LLMs behind an API: `openai/MODEL`, `anthropic/MODEL`, and the names under [endpoints] in the settings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from sarcdemo.core import MODES, DetectorInfo, Example, Options, Post, Prediction
from sarcdemo.detectors.prompted import templates
from sarcdemo.detectors.prompted.calls import Caller
from sarcdemo.detectors.prompted.cost import Estimate, guess_tokens, price_of
from sarcdemo.detectors.prompted.detector import PromptedDetector, Question
from sarcdemo.detectors.prompted.protocols import CLIENTS, Client
from sarcdemo.detectors.prompted.replies import Reply, interpret
from sarcdemo.detectors.prompted.served import ServedModel
from sarcdemo.detectors.prompted.servers import locate
from sarcdemo.errors import UnavailableError
from sarcdemo.runtime.lazy import lazy
from sarcdemo.settings import settings

# For estimates.
TOKENS_A_PICTURE = 1_000
TOKENS_A_MESSAGE = 5
TOKENS_A_LABEL = 5
TOKENS_A_CHAIN = 80
POOL_SAMPLE = 100


def build(name: str, options: Options) -> "ApiDetector":
    return ApiDetector(name, options)


def listed() -> list[str]:
    return list(settings().api.models)


class ApiDetector(PromptedDetector):
    chunk_size = 1024  # only bounds the prompts held at once: each answer is handed on as it arrives

    def __init__(self, name: str, options: Options) -> None:
        self.server = server = locate(name, options.api_key)
        self.api = settings().api
        self._is_endpoint = name in settings().endpoints
        info = DetectorInfo(
            name,
            f"{server.model}, prompted through {server.host}; what it was trained on is not known.",
            MODES,
            sees_pictures=server.sees_pictures,
            remote=True,
            unavailable=server.unavailable,
            caveat=f"Posts are sent to {server.host}, which may charge for them.",
        )
        super().__init__(info, options)

    @property
    def model_identity(self) -> dict[str, Any]:
        server, api = self.server, self.api
        return {
            "endpoint": [server.protocol, server.base_url, server.model, server.revision],
            "max_output_tokens": api.max_output_tokens,
            "sampling": [api.temperature, api.reasoning_effort] if server.protocol == "openai" else None,
            "seed": self.options.seed,  # no API is deterministic, so each seed is a run of its own
            **({"thinking": False} if api.turns_thinking_off(server.protocol) else {}),
            **self._served.identity,
        }

    @lazy
    def _client(self) -> Client:
        labels = None if self.mode == "cot" else templates.TEMPLATES[self.mode].labels
        return CLIENTS[self.server.protocol](self.server, self.api, self.options.seed, labels)

    @lazy
    def _caller(self) -> Caller:
        return Caller(self.info.name, self._client, self.server.concurrency or self.api.concurrency)

    @lazy
    def _served(self) -> ServedModel:
        # A vendor's list does not say what is behind a name.
        can_ask = self._is_endpoint and not self.server.unavailable
        return ServedModel(self.server, self._client.listed_model() if can_ask else None)

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        """These are not stored, and each names its model, so a change of model only moves the fingerprint."""
        answers = {position: prediction for group in self._answers(posts) for position, prediction in group}
        for prediction in answers.values():
            self._served.changes_to(prediction.extras.get("served_by"))
        return [answers[position] for position in range(len(posts))]

    def stream(self, posts: Sequence[Post]) -> Iterator[list[tuple[int, Prediction]]]:
        """Stops at a change of model, since these are stored under the fingerprint that the run began with."""
        for group in self._answers(posts):
            for at, (_, prediction) in enumerate(group):
                if self._served.changes_to(model := prediction.extras.get("served_by")):
                    yield group[:at]
                    raise UnavailableError(
                        f"{self.server.host} now answers {self.server.model!r} with another model, {model!r:.100}. "
                        "Run it again to ask that model about every post. If the name stands for several, name one."
                    )
            yield group

    def _answers(self, posts: Sequence[Post]) -> Iterator[list[tuple[int, Prediction]]]:
        if self.server.unavailable:
            raise UnavailableError(self.server.unavailable)
        return super().stream(posts)

    def ask(self, questions: Sequence[Question]) -> Iterator[list[tuple[int, Prediction]]]:
        chats = [templates.conversation(self.mode, question.post, question.examples) for question in questions]
        for group in self._caller.stream(chats):
            yield [(position, self._prediction(chats[position], reply)) for position, reply in group]

    def explain(self, examples: Sequence[Example]) -> Iterator[list[tuple[int, Reply]]]:
        return self._caller.stream([templates.explanation(example) for example in examples])

    def _prediction(self, chat: templates.Chat, reply: Reply) -> Prediction:
        prediction = interpret(reply, self.mode)
        limit = f"{self.api.max_output_tokens:,} tokens"
        messages = {
            "truncated": f"The reply reached its limit of {limit} before a label. Raise api.max_output_tokens.",
            "refused": reply.message or "The model declined to answer.",
        }
        message = messages.get(prediction.status, prediction.message)
        return replace(prediction, prompt=templates.transcript(chat), message=message)

    def estimate(self, posts: Sequence[Post]) -> Estimate:
        """Demonstrations count as the pool's average, and reasoning as if none were cached yet."""
        rows = self.pool.dataset.train if self.shots else ()
        sample = [rows[at] for at in range(0, len(rows), max(1, len(rows) // POOL_SAMPLE))]
        calls = len(posts)
        input_tokens: float = sum(self._tokens(templates.conversation(self.mode, post)) for post in posts)
        output_tokens = calls * (TOKENS_A_CHAIN if self.mode == "cot" else TOKENS_A_LABEL)
        if sample:
            shown = self.shots * len(posts)
            bare = self._tokens(templates.conversation(self.mode, Post("")))
            with_one = fmean(self._tokens(templates.conversation(self.mode, Post(""), [each])) for each in sample)
            input_tokens += shown * (with_one - bare)
            if self.mode == "cot" and not all(example.reasoning for example in sample):
                explained = min(shown, len(rows))
                calls += explained
                input_tokens += explained * fmean(self._tokens(templates.explanation(each)) for each in sample)
                input_tokens += shown * TOKENS_A_CHAIN
                output_tokens += explained * TOKENS_A_CHAIN
        tokens = round(input_tokens), output_tokens
        return Estimate(calls, *tokens, price_of(self.info.name, *tokens))

    def _tokens(self, chat: templates.Chat) -> int:
        pictures = sum(turn.picture is not None for turn in chat) if self.info.sees_pictures else 0
        return sum(guess_tokens(turn.text) + TOKENS_A_MESSAGE for turn in chat) + pictures * TOKENS_A_PICTURE
