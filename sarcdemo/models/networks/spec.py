"""The [model] table of a recipe for a small network, and how such a network splits a text into words."""

import re
from typing import Literal

from pydantic import Field, PositiveInt

from sarcdemo.data.cleaning import CLEANERS, Cleaning
from sarcdemo.settings.section import Section

Architecture = Literal["textcnn", "lstm", "bilstm", "attention-lstm", "dc-net"]

# Saved vocabularies depend on these, so they never change. Chinese and Japanese have no spaces: a character is a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"(http)s?://\S+|(@)\w+|([^\W{UNSPACED}]+|\S)")


class NetworkSpec(Section):
    kind: Literal["network"] = "network"
    architecture: Architecture
    embedding_size: PositiveInt = 100
    hidden_size: PositiveInt = 100  # for TextCNN, the filters of each width
    dropout: float = Field(default=0.5, ge=0, lt=1)
    max_tokens: int = Field(default=128, ge=8)
    max_words: PositiveInt = 20_000  # in the vocabulary
    cleaning: Cleaning = "none"
    vocabulary: tuple[str, ...] = ()  # taken from the training rows if empty
    positive_words: tuple[str, ...] = ()  # DC-Net's sentiment lexicon, which is VADER's if both lists are empty
    negative_words: tuple[str, ...] = ()

    def words(self, text: str) -> list[str]:
        """Split a text into lower-case words, with all links as one word and all user names as another."""
        return ["".join(groups) for groups in WORD.findall(CLEANERS[self.cleaning](text).lower())]
