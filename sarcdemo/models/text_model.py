"""The shape of every trainable text classifier: texts become token ids, and a batch of ids becomes logits."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import torch

from sarcdemo.runtime.devices import Result, batch_tokens, by_length


@dataclass(frozen=True)
class Encoded:
    ids: list[int]  # never empty
    truncated: bool


class TextModel(torch.nn.Module):
    pad_id = 0
    autocast: torch.dtype | None = None  # the lower precision that its products are in, if any

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        raise NotImplementedError

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Return a float32 logit a row. Rows are padded on the right, and padding must not move a logit."""
        raise NotImplementedError

    def collate(self, rows: Sequence[Encoded]) -> dict[str, torch.Tensor]:
        lengths = [len(row.ids) for row in rows]
        width = max(lengths)
        return {
            "ids": torch.tensor([row.ids + [self.pad_id] * (width - len(row.ids)) for row in rows]),
            "mask": (torch.arange(width) < torch.tensor(lengths)[:, None]).long(),
        }

    def logits(self, rows: Sequence[Encoded]) -> list[float]:
        return self.in_batches(rows, lambda **inputs: self(**inputs).tolist())

    @torch.inference_mode()
    def in_batches(self, rows: Sequence[Encoded], predict: Callable[..., list[Result]]) -> list[Result]:
        """Call `predict` with what `collate` makes of each batch of like length, and give its results in order."""
        device = next(self.parameters()).device

        def run(batch: list[int]) -> list[Result]:
            inputs = self.collate([rows[position] for position in batch])
            return predict(**{name: tensor.to(device) for name, tensor in inputs.items()})

        with torch.autocast(device.type, self.autocast) if self.autocast else nullcontext():
            return by_length([len(row.ids) for row in rows], run, batch_tokens(str(device)))
