"""Splits a long post into passages of about a sentence, and groups those into windows that fill a model's input."""

import re
from collections.abc import Callable, Iterator, Sequence

# Stored answers and fitted poolings depend on these rules. A change needs a new `trained.READING_VERSION`.
MIN_WORDS = 6  # a fragment such as "Great." looks sarcastic on its own
MAX_WORDS = 60
SENTENCE = re.compile(r".+?(?:[.!?…][\"'”’)\]]*\s+|[。！？]\s*|\n[^\S\n]*\n\s*|\Z)", re.DOTALL)
WORD = re.compile(r"\s*\S+\s*")

Fits = Callable[[str], bool]  # whether the model reads all of a text


def split_passages(text: str, fits: Fits) -> list[str]:
    """Split a text into passages that each fit the model. Joined, they are the text."""
    passages: list[str] = []
    for sentence in reversed(SENTENCE.findall(text)):  # so that a short last sentence keeps the one that leads up to it
        if passages and _is_fragment(passages[-1]):
            passages[-1] = sentence + passages[-1]
        else:
            passages.append(sentence)
    if len(passages) > 1 and _is_fragment(passages[-1]):
        passages[-2:] = [passages[-1] + passages[-2]]
    return [piece for passage in reversed(passages) for piece in _halved(passage, fits)]


def fill_windows(passages: Sequence[str], fits: Fits) -> list[str]:
    """Join the passages into as few windows as fit. The last reaches back into the one before, so that it is full."""
    windows, start = [], 0
    while start < len(passages):
        end = start + 1
        while end < len(passages) and fits("".join(passages[start : end + 1])):
            end += 1
        while end == len(passages) and start > 0 and fits("".join(passages[start - 1 :])):
            start -= 1
        windows.append("".join(passages[start:end]))
        start = end
    return windows


def _is_fragment(text: str) -> bool:
    return len(text.split()) < MIN_WORDS and len(text.strip()) < 10 * MIN_WORDS  # some scripts have no spaces


def _halved(text: str, fits: Fits) -> Iterator[str]:
    """Halve a run-on sentence until its pieces fit: between words, or else between characters."""
    if len(text) == 1 or (len(text.split()) <= MAX_WORDS and fits(text)):
        yield text
        return
    words = WORD.findall(text)
    middle = len("".join(words[: len(words) // 2])) or len(text) // 2
    yield from _halved(text[:middle], fits)
    yield from _halved(text[middle:], fits)
