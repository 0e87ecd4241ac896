"""Building a fusion model, and running it on posts."""

from collections.abc import Sequence

import torch

from sarcdemo.core import Post
from sarcdemo.models.clip.weights import Weights
from sarcdemo.models.fusion.model import FusionModel
from sarcdemo.models.fusion.spec import FusionSpec, MultiViewSpec, ResNetBertSpec
from sarcdemo.models.fusion.weights import Pretrained
from sarcdemo.models.pixels import POSTS_AT_ONCE, probe_posts
from sarcdemo.runtime.checkpoint import Checkpoint
from sarcdemo.runtime.devices import by_length, pick_device
from sarcdemo.runtime.hub import Snapshot


def build_model(spec: FusionSpec, pretrained: Pretrained) -> FusionModel:
    """Put new heads on the encoders. Each import is slow, and only one is needed."""
    base, picture = pretrained.base, pretrained.picture
    if isinstance(spec, MultiViewSpec) and isinstance(base, Weights):
        from sarcdemo.models.fusion.multi_view import MultiViewClip

        return MultiViewClip(spec, base).eval()
    from sarcdemo.models.fusion.resnet_bert import ResNetBert

    assert isinstance(spec, ResNetBertSpec) and isinstance(base, Snapshot) and picture
    return ResNetBert(spec, base, picture).eval()


def load(spec: FusionSpec, pretrained: Pretrained, checkpoint: Checkpoint) -> FusionModel:
    model = build_model(spec, pretrained).to(pick_device())
    checkpoint.restore(model)
    checkpoint.check_probes(logits(model, probe_posts([probe.text for probe in checkpoint.manifest.probes])))
    return model


@torch.no_grad()
def logits(model: FusionModel, posts: Sequence[Post]) -> list[float]:
    def run_batch(positions: list[int]) -> list[float]:
        return model(**model.inputs([posts[position] for position in positions])).tolist()

    return by_length([1] * len(posts), run_batch, POSTS_AT_ONCE)
