"""What a run through an API will need, and what it did cost."""

from collections.abc import Sequence
from dataclasses import dataclass

from sarcdemo.core import Detector, Post, Prediction
from sarcdemo.detectors.prompted.templates import Chat
from sarcdemo.settings import settings

# Upper bounds, for reserving a call's worst cost.
MOST_TOKENS_A_PICTURE = 5_000
MOST_TOKENS_A_MESSAGE = 16
MOST_TOKENS_A_CALL = 128  # a server's own system prompt


@dataclass(frozen=True)
class Estimate:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0  # None where the settings give no price


def estimate(detector: Detector, posts: Sequence[Post]) -> Estimate:
    """Without any call. Retries, and the hidden thinking of a reasoning model, come on top."""
    if not detector.info.remote or not posts:
        return Estimate()
    if members := getattr(detector, "members", None):  # a vote
        return total([estimate(member, posts) for member in members])
    own = getattr(detector, "estimate", None)
    return own(posts) if own else Estimate(len(posts), dollars=None)


def total(parts: Sequence[Estimate]) -> Estimate:
    prices = [part.dollars for part in parts if part.dollars is not None]
    return Estimate(
        sum(part.calls for part in parts),
        sum(part.input_tokens for part in parts),
        sum(part.output_tokens for part in parts),
        sum(prices) if len(prices) == len(parts) else None,
    )


def dollars(name: str, prediction: Prediction) -> float | None:
    """By the tokens that the server reported; None without a price."""
    return price_of(name, prediction.input_tokens or 0, prediction.output_tokens or 0)


def price_of(name: str, input_tokens: int, output_tokens: int) -> float | None:
    configured = settings()
    aliases = [alias for alias, target in configured.aliases.items() if target == name]
    for known in (name, configured.aliases.get(name, name), *aliases):
        if price := configured.prices.get(known):
            return (input_tokens * price.input + output_tokens * price.output) / 1e6
    return None


def most_input_tokens(chat: Chat) -> int:
    """No tokenizer makes more than one token of a byte."""
    pictures = sum(turn.picture is not None for turn in chat)
    text = sum(len(turn.text.encode()) + MOST_TOKENS_A_MESSAGE for turn in chat)
    return MOST_TOKENS_A_CALL + text + pictures * MOST_TOKENS_A_PICTURE


def guess_tokens(text: str) -> int:
    """Four bytes a token: near for English, and counting bytes follows the higher cost of other scripts."""
    return -(-len(text.encode()) // 4)
