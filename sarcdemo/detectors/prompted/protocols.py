"""One call through OpenAI's or Anthropic's SDK. Retrying is left to `calls`."""

import math
import os
import re
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Set
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

from sarcdemo.core import Picture
from sarcdemo.core.modes.mode import Chat
from sarcdemo.detectors.prompted.replies import Reply
from sarcdemo.detectors.prompted.servers import Server
from sarcdemo.detectors.prompted.transport import ServerError, fetch_json
from sarcdemo.settings.llms import Api

PICTURE_SIDE = 1568  # pixels; both vendors shrink a larger picture to about this
LISTING_SECONDS = 5
MOST_LOGPROBS, FEWER_LOGPROBS = 20, 5
_IMPORTING = threading.Lock()  # the SDKs import their parts lazily, which threads can deadlock on
_REJECTED: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # parameters, by address and model


class Client(ABC):
    """Sends requests in one vendor's protocol. `labels` are the two words that a reply is to open with, if any."""

    def __init__(self, server: Server, api: Api, seed: int, labels: tuple[str, ...] | None) -> None:
        self.server, self.api, self.seed, self.labels = server, api, seed, labels
        with _IMPORTING:
            self.sdk = self._import_sdk()
            headers = {} if server.owners_account else self._without_owners_headers()
            self._create, self._list_models = self._connect(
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

    def rejected(self) -> set[str]:
        """Get the parameters that this model is known not to take. They are learnt for the life of the process."""
        return _REJECTED[self.server.base_url, self.server.model].copy()

    def send(self, chat: Chat, rejected: Set[str]) -> Reply:
        """Send one request, without the `rejected` parameters. Raises what `fetch_json` does."""
        parameters = self._required(rejected) | self._optional(rejected)
        request = partial(self._create, model=self.server.model, messages=self._messages(chat), **parameters)
        reply = self._read(fetch_json(self.sdk, request, self.api.timeout_seconds))
        # Only now, since an error may have named them for another reason.
        _REJECTED[self.server.base_url, self.server.model].update(rejected)
        left_out = sorted(self._optional(set()).keys() & rejected)
        return replace(reply, extras={**reply.extras, "rejected_parameters": left_out}) if left_out else reply

    def blamed(self, error: ServerError, rejected: Set[str]) -> set[str]:
        """Find the parameters, besides those `rejected` already, that an error says this model does not take."""
        if error.status not in (400, 403, 422, 501):
            return set()
        sent, complaint, param = self._optional(rejected), error.words.lower(), str(error.fields.get("param"))
        named = {name for name in sent if re.search(rf"\b{name}\b", param if param in sent else complaint)}
        if not re.search("support|unknown|unrecogni|unexpected|extra|permitted", complaint):
            named -= {"max_tokens", "max_completion_tokens"}  # its value is at fault, which another name would not mend
        if named & {"logprobs", "top_logprobs"}:
            too_many = "top_logprobs" not in rejected and re.search(
                r"<=|\b(than|most|max\w*|between|range)\b", complaint
            )
            named = named - {"logprobs"} | {"top_logprobs"} if too_many else named | {"logprobs", "top_logprobs"}
        if not named and re.search(r"\b(thinking|reasoning)\b", complaint):
            return sent.keys() & {"reasoning_effort", "thinking"}
        return named

    def listed_model(self) -> str | None:
        """Ask what the server lists under the model's name, or as its only model. It is free. None if it fails."""
        model = self.server.model
        with suppress(OSError, ServerError, ValueError, LookupError, TypeError, AttributeError):
            entries = fetch_json(self.sdk, self._list_models, LISTING_SECONDS)["data"]
            for entry in entries:
                if entry["id"] in (model, f"{model}:latest"):
                    return str(entry.get("root") or model)  # vLLM's `root` is the weights behind the name
            return str(entries[0]["id"]) if len(entries) == 1 else model
        return None

    @abstractmethod
    def _import_sdk(self) -> ModuleType: ...

    @abstractmethod
    def _connect(self, **settings: Any) -> tuple[Any, Any]:
        """Get the SDK's functions that ask for a reply and for the list of models."""

    @abstractmethod
    def _required(self, rejected: Set[str]) -> dict[str, Any]: ...

    @abstractmethod
    def _optional(self, rejected: Set[str]) -> dict[str, Any]:
        """The parameters that a model may turn down."""

    @abstractmethod
    def _read(self, body: Any) -> Reply: ...

    @abstractmethod
    def _picture_part(self, data_url: str) -> dict[str, Any]: ...

    def _messages(self, chat: Chat) -> list[dict[str, Any]]:
        return [{"role": turn.role, "content": self._content(turn.text, turn.picture)} for turn in chat]

    def _content(self, text: str, picture: Picture | None) -> str | list[dict[str, Any]]:
        if picture is None:
            return text
        from sarcdemo.data.pictures.loading import data_url

        return [self._picture_part(data_url(picture, PICTURE_SIDE)), {"type": "text", "text": text}]


class OpenAIClient(Client):
    def _import_sdk(self) -> ModuleType:
        import openai

        return openai

    def _connect(self, **settings: Any) -> tuple[Any, Any]:
        client = self.sdk.OpenAI(**settings).with_streaming_response
        return client.chat.completions.create, client.models.list

    def _picture_part(self, data_url: str) -> dict[str, Any]:
        return {"type": "image_url", "image_url": {"url": data_url}}

    @property
    def _limit_names(self) -> tuple[str, str]:
        """The reply limit's name, and the one to try next. Ollama ignores OpenAI's newer name without a word."""
        newer, older = "max_completion_tokens", "max_tokens"
        return (newer, older) if self.server.host == "api.openai.com" else (older, newer)

    def _required(self, rejected: Set[str]) -> dict[str, Any]:
        first, second = self._limit_names
        effort = {"reasoning_effort": self.api.reasoning_effort} if self.api.reasoning_effort else {}
        return effort | ({second: self.api.max_output_tokens} if first in rejected else {})

    def _optional(self, rejected: Set[str]) -> dict[str, Any]:
        api = self.api
        wanted: dict[str, Any] = {"temperature": api.temperature, "seed": self.seed}
        wanted[self._limit_names[0]] = api.max_output_tokens
        if api.turns_thinking_off("openai"):
            wanted["reasoning_effort"] = "none"
        sent = {name: value for name, value in wanted.items() if name not in rejected}
        if self.labels and "logprobs" not in rejected:
            sent |= {"logprobs": True, "top_logprobs": FEWER_LOGPROBS if "top_logprobs" in rejected else MOST_LOGPROBS}
        return sent

    def _read(self, body: Any) -> Reply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        ending = choice.get("finish_reason") or ""
        filtered = ending.startswith("content_filter")
        message = choice.get("message") or {} if filtered else choice["message"]
        content, tokens = message.get("content"), (choice.get("logprobs") or {}).get("content")
        read, written = usage.get("prompt_tokens"), usage.get("completion_tokens")
        if read is not None and written is not None:  # Gemini counts thinking, which it charges for, only in the total
            written = max(written, (usage.get("total_tokens") or 0) - read)
        return Reply(
            message.get("refusal") or _text_of(content),
            cut_off=ending in ("length", "model_length"),
            failure="refused" if filtered or message.get("refusal") else None,
            score=first_token_score(tokens[0], self.labels) if tokens and self.labels else None,
            thinking=message.get("reasoning_content") or message.get("reasoning") or _thinking_in(content),
            input_tokens=read,
            output_tokens=written,
            extras={"served_by": body.get("model")},
        )


def _text_of(content: str | list[Any] | None) -> str:
    """Join a reply's text. Anthropic sends a list of parts, and Mistral may."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content or ""


def _thinking_in(content: str | list[Any] | None) -> str | None:
    parts = content if isinstance(content, list) else []
    return "\n".join(_text_of(part["thinking"]) for part in parts if part["type"] == "thinking") or None


def first_token_score(first: Any, labels: tuple[str, ...]) -> float | None:
    """P(sarcastic) from the likeliest first tokens, when the reply opens with a label and both chances are known."""
    sarcastic, sincere = (label.lower() for label in labels)
    spellings = [[sarcastic], [sincere, sincere.replace("non-", "not ")]]

    def side(token: str) -> int | None:
        start = token.strip().lower()
        sides = [at for at in (0, 1) if any(word.startswith(start) for word in spellings[at])]
        return sides[0] if len(sides) == 1 else None

    chances = [0.0, 0.0]
    for candidate in first.get("top_logprobs") or ():
        if (at := side(candidate["token"])) is not None:
            chances[at] += math.exp(min(candidate["logprob"], 0))
    # A label that is not listed can be passed over only where the other leaves it next to nothing.
    known = min(chances) > 0 or max(chances) >= 0.999
    return chances[0] / sum(chances) if known and side(first["token"]) is not None else None


class AnthropicClient(Client):
    def _import_sdk(self) -> ModuleType:
        import anthropic

        return anthropic

    def _connect(self, **settings: Any) -> tuple[Any, Any]:
        client = self.sdk.Anthropic(**settings).with_streaming_response
        return client.messages.create, client.models.list

    def _picture_part(self, data_url: str) -> dict[str, Any]:
        media_type, _, data = data_url.removeprefix("data:").partition(";base64,")
        return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}

    def _required(self, rejected: Set[str]) -> dict[str, Any]:
        return {"max_tokens": self.api.max_output_tokens}

    def _optional(self, rejected: Set[str]) -> dict[str, Any]:
        turned_off = self.api.turns_thinking_off("anthropic") and "thinking" not in rejected
        return {"thinking": {"type": "disabled"}} if turned_off else {}

    def _read(self, body: Any) -> Reply:
        usage, ending = body.get("usage") or {}, body.get("stop_reason")
        read = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        return Reply(
            _text_of(body["content"]),
            cut_off=ending in ("max_tokens", "model_context_window_exceeded"),
            failure="refused" if ending == "refusal" else None,
            message=(body.get("stop_details") or {}).get("explanation"),
            thinking=_thinking_in(body["content"]),
            input_tokens=sum(usage.get(name) or 0 for name in read) if usage else None,
            output_tokens=usage.get("output_tokens"),
            extras={"served_by": body.get("model")},
        )


CLIENTS: dict[str, type[Client]] = {"openai": OpenAIClient, "anthropic": AnthropicClient}
