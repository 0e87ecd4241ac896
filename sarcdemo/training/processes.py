"""The processes that share a training run: one, or those that `accelerate launch` started."""

import torch
from accelerate import PartialState

from sarcdemo.runtime.devices import pick_device


def processes() -> PartialState:
    return PartialState(cpu=pick_device() == "cpu")


def all_reduce(tensors: list[torch.Tensor]) -> None:
    """Replace each tensor by its sum over the processes, in one exchange."""
    if processes().num_processes == 1:
        return
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    torch.distributed.all_reduce(flat)
    for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.copy_(total.view_as(tensor))


def shard(positions: list[int]) -> list[int]:
    group = processes()
    return positions[group.process_index :: group.num_processes]
