"""Settings for LLMs behind an API."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from sarcdemo.settings.section import Section

Protocol = Literal["openai", "anthropic"]


class Api(Section):
    models: tuple[str, ...] = ("openai/gpt-6-luna", "anthropic/claude-haiku-5-5")  # the ones on offer
    concurrency: int = Field(default=32, ge=1, le=512)
    timeout_seconds: PositiveFloat = 60
    retries: NonNegativeInt = 4
    max_output_tokens: PositiveInt = 1024  # a reasoning model's thinking counts towards it
    temperature: float = Field(default=0.0, ge=0, le=2)  # OpenAI's protocol only
    thinking: bool = False  # true leaves it to the model, which may think at many times the cost
    reasoning_effort: str | None = None  # OpenAI's protocol only, where it overrides `thinking`

    def turns_thinking_off(self, protocol: Protocol) -> bool:
        return not self.thinking and not (protocol == "openai" and self.reasoning_effort)

    @field_validator("models")
    @classmethod
    def _of_a_vendor(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if not name.startswith(("openai/", "anthropic/")):
                raise ValueError(f"write {name!r} as openai/MODEL or anthropic/MODEL")
        return names


class Endpoint(Section):
    """A server that speaks a vendor's protocol, such as vLLM, Ollama or llama.cpp."""

    base_url: str
    model: str
    protocol: Protocol = "openai"
    # The name of a variable, never the key. The pattern turns away a key pasted here before a message can show it.
    api_key_variable: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    sees_pictures: bool = False
    revision: str = ""  # change it with the weights behind the address, so that stored answers are not reused
    concurrency: int | None = Field(default=None, ge=1, le=512)

    @field_validator("base_url")
    @classmethod
    def _on_the_web(cls, address: str) -> str:
        if not is_web_address(address):
            raise ValueError("give a whole address, such as http://localhost:8000/v1")
        return address


class Price(Section):
    """Dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


def is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
