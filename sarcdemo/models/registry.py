"""The kinds of model, by the `kind` in a recipe or a checkpoint's manifest."""

from dataclasses import dataclass
from typing import Any

from sarcdemo.models.backbone.kind import BACKBONE
from sarcdemo.models.clip.spec import CueSpec
from sarcdemo.models.fusion.spec import MultiViewSpec, ResNetBertSpec
from sarcdemo.models.kind import TextKind
from sarcdemo.models.networks.kind import NETWORK
from sarcdemo.models.picture_spec import PictureSpec


@dataclass(frozen=True)
class PictureKind:
    """A classifier of captioned pictures, which has a trainer and a detector of its own."""

    spec: type[PictureSpec]


KINDS: dict[str, TextKind[Any] | PictureKind] = {
    "lora": BACKBONE,
    "full": BACKBONE,
    "network": NETWORK,
    "cue": PictureKind(CueSpec),
    "multi-view-clip": PictureKind(MultiViewSpec),
    "resnet-bert": PictureKind(ResNetBertSpec),
}
