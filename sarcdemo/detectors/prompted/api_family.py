"""LLMs behind an API: `openai/MODEL`, `anthropic/MODEL`, and the names under [endpoints] in the settings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from sarcdemo.core import DetectorInfo, Estimate, Options, Post, Prediction
from sarcdemo.core.modes.mode import Chat, transcript
from sarcdemo.detectors.prompted.calls import Caller
from sarcdemo.detectors.prompted.detector import PromptedDetector, Question, Request
from sarcdemo.detectors.prompted.first_replies import FirstReplies
from sarcdemo.detectors.prompted.protocols import CLIENTS, Client
from sarcdemo.detectors.prompted.replies import Reply, interpret
from sarcdemo.detectors.prompted.served import ServedModel
from sarcdemo.detectors.prompted.servers import locate
from sarcdemo.errors import UnavailableError
from sarcdemo.runtime.lazy import lazy
from sarcdemo.settings import all_modes, mode_named, price_of, settings

# For estimates.
BYTES_A_TOKEN = 4  # near for English, and counting bytes follows the higher cost of other scripts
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
        self.api, self.account = settings().api, server.account
        self._is_endpoint = name in settings().endpoints
        info = DetectorInfo(
            name,
            f"{server.model}, prompted through {server.host}; what it was trained on is not known.",
            tuple(all_modes()),
            sees_pictures=server.sees_pictures,
            remote=True,
            reads_context=True,
            gives_scores=server.protocol == "openai" and not mode_named(options.mode).reasons,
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
        labels = None if self.prompting.reasons else self.prompting.template.labels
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
        """Predict the posts. These answers are not stored, so a change of served model only moves the fingerprint."""
        answers = super().answer(posts)
        for prediction in answers:
            self._served.changes_to(prediction.extras.get("served_by"))
        return answers

    def stream(self, posts: Sequence[Post]) -> Iterator[list[tuple[int, Prediction]]]:
        """Yield answers until the served model changes, since they are stored under the first fingerprint."""
        for group in super().stream(posts):
            for at, (_, prediction) in enumerate(group):
                if self._served.changes_to(model := prediction.extras.get("served_by")):
                    yield group[:at]
                    raise UnavailableError(
                        f"{self.server.host} now answers {self.server.model!r} with another model, {model!r:.100}. "
                        "Run it again to ask that model about every post. If the name stands for several, name one."
                    )
            yield group

    def _answers(self, posts: Sequence[Post], kept: FirstReplies | None) -> Iterator[list[tuple[int, Prediction]]]:
        if self.server.unavailable:
            raise UnavailableError(self.server.unavailable)
        return super()._answers(posts, kept)

    def ask(self, questions: Sequence[Question]) -> Iterator[list[tuple[int, Prediction]]]:
        chats = [self.prompting.conversation(each.post, each.examples, each.replies) for each in questions]
        for group in self._caller.stream(chats):
            yield [(position, self._prediction(chats[position], reply)) for position, reply in group]

    def write(self, requests: Sequence[Request]) -> Iterator[list[tuple[int, Reply]]]:
        return self._caller.stream([compose(post, ()) for compose, post in requests])

    def _prediction(self, chat: Chat, reply: Reply) -> Prediction:
        prediction = interpret(reply, self.prompting)
        limit = f"{self.api.max_output_tokens:,} tokens"
        messages = {
            "truncated": f"The reply reached its limit of {limit} before a label. Raise api.max_output_tokens.",
            "refused": reply.message or "The model declined to answer.",
        }
        message = messages.get(prediction.status, prediction.message)
        return replace(prediction, prompt=transcript(chat), message=message)

    def estimate(self, posts: Sequence[Post]) -> Estimate:
        """Estimate the cost, counting demonstrations as the pool's average and their reasoning as not cached."""
        if not posts:
            return Estimate()
        mode, first_calls = self.prompting, len(self.prompting.first_calls)
        rows = self.pool.dataset.train if self.shots else ()
        sample = [rows[at] for at in range(0, len(rows), max(1, len(rows) // POOL_SAMPLE))]
        reply = "." * (TOKENS_A_CHAIN * BYTES_A_TOKEN)
        kept = self._kept_replies()
        due = [(post, done) for post in posts for done in range(len(kept.read(post)) if kept else 0, first_calls + 1)]
        calls = len(due)
        input_tokens: float = sum(self._tokens(mode.conversation(post, (), [reply] * done)) for post, done in due)
        output_tokens = (calls - len(posts)) * TOKENS_A_CHAIN
        output_tokens += len(posts) * (TOKENS_A_CHAIN if mode.reasons else TOKENS_A_LABEL)
        if sample:
            shown = self.shots * len(posts)
            bare = self._tokens(mode.conversation(Post("")))
            with_one = fmean(self._tokens(mode.conversation(Post(""), [each])) for each in sample)
            input_tokens += shown * (with_one - bare)
            if mode.explanation(sample[0]) and not all(example.reasoning for example in sample):
                explained = min(shown, len(rows))
                calls += explained
                input_tokens += explained * fmean(self._tokens(mode.explanation(each)) for each in sample)
                input_tokens += shown * TOKENS_A_CHAIN
                output_tokens += explained * TOKENS_A_CHAIN
        tokens = round(input_tokens), output_tokens
        return Estimate(calls, *tokens, price_of(self.info.name, *tokens))

    def _tokens(self, chat: Chat) -> int:
        pictures = sum(turn.picture is not None for turn in chat) if self.info.sees_pictures else 0
        text = sum(math.ceil(len(turn.text.encode()) / BYTES_A_TOKEN) + TOKENS_A_MESSAGE for turn in chat)
        return text + pictures * TOKENS_A_PICTURE
