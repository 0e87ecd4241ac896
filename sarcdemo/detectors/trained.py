"""A trained text classifier, from its checkpoint."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

from sarcdemo.core import DetectorInfo, Post, Prediction, digest
from sarcdemo.data.context import with_context
from sarcdemo.data.language import ENGLISH
from sarcdemo.detectors.english_only import LanguageChecked
from sarcdemo.detectors.long_posts import is_long, read_whole
from sarcdemo.detectors.passages import WORD
from sarcdemo.files import validated
from sarcdemo.models.backbone.kind import BACKBONE
from sarcdemo.models.kind import TextKind
from sarcdemo.models.registry import KINDS
from sarcdemo.runtime import devices, hub
from sarcdemo.runtime.checkpoint import Checkpoint
from sarcdemo.runtime.model_cache import MODELS

if TYPE_CHECKING:
    from sarcdemo.detectors.features import PostFeatures
    from sarcdemo.models.backbone.model import BackboneClassifier
    from sarcdemo.models.text_model import TextModel

MAX_ATTRIBUTED_PIECES = 40  # each costs one more pass through the model
MIN_CONTEXT_WORDS = 10  # a post that leaves room for fewer is read in windows, so as not to lose its context
READING_VERSION = 1  # goes up with any change to how a long post is split or pooled
CUDA_CHUNK = 8192, 2_560_000  # posts and characters: enough to fill a large card's batches
NO_TEXT = Prediction("unsupported", message="This model reads text, and the post has none.")


class TrainedDetector(LanguageChecked):
    chunk_characters = 80_000

    def __init__(self, name: str, checkpoint: Checkpoint, any_language: bool = False, float32: bool = False) -> None:
        self.checkpoint = checkpoint
        self._any_language = any_language
        self._float32 = float32 or KINDS[checkpoint.manifest.kind] is not BACKBONE
        manifest = checkpoint.manifest
        self._by_passage = bool(manifest.pooling)
        trained_on = tuple(data.dataset for data in manifest.data)
        is_here = manifest.base_model is None or hub.is_cached(manifest.base_model, manifest.base_revision)
        caveat = None if is_here else "Downloads its backbone on first use."
        self.info = DetectorInfo(
            name, manifest.summary, caveat=caveat, trained_on=trained_on, reads_context=manifest.reads_context
        )

    @cached_property
    def precision(self) -> str:
        return devices.precision("cuda") if not self._float32 and devices.uses_cuda(hub.LOADING) else "float32"

    @property
    def fingerprint(self) -> str:
        pooling = self.checkpoint.manifest.pooling
        in_float32 = digest([self.checkpoint.fingerprint, READING_VERSION, pooling and pooling.model_dump()])
        return in_float32 if self.precision == "float32" else digest([in_float32, self.precision])

    @cached_property
    def truncating_fingerprint(self) -> str:
        return self.checkpoint.fingerprint if self.precision == "float32" else ""

    @cached_property
    def english_only(self) -> bool:
        return not self._any_language and self.checkpoint.manifest.known_languages == [ENGLISH]

    def stream(self, posts: Sequence[Post]) -> Iterator[list[tuple[int, Prediction]]]:
        if devices.uses_cuda(hub.LOADING):  # asked only now, since building a detector must not import torch
            self.chunk_size, self.chunk_characters = CUDA_CHUNK
        return super().stream(posts)

    def judge(self, posts: Sequence[Post]) -> list[Prediction]:
        model = self._model()
        started = time.perf_counter()
        rows = dict(zip(posts, model.encode([self._input(post) for post in posts]), strict=True))
        short = {
            post: row for post, row in rows.items() if not (is_long(row, self._by_passage) and self._is_long(post))
        }
        logits = model.logits(list(short.values()))
        seconds = (time.perf_counter() - started) / max(1, len(short))
        answers = {
            post: self._prediction(post, logit, input_tokens=len(row.ids), seconds=seconds)
            for (post, row), logit in zip(short.items(), logits, strict=True)
        }
        return [(answers.get(post) or self._judge_long(post)) if post.text.strip() else NO_TEXT for post in posts]

    def word_attributions(self, post: Post) -> list[tuple[str, float]] | None:
        """Leave out each word in turn, and give the fall in the score. Of a long post, only its passage is weighed."""
        passage = self._judge_long(post).passage if self._is_long(post) else None
        before, weighed, after = post.text.partition(passage) if passage else ("", post.text, "")
        words = WORD.findall(weighed)
        if len(words) < 2:
            return None
        size = math.ceil(len(words) / MAX_ATTRIBUTED_PIECES)
        pieces = ["".join(words[start : start + size]) for start in range(0, len(words), size)]
        without = ["".join([*pieces[:gone], *pieces[gone + 1 :]]).strip() for gone in range(len(pieces))]
        model = self._model()
        inputs = [self._input(replace(post, text=text)) for text in (weighed, *without)]
        whole, *scores = map(self.checkpoint.manifest.score, model.logits(model.encode(inputs)))
        attributions = [(piece, whole - score) for piece, score in zip(pieces, scores, strict=True)]
        return [pair for pair in ((before, 0.0), *attributions, (after, 0.0)) if pair[0]]

    def features(self, posts: Sequence[Post]) -> list["PostFeatures"]:
        """Read the posts as `judge` does, and keep what the head is given. Only a model with a backbone has that."""
        from sarcdemo.detectors.features import of_long_post, of_short_posts

        model = cast("BackboneClassifier", self._model())
        short = [post for post in posts if not self._is_long(post)]
        found = dict(zip(short, of_short_posts(model, list(map(self._input, short))) if short else [], strict=True))
        return [
            found.get(post) or of_long_post(model, post.text, self._by_passage, partial(self._part_input, post))
            for post in posts
        ]

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        return self.checkpoint.count_seen(posts)

    def _is_long(self, post: Post) -> bool:
        """Whether the post, with only the start of its context, is too long to read at once."""
        start = [" ".join(turn.split()[:MIN_CONTEXT_WORDS]) for turn in post.context[-1:]]
        (row,) = self._model().encode([self._input(replace(post, context=tuple(start)))])
        return is_long(row, self._by_passage)

    def _judge_long(self, post: Post) -> Prediction:
        pooling, started = self.checkpoint.manifest.pooling, time.perf_counter()
        reading = read_whole(self._model(), post.text, self._by_passage, partial(self._part_input, post))
        logit, passage = reading.pooled(pooling)
        seconds = time.perf_counter() - started
        return self._prediction(post, logit, passage=passage, input_tokens=reading.tokens, seconds=seconds)

    def _prediction(self, post: Post, logit: float, **evidence: Any) -> Prediction:
        return self.checkpoint.manifest.prediction(logit, context_ignored=self.ignores_context(post), **evidence)

    def _input(self, post: Post) -> str:
        return with_context(post) if self.checkpoint.manifest.reads_context else post.text

    def _part_input(self, post: Post, part: str) -> str:
        return self._input(replace(post, text=part))

    def _model(self) -> "TextModel":
        return MODELS.get(self._model_key, self._load)

    @cached_property
    def _model_key(self) -> tuple[object, ...]:
        return self.checkpoint.folder, self.checkpoint.fingerprint, self.precision

    def _load(self) -> "TextModel":
        model = load_model(self.checkpoint)
        if probes := [probe.text for probe in self.checkpoint.manifest.probes]:
            self.checkpoint.check_probes(model.logits(model.encode(probes)))
        if self.precision == "bfloat16":  # after the probes, whose scores were recorded in float32
            cast("BackboneClassifier", model).use_bfloat16()
        return model


def load_model(checkpoint: Checkpoint) -> "TextModel":
    kind = KINDS[checkpoint.manifest.kind]
    assert isinstance(kind, TextKind)
    with hub.LOADING:  # two threads that import torch at once can each see half a module
        import torch  # noqa: F401
    return kind.load(validated(kind.spec, checkpoint.manifest.model, checkpoint.folder), checkpoint)
