"""What the two fusion models share: encoders that may be frozen, under one or more heads."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from sarcdemo.core import Post
from sarcdemo.models.fusion.spec import FusionSpec
from sarcdemo.models.pixels import resized

Batch = dict[str, Tensor]  # a row for each post, with shapes that do not depend on the batch


class FusionModel(nn.Module):
    title: str
    picture_shape: Sequence[int]

    def __init__(self, spec: FusionSpec, *encoders: nn.Module) -> None:
        super().__init__()
        self.picture_fit = spec.picture_fit
        self.encoders = nn.ModuleList(encoders).requires_grad_(not spec.frozen)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def tokenize(self, texts: Sequence[str]) -> Batch:
        raise NotImplementedError

    def is_truncated(self, texts: Sequence[str]) -> list[bool]:
        raise NotImplementedError

    def encode(self, inputs: Batch) -> Batch:
        """Run the encoders on `inputs`."""
        raise NotImplementedError

    def views(self, features: Batch) -> Tensor:
        """Return logits of being sarcastic, with a row for each post and a column for each head."""
        raise NotImplementedError

    def inputs(self, posts: Sequence[Post]) -> Batch:
        pixels = torch.stack(
            [resized(post.image, self.picture_shape, self.picture_fit) for post in posts if post.image]
        )
        inputs = self.tokenize([post.text for post in posts]) | {"pixels": pixels}
        return {name: tensor.to(self.device) for name, tensor in inputs.items()}

    def forward(self, **batch: Tensor) -> Tensor:
        """Return the logit of the heads' mean probability, from inputs or from frozen encoders' features of them."""
        views = self._views_of(batch)
        return logsigmoid(views).logsumexp(dim=1) - logsigmoid(-views).logsumexp(dim=1)

    def loss(self, targets: Tensor, **batch: Tensor) -> Tensor:
        """Sum the cross-entropy over the heads and the posts."""
        views = self._views_of(batch)
        return binary_cross_entropy_with_logits(views, targets[:, None].expand_as(views), reduction="sum")

    def _views_of(self, batch: Batch) -> Tensor:
        return self.views(self.encode(batch) if "pixels" in batch else batch)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoders.eval()  # a checkpoint holds no batch statistics, so ResNet's must stay as they are
        return self
