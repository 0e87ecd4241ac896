"""What either way of learning hands back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sarcdemo.core import Example
from sarcdemo.runtime.checkpoint import Manifest

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Adapted:
    manifest: Manifest
    weights: Mapping[str, "torch.Tensor"]
    seen: set[int]  # the `text_hash` of every text that it or its parent was trained on
    held_out_scores: dict[int, float | None]  # of the reviews that it learnt from, where a model without them gave one
    judged: list[Example]  # the posts that it is compared on
    parent_said: list[bool]  # whether each of those was called sarcastic
    said: list[bool]  # by a model that was not fitted on it
