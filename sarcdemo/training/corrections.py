"""Finds the checkpoint that a new model continues from."""

from sarcdemo.detectors import registry
from sarcdemo.detectors.trained import TrainedDetector
from sarcdemo.errors import InputError
from sarcdemo.runtime.checkpoint import Checkpoint

CORRECTIONS = "corrections"


def parent_checkpoint(name: str) -> Checkpoint:
    parent = registry.load(name)
    if isinstance(parent, TrainedDetector) and parent.checkpoint.manifest.base_model is not None:
        return parent.checkpoint
    shots = " To show it your labels as demonstrations, give it the pool `corrections` in a mode that has them."
    raise InputError(
        f"{name} has no features or weights that can learn. Choose a LoRA or fine-tuned checkpoint, such as general or "
        f"fast.{shots * bool(parent.info.modes)}"
    )
