"""Where a model runs, and in what batches."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from sarcdemo.errors import unknown
from sarcdemo.runtime.packages import require

DEVICES = ("cuda", "mps", "cpu")
Result = TypeVar("Result")


def pick_device() -> str:
    if chosen := os.environ.get("SARCDEMO_DEVICE"):
        if chosen not in DEVICES:
            raise unknown("SARCDEMO_DEVICE", chosen, DEVICES)
        return chosen
    require("torch")
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def has_fast_bfloat16(device: str) -> bool:
    """Whether the hardware supports bfloat16. Emulated, it is many times slower than float32."""
    import torch

    if device.startswith("cuda"):
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


def precision(device: str) -> str:
    """Name the number format that a pretrained model predicts in on this device. It changes the answers."""
    return "bfloat16" if device.startswith("cuda") and has_fast_bfloat16(device) else "float32"


def is_out_of_memory(error: BaseException) -> bool:
    message = str(error).lower()
    return isinstance(error, MemoryError) or "out of memory" in message or "can't allocate memory" in message


def by_length(
    lengths: Sequence[int], run: Callable[[list[int]], Sequence[Result]], token_budget: int = 2048
) -> list[Result]:
    """Call `run` on batches of positions with similar lengths, and return its results in the first order.

    A batch, padded to its longest row, holds at most `token_budget` tokens. The budget is halved when memory runs out.
    """
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    results: dict[int, Result] = {}
    while (start := len(results)) < len(order):
        longest = max(1, lengths[order[start]])
        batch = order[start : start + max(1, token_budget // longest)]
        # Padding is wasted work, so a much shorter row waits for the next batch.
        batch = [position for position in batch if lengths[position] >= 0.8 * longest - 4]
        try:
            results.update(zip(batch, run(batch), strict=True))
        except (RuntimeError, MemoryError) as error:
            if len(batch) == 1 or not is_out_of_memory(error):
                raise
            token_budget = len(batch) * longest // 2
    return [results[position] for position in range(len(lengths))]
