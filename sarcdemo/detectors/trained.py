"""A trained text classifier, from its checkpoint."""

import math
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from sarcdemo.core import DetectorInfo, Post, Prediction
from sarcdemo.data.context import with_context
from sarcdemo.data.language import ENGLISH
from sarcdemo.detectors.english_only import LanguageChecked
from sarcdemo.files import validated
from sarcdemo.models.kind import TextKind
from sarcdemo.models.registry import KINDS
from sarcdemo.runtime import hub
from sarcdemo.runtime.checkpoint import Checkpoint
from sarcdemo.runtime.model_cache import MODELS

if TYPE_CHECKING:
    from sarcdemo.models.text_model import TextModel

MAX_ATTRIBUTED_PIECES = 40  # each costs one more pass through the model


class TrainedDetector(LanguageChecked):
    def __init__(self, name: str, checkpoint: Checkpoint, any_language: bool = False) -> None:
        self.checkpoint = checkpoint
        self._any_language = any_language
        manifest = checkpoint.manifest
        trained_on = tuple(data.dataset for data in manifest.data)
        self.info = DetectorInfo(name, manifest.summary, trained_on=trained_on, reads_context=manifest.reads_context)

    @property
    def fingerprint(self) -> str:
        return self.checkpoint.fingerprint

    @cached_property
    def english_only(self) -> bool:
        return not self._any_language and self.checkpoint.manifest.known_languages == [ENGLISH]

    def judge(self, posts: Sequence[Post]) -> list[Prediction]:
        model = self._model()
        started = time.perf_counter()
        rows = model.encode([self._input(post) for post in posts])
        logits = model.logits(rows)
        seconds = (time.perf_counter() - started) / len(posts)
        return [
            self.checkpoint.manifest.prediction(
                logit,
                cut=row.truncated,
                input_tokens=len(row.ids),
                seconds=seconds,
                context_ignored=self.ignores_context(post),
            )
            if post.text.strip()
            else Prediction("unsupported", message="This model reads text, and the post has none.")
            for post, row, logit in zip(posts, rows, logits, strict=True)
        ]

    def word_attributions(self, post: Post) -> list[tuple[str, float]] | None:
        """Leaves out each word in turn (each run of words, in a long text), and gives the fall in the score."""
        model = self._model()
        words = re.findall(r"\s*\S+\s*", post.text)
        read = words[: len(model.encode([post.text])[0].ids)]  # a word is at least a token, so the rest was truncated
        if len(read) < 2:
            return None
        size = math.ceil(len(read) / MAX_ATTRIBUTED_PIECES)
        pieces = ["".join(read[start : start + size]) for start in range(0, len(read), size)]
        unread = "".join(words[len(read) :])
        without = ["".join([*pieces[:gone], *pieces[gone + 1 :], unread]).strip() for gone in range(len(pieces))]
        inputs = [self._input(replace(post, text=text)) for text in (post.text, *without)]
        whole, *scores = map(self.checkpoint.manifest.score, model.logits(model.encode(inputs)))
        attributions = [(piece, whole - score) for piece, score in zip(pieces, scores, strict=True)]
        return [*attributions, (unread, 0.0)] if unread else attributions

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        return self.checkpoint.count_seen(posts)

    def _input(self, post: Post) -> str:
        return with_context(post) if self.checkpoint.manifest.reads_context else post.text

    def _model(self) -> "TextModel":
        return MODELS.get((self.checkpoint.folder, self.fingerprint), self._load)

    def _load(self) -> "TextModel":
        model = load_model(self.checkpoint)
        if probes := [probe.text for probe in self.checkpoint.manifest.probes]:
            self.checkpoint.check_probes(model.logits(model.encode(probes)))
        return model


def load_model(checkpoint: Checkpoint) -> "TextModel":
    kind = KINDS[checkpoint.manifest.kind]
    assert isinstance(kind, TextKind)
    with hub.LOADING:  # two threads that import torch at once can each see half a module
        import torch  # noqa: F401
    return kind.load(validated(kind.spec, checkpoint.manifest.model, checkpoint.folder), checkpoint)
