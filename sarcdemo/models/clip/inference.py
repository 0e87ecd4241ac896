"""Loading a cue model, and running it on posts."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from sarcdemo.core import Post
from sarcdemo.models.clip.model import ClipClassifier, UntrainedModel, build_model
from sarcdemo.models.clip.spec import CueSpec
from sarcdemo.models.clip.towers import load_towers
from sarcdemo.models.clip.weights import Weights
from sarcdemo.models.pixels import POSTS_AT_ONCE, probe_posts
from sarcdemo.runtime.checkpoint import Checkpoint
from sarcdemo.runtime.devices import by_length


@dataclass(frozen=True)
class Logits:
    whole: float
    without_picture: float
    without_caption: float
    truncated: bool


def load(weights: Weights, spec: CueSpec, checkpoint: Checkpoint | None) -> ClipClassifier:
    towers = load_towers(weights)
    if checkpoint is None:
        return UntrainedModel(towers, spec).eval()
    model = build_model(towers, spec, checkpoint.manifest.model["kept_prompts"]).eval()
    checkpoint.restore(model)
    checkpoint.check_probes(probe_logits(model, [probe.text for probe in checkpoint.manifest.probes]))
    return model


@torch.no_grad()
def run(model: ClipClassifier, posts: Sequence[Post]) -> list[Logits]:
    def run_batch(positions: list[int]) -> list[Logits]:
        batch = [posts[position] for position in positions]
        caption, picture = model.features(**model.inputs(batch))
        nothing = torch.zeros_like(caption)
        logits = model.decide(torch.cat([caption, caption, nothing]), torch.cat([picture, nothing, picture]))
        truncated = model.towers.is_truncated([post.text for post in batch], model.slots)
        return [
            Logits(whole, no_picture, no_caption, long and model.spec.reads_captions)
            for whole, no_picture, no_caption, long in zip(*logits.view(3, -1).tolist(), truncated, strict=True)
        ]

    return by_length([1] * len(posts), run_batch, POSTS_AT_ONCE)


def probe_logits(model: ClipClassifier, texts: Sequence[str]) -> list[float]:
    return [logits.whole for logits in run(model, probe_posts(texts))]
