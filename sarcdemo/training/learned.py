"""What passes between a training run and the module that trains one kind of model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sarcdemo.detectors.checkpoint import Manifest

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Workspace:
    folder: Path  # outlives a kill, and is deleted once the checkpoint is written
    compile: bool = False  # run the model's layers through torch.compile

    def state_file(self, *identity: object) -> Path:
        """A saved state is resumed only for the same `identity`, so give the data's hash."""
        return self.folder / f"state-{'-'.join(map(str, identity))}.safetensors"


@dataclass(frozen=True)
class Learned:
    manifest: Manifest
    weights: Mapping[str, "torch.Tensor"]
    seen: Iterable[int]  # checkpoint.text_hash of each training text
