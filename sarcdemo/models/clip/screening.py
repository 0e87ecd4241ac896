"""Keeps the discrete prompts that lie nearest their own class's training posts."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from sarcdemo.models.clip.spec import CueSpec, Prompts, Similarity
from sarcdemo.models.clip.towers import Towers


def similarities(prompts: Tensor, posts: Tensor, kind: Similarity) -> Tensor:
    """Measure how near each prompt (a row) is to each post (a column). Greater is nearer."""
    if kind == "euclidean":
        return -torch.cdist(prompts, posts)
    if kind == "pearson":
        prompts, posts = (each - each.mean(dim=1, keepdim=True) for each in (prompts, posts))
    return normalize(prompts) @ normalize(posts).T


@torch.no_grad()
def screen(towers: Towers, spec: CueSpec, views: Sequence[tuple[Tensor, Sequence[str]]]) -> Prompts:
    """Rank each label's prompts and keep `top_n`. A view is the features and labels of captions, or of pictures."""
    kept = {}
    for label, prompts in spec.discrete_prompts().items():
        encoded = towers.encode_texts(towers.tokenize(prompts)).cpu()
        scores = torch.zeros(len(prompts))
        for features, labels in views:
            own = torch.tensor([each == label for each in labels], dtype=torch.bool)
            if own.any() and not own.all():
                near = similarities(encoded, features, spec.similarity)
                margin = near[:, own].mean(dim=1) - near[:, ~own].mean(dim=1)
                scores += margin.abs() if spec.margins == "absolute" else margin
        kept[label] = [prompts[at] for at in scores.argsort(descending=True, stable=True)[: spec.top_n]]
    return kept
