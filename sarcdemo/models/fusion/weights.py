"""Finds the pretrained encoders of a fusion model, without loading torch."""

from dataclasses import dataclass

from sarcdemo.models.clip import weights as clip
from sarcdemo.models.fusion.spec import FusionSpec, MultiViewSpec, ResNetBertSpec
from sarcdemo.runtime import hub
from sarcdemo.runtime.checkpoint import Manifest


@dataclass(frozen=True)
class Pretrained:
    base: clip.Weights | hub.Snapshot  # CLIP, or the text encoder
    picture: hub.Snapshot | None = None  # the ResNet


def fetch(spec: FusionSpec, trained: Manifest | None = None) -> Pretrained:
    """Fetch the encoders that a spec names or, given a checkpoint's manifest, the very ones that it was trained on."""
    name, revision = (trained.base_model, trained.base_revision) if trained else (None, None)
    if isinstance(spec, MultiViewSpec):
        return Pretrained(clip.fetch(name or spec.base_model or clip.default_clip(), revision))
    assert isinstance(spec, ResNetBertSpec)
    picture_revision = trained.model.get("picture_revision") if trained else None
    return Pretrained(hub.fetch(spec.base_model, revision), hub.fetch(spec.picture_model, picture_revision))
