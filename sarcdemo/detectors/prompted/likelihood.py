"""The log-likelihood of each label as the reply to a prompt."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

Tokens = Sequence[int]


class SharedStart(DynamicCache):
    """The keys and values of the tokens that every prompt starts with: lent to each batch, and never added to."""

    def __init__(self, model: Any, tokens: Tokens) -> None:
        super().__init__()
        self.tokens = list(tokens)
        filled = DynamicCache()
        model(input_ids=torch.tensor([tokens], device=model.device), cache=filled, use_cache=True, logits_to_keep=1)
        self.layers = filled.layers

    def update(self, keys: torch.Tensor, values: torch.Tensor, layer_idx: int, *_: Any, **__: Any) -> Any:
        layer, rows = self.layers[layer_idx], (len(keys), -1, -1, -1)
        return torch.cat([layer.keys.expand(rows), keys], -2), torch.cat([layer.values.expand(rows), values], -2)


def batchable_tokens(model: Any) -> float:
    """Find the longest prompt that `in_one_pass` is right for: it needs plain attention over the whole prompt."""
    if not model.is_backend_compatible():
        return 0
    layers = DynamicCache(config=model.config).layers
    if any(type(layer) not in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers):
        return 0
    return min((layer.sliding_window for layer in layers if layer.is_sliding), default=float("inf"))


def in_one_pass(model: Any, start: SharedStart, rows: Sequence[Tokens], labels: Sequence[Tokens]) -> list[list[float]]:
    """Score every label for every row in one forward pass. `rows` are what follows the shared start.

    A row is laid out as [padding, prompt, first label, second label]. The mask hides the labels from each other,
    and both take up the positions right after the prompt, so each is scored as if it alone followed it.
    A label's last token is only predicted, never read.
    """
    fed = [token for label in labels for token in label[:-1]]
    branch = [number for number, label in enumerate(labels, 1) for _ in label[:-1]]
    depth = [step for label in labels for step in range(len(label) - 1)]
    shared, width = len(start.tokens), max(map(len, rows))

    ids = torch.tensor([[0] * (width - len(row)) + [*row, *fed] for row in rows])
    padding = torch.tensor([width - len(row) for row in rows])[:, None]
    slots = torch.tensor([*range(width), *(width + step for step in depth)])
    branches = torch.tensor([0] * width + branch)
    visible = ((branches[None, :] == 0) | (branches[None, :] == branches[:, None])).tril()
    visible = visible & (slots >= padding)[:, None, :]
    visible = torch.cat([visible.new_ones(len(rows), len(slots), shared), visible], -1)
    mask = torch.zeros(visible.shape, dtype=model.dtype).masked_fill(~visible, torch.finfo(model.dtype).min)

    kept = 1 + len(fed)
    logits = model(
        input_ids=ids.to(model.device),
        attention_mask=mask[:, None].to(model.device),
        position_ids=(shared + (slots - padding).clamp(min=0)).to(model.device),
        cache=start,
        use_cache=True,
        logits_to_keep=kept,
    ).logits[:, -kept:]
    log_probabilities = logits.float().log_softmax(-1)
    totals = []
    for number, label in enumerate(labels, 1):
        predicting = [0, *(at for at, owner in enumerate(branch, 1) if owner == number)]
        totals.append(log_probabilities[:, predicting, list(label)].sum(-1))
    return torch.stack(totals, -1).tolist()


def step_by_step(model: Any, inputs: Mapping[str, torch.Tensor], labels: Sequence[Tokens]) -> list[float]:
    """Score the labels for one prompt by the steps of generation, which any architecture and any picture allow."""
    after_prompt = model(**inputs, use_cache=True, logits_to_keep=1)
    totals = []
    for label in labels:
        logits, cache = [after_prompt.logits[0, -1]], deepcopy(after_prompt.cache)
        for token in label[:-1]:
            output = model(input_ids=torch.tensor([[token]], device=model.device), cache=cache, use_cache=True)
            logits.append(output.logits[0, -1])
            cache = output.cache
        totals.append(torch.stack(logits).float().log_softmax(-1)[range(len(label)), list(label)].sum().item())
    return totals
