"""What passes between a training run and the module that trains one kind of model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sarcdemo.runtime.checkpoint import Manifest

if TYPE_CHECKING:
    import torch

GUESSING_F1 = 0.55  # a coin gets a macro F1 of about 0.5


@dataclass(frozen=True)
class Workspace:
    folder: Path  # outlives a kill, and is deleted once the checkpoint is written
    compile: bool = False  # run the model's layers through torch.compile

    def state_file(self, *identity: object) -> Path:
        """Name the file of the training state. It is resumed only for the same `identity`, such as a data hash."""
        return self.folder / f"state-{'-'.join(map(str, identity))}.safetensors"


@dataclass(frozen=True)
class Learned:
    manifest: Manifest
    weights: Mapping[str, "torch.Tensor"]
    seen: Iterable[int]  # checkpoint.text_hash of each training text


def caution(history: Mapping[str, Any]) -> str | None:
    """Return a warning for a run that ended no better than guessing."""
    if history.get("f1_macro", 1) > GUESSING_F1:
        return None
    return "On its validation rows it does little or no better than guessing. Give it more rows or more epochs."
