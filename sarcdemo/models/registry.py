"""The kinds of model, by the `kind` in a recipe or a checkpoint's manifest."""

from dataclasses import dataclass
from typing import Any

from sarcdemo.models.backbone.kind import BACKBONE
from sarcdemo.models.clip.spec import CueSpec
from sarcdemo.models.kind import TextKind
from sarcdemo.models.networks.kind import NETWORK


@dataclass(frozen=True)
class ClipKind:
    """A classifier of captioned pictures, which has a few-shot protocol and a detector of its own."""

    spec: type[CueSpec]


KINDS: dict[str, TextKind[Any] | ClipKind] = {
    "lora": BACKBONE,
    "full": BACKBONE,
    "network": NETWORK,
    "cue": ClipKind(CueSpec),
}
