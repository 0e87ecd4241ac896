"""One call through OpenAI's or Anthropic's SDK. Retrying is left to `calls`."""

import math
import os
import re
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from importlib import import_module
from typing import Any

from sarcdemo.core import Picture
from sarcdemo.detectors.prompted.replies import Reply
from sarcdemo.detectors.prompted.servers import Server
from sarcdemo.detectors.prompted.templates import Chat
from sarcdemo.settings.llms import Api

PICTURE_SIDE = 1568  # pixels; both vendors shrink a larger picture to about this
_IMPORTING = threading.Lock()  # the SDKs import their parts lazily, which threads can deadlock on
_REJECTED: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # parameters, by address and model


class Client(ABC):
    def __init__(self, server: Server, api: Api, seed: int, labels: tuple[str, ...] | None) -> None:
        """`labels` are the two words that a reply is to open with, if any."""
        self.server, self.api, self.seed, self.labels = server, api, seed, labels
        with _IMPORTING:
            self.sdk = import_module(server.protocol)
            headers = {} if server.owners_account else self._without_owners_headers()
            self._resource = self._connect(
                api_key=server.key,
                base_url=server.base_url,
                timeout=api.timeout_seconds,
                max_retries=0,
                default_headers=headers,
            )

    def _without_owners_headers(self) -> dict[str, Any]:
        lines = os.environ.get(f"{self.server.protocol.upper()}_CUSTOM_HEADERS", "").splitlines()
        names = [line.partition(":")[0].strip() for line in lines if ":" in line]
        names += ["OpenAI-Organization", "OpenAI-Project"]
        ours = f"Bearer {self.server.key}"
        return {name: ours if name.lower() == "authorization" else self.sdk.Omit() for name in names}

    @abstractmethod
    def _connect(self, **settings: Any) -> Any: ...

    @abstractmethod
    def send(self, chat: Chat) -> Reply:
        """Raises the SDK's errors."""

    @abstractmethod
    def _picture_part(self, data_url: str) -> dict[str, Any]: ...

    def _messages(self, chat: Chat) -> list[dict[str, Any]]:
        return [{"role": turn.role, "content": self._content(turn.text, turn.picture)} for turn in chat]

    def _content(self, text: str, picture: Picture | None) -> str | list[dict[str, Any]]:
        if picture is None:
            return text
        from sarcdemo.data.pictures import data_url

        return [self._picture_part(data_url(picture, PICTURE_SIDE)), {"type": "text", "text": text}]


class OpenAIClient(Client):
    def _connect(self, **settings: Any) -> Any:
        return self.sdk.OpenAI(**settings).chat.completions

    def _picture_part(self, data_url: str) -> dict[str, Any]:
        return {"type": "image_url", "image_url": {"url": data_url}}

    def send(self, chat: Chat) -> Reply:
        """Which parameters a model takes is learnt from its errors, and kept for the life of the process."""
        messages = self._messages(chat)
        known = _REJECTED[self.server.base_url, self.server.model]
        rejected = known.copy()
        effort = {"reasoning_effort": self.api.reasoning_effort} if self.api.reasoning_effort else {}
        optional = {"temperature": self.api.temperature, "seed": self.seed}
        optional |= {"max_completion_tokens": self.api.max_output_tokens}
        optional |= {"logprobs": True, "top_logprobs": 20} if self.labels else {}
        while True:
            left_out = sorted(optional.keys() & rejected)
            sent = {name: value for name, value in optional.items() if name not in left_out}
            older = {} if "max_completion_tokens" in sent else {"max_tokens": self.api.max_output_tokens}
            try:
                response = self._resource.create(model=self.server.model, messages=messages, **sent, **older, **effort)
            except self.sdk.APIStatusError as error:
                if not (blamed := _blamed(error, sent)):
                    raise
                rejected.update(blamed)
            else:
                known.update(rejected)  # only now, since an error may have named them for another reason
                return self._read(response, left_out)

    def _read(self, response: Any, left_out: list[str]) -> Reply:
        choice, usage = response.choices[0], response.usage
        message = choice.message
        refused = bool(message.refusal) or choice.finish_reason == "content_filter"
        tokens = choice.logprobs.content if choice.logprobs else None
        return Reply(
            message.refusal or message.content or "",
            cut_off=choice.finish_reason == "length",
            failure="refused" if refused else None,
            score=first_token_score(tokens[0], self.labels) if tokens and self.labels else None,
            thinking=getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None),
            input_tokens=usage.prompt_tokens if usage else None,
            output_tokens=usage.completion_tokens if usage else None,
            extras={"served_by": response.model} | ({"rejected_parameters": left_out} if left_out else {}),
        )


def _blamed(error: Any, sent: dict[str, Any]) -> set[str]:
    """The parameters that an error says this model does not take."""
    complaint = str(error.message).lower()
    if error.status_code not in (400, 403, 422, 501):
        return set()
    named = error.param if isinstance(error.param, str) and error.param in sent else complaint
    blamed = {name for name in sent if re.search(rf"\b{name}\b", named)}
    if not re.search("support|unknown|unrecogni|unexpected|extra|permitted", complaint):
        blamed.discard("max_completion_tokens")  # its value is too large, which its older name would not mend
    return blamed | {"logprobs", "top_logprobs"} if any("logprobs" in name for name in blamed) else blamed


def first_token_score(first: Any, labels: tuple[str, ...]) -> float | None:
    """P(sarcastic) from the likeliest first tokens, when the reply opens with a label and both chances are known."""
    sarcastic, sincere = (label.lower() for label in labels)
    spellings = [[sarcastic], [sincere, sincere.replace("non-", "not ")]]

    def side(token: str) -> int | None:
        start = token.strip().lower()
        return next((at for at in (0, 1) if start and any(word.startswith(start) for word in spellings[at])), None)

    chances = [0.0, 0.0]
    for candidate in first.top_logprobs or ():
        if (at := side(candidate.token)) is not None:
            chances[at] += math.exp(min(candidate.logprob, 0))
    # A label that is not listed can be passed over only where the other leaves it next to nothing.
    known = min(chances) > 0 or max(chances) >= 0.999
    return chances[0] / sum(chances) if known and side(first.token) is not None else None


class AnthropicClient(Client):
    def _connect(self, **settings: Any) -> Any:
        return self.sdk.Anthropic(**settings).messages

    def _picture_part(self, data_url: str) -> dict[str, Any]:
        media_type, _, data = data_url.removeprefix("data:").partition(";base64,")
        return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}

    def send(self, chat: Chat) -> Reply:
        response = self._resource.create(
            model=self.server.model, max_tokens=self.api.max_output_tokens, messages=self._messages(chat)
        )
        usage = response.usage
        return Reply(
            "".join(block.text for block in response.content if block.type == "text"),
            cut_off=response.stop_reason in ("max_tokens", "model_context_window_exceeded"),
            failure="refused" if response.stop_reason == "refusal" else None,
            thinking="\n".join(block.thinking for block in response.content if block.type == "thinking") or None,
            input_tokens=(usage.input_tokens or 0) + (usage.cache_read_input_tokens or 0) if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            extras={"served_by": response.model},
        )


CLIENTS: dict[str, type[Client]] = {"openai": OpenAIClient, "anthropic": AnthropicClient}
