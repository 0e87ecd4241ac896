"""A checkpoint of Multi-view CLIP or ResNet+BERT."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sarcdemo.core import DetectorInfo, Post, Prediction
from sarcdemo.detectors.picture_classifier import PictureClassifier
from sarcdemo.files import validated
from sarcdemo.models.fusion import weights
from sarcdemo.models.fusion.spec import FusionSpec
from sarcdemo.runtime.checkpoint import Checkpoint
from sarcdemo.runtime.hub import LOADING
from sarcdemo.runtime.model_cache import MODELS

if TYPE_CHECKING:
    from sarcdemo.models.fusion.model import FusionModel


class FusionDetector(PictureClassifier):
    def __init__(self, name: str, checkpoint: Checkpoint, spec: type[FusionSpec]) -> None:
        self.checkpoint, self.manifest = checkpoint, checkpoint.manifest
        self.spec = validated(spec, self.manifest.model.get("spec"), f"The checkpoint {checkpoint.folder}")
        trained_on = tuple(data.dataset for data in self.manifest.data)
        self.info = DetectorInfo(
            name, self.manifest.summary, sees_pictures=True, needs_picture=True, trained_on=trained_on
        )

    @property
    def fingerprint(self) -> str:
        return self.checkpoint.fingerprint

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        return self.checkpoint.count_seen(posts)

    def _predict(self, posts: Sequence[Post]) -> list[Prediction]:
        model = MODELS.get((self.checkpoint.folder, self.fingerprint), self._load)
        from sarcdemo.models.fusion.inference import logits

        started = time.perf_counter()
        found, truncated = logits(model, posts), model.is_truncated([post.text for post in posts])
        seconds = (time.perf_counter() - started) / len(posts)
        return [
            self.manifest.prediction(logit, cut=cut, context_ignored=bool(post.context), seconds=seconds)
            for post, logit, cut in zip(posts, found, truncated, strict=True)
        ]

    def _load(self) -> "FusionModel":
        pretrained = weights.fetch(self.spec, self.manifest)  # before torch, so that a failure comes quickly
        with LOADING:
            from sarcdemo.models.fusion.inference import load

            return load(self.spec, pretrained, self.checkpoint)
