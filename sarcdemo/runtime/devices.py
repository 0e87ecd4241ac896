"""Where a model runs, and in what batches."""

import ctypes
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import TypeVar

from sarcdemo.errors import unknown
from sarcdemo.runtime.packages import require

DEVICES = ("cuda", "mps", "cpu")
CPU_TOKENS, MPS_TOKENS = 1024, 16_384  # in one batch of a trained model
CUDA_TOKENS_PER_GIB, MOST_CUDA_TOKENS = 2048, 131_072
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


def uses_cuda(importing: AbstractContextManager[object] | None = None) -> bool:
    """Whether models run on CUDA. Only a machine with NVIDIA's driver imports torch for that, under `importing`."""
    if os.environ.get("SARCDEMO_DEVICE"):
        return pick_device() == "cuda"
    if not _has_nvidia_driver():
        return False
    with importing or nullcontext():
        return pick_device() == "cuda"


@cache
def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return True


def has_fast_bfloat16(device: str) -> bool:
    """Whether the hardware supports bfloat16. Emulated, it is many times slower than float32."""
    import torch

    if device.startswith("cuda"):
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


def precision(device: str) -> str:
    """Name the number format that a pretrained model predicts in on this device. It changes the answers."""
    return "bfloat16" if device.startswith("cuda") and has_fast_bfloat16(device) else "float32"


def batch_tokens(device: str) -> int:
    """Size a trained model's batches to the device. `by_length` shrinks them if a large model runs out of memory."""
    if not device.startswith("cuda"):
        return CPU_TOKENS if device == "cpu" else MPS_TOKENS
    import torch

    gibibytes = torch.cuda.get_device_properties(device).total_memory / 2**30
    return min(MOST_CUDA_TOKENS, round(gibibytes * CUDA_TOKENS_PER_GIB))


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
