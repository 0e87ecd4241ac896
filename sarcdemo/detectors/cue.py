"""The `cue` detector, and any checkpoint of a cue recipe."""

import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sarcdemo.core import Detector, DetectorInfo, Options, Post, Prediction, digest
from sarcdemo.detectors.picture_classifier import PictureClassifier
from sarcdemo.errors import UnavailableError, unknown
from sarcdemo.files import validated
from sarcdemo.models.clip import weights
from sarcdemo.models.clip.spec import CueSpec
from sarcdemo.runtime import checkpoint as checkpoints
from sarcdemo.runtime.checkpoint import Checkpoint, Manifest
from sarcdemo.runtime.hub import LOADING
from sarcdemo.runtime.model_cache import MODELS, weight_bytes

if TYPE_CHECKING:
    from sarcdemo.models.clip.inference import Logits
    from sarcdemo.models.clip.model import ClipClassifier

NAME = "cue"  # of the detector, and of the recipe whose newest checkpoint it is
UNTRAINED = f"Untrained, so its verdicts are little more than guesses. `sarcdemo train {NAME}` trains it on 16 shots."


def build(name: str, options: Options) -> Detector:
    if name != NAME:
        raise unknown("detector", name, [NAME])
    return CueDetector(name, newest_checkpoint())


def newest_checkpoint() -> Checkpoint | None:
    """Find the newest of the checkpoints cue-2, cue-3 and so on. A damaged one is an error, not passed over."""
    numbered = [folder for name, folder in checkpoints.folders().items() if re.fullmatch(rf"{NAME}-\d+", name)]
    for folder in sorted(numbered, key=_age, reverse=True):
        saved = checkpoints.read(folder)
        if saved.manifest.kind == "cue" and saved.manifest.recipe.get("name") == NAME:
            return saved
    return None


def _age(folder: Path) -> tuple[int, int]:
    return int(folder.stat().st_mtime), int(folder.name.rpartition("-")[2])


class CueDetector(PictureClassifier):
    def __init__(self, name: str, checkpoint: Checkpoint | None) -> None:
        self.checkpoint = checkpoint
        self.manifest = checkpoint.manifest if checkpoint else _untrained_manifest()
        origin = f"The checkpoint {checkpoint.folder}" if checkpoint else name
        self.spec = validated(CueSpec, self.manifest.model.get("spec"), origin)
        self.clip = str(self.manifest.base_model)
        caveats = [] if checkpoint else [UNTRAINED]
        if weights.needs_download(self.clip, self.manifest.base_revision):
            caveats.append(f"The first use downloads CLIP {self.clip}.")
        self.info = DetectorInfo(
            name,
            self.manifest.summary,
            sees_pictures=self.spec.sees_pictures,
            needs_picture=self.spec.sees_pictures,
            caveat=" ".join(caveats) or None,
            trained_on=tuple(data.dataset for data in self.manifest.data),
        )

    @property
    def fingerprint(self) -> str:
        if self.checkpoint:
            return self.checkpoint.fingerprint
        return digest([NAME, weights.fetch(self.clip).revision, self.spec.picture_fit, self.spec.discrete_prompts()])

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        return self.checkpoint.count_seen(posts) if self.checkpoint else 0

    def _predict(self, posts: Sequence[Post]) -> list[Prediction]:
        key = self.checkpoint.folder if self.checkpoint else NAME, self.fingerprint
        model = MODELS.get(key, self._load, lambda loaded: weight_bytes((loaded, loaded.towers.clip)))
        from sarcdemo.models.clip.inference import run

        started = time.perf_counter()
        found = run(model, posts)
        seconds = (time.perf_counter() - started) / len(posts)
        return [
            self.manifest.prediction(
                row.whole,
                cut=row.truncated,
                context_ignored=bool(post.context),
                seconds=seconds,
                extras=self._evidence(post, row),
            )
            for post, row in zip(posts, found, strict=True)
        ]

    def _evidence(self, post: Post, logits: "Logits") -> dict[str, Any]:
        if self.spec.method != "cue":
            return {}
        without_picture = self.manifest.prediction(logits.without_picture).score
        return {
            "trained": self.checkpoint is not None,
            "kept_prompts": self.manifest.model["kept_prompts"],
            "score_without_picture": without_picture if post.text.strip() else None,
            "score_without_caption": self.manifest.prediction(logits.without_caption).score,
        }

    def _load(self) -> "ClipClassifier":
        found = weights.fetch(self.clip, self.manifest.base_revision)  # before torch, so that a failure comes quickly
        if self.checkpoint and found.revision != self.manifest.base_revision:
            raise UnavailableError(
                f"The CLIP in {self.clip} is not the one that {self.info.name} was trained on. "
                "Put that one back, or train again."
            )
        with LOADING:
            from sarcdemo.models.clip.inference import load

            return load(found, self.spec, self.checkpoint)


def _untrained_manifest() -> Manifest:
    clip = weights.default_clip()
    return Manifest(
        kind="cue",
        summary=f"CLIP {Path(clip).name} with written prompts alone; untrained.",
        base_model=clip,
        model={"spec": {}, "kept_prompts": CueSpec().discrete_prompts()},
    )
