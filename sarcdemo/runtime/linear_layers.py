"""Other forms of a model's frozen linear layers, which is where nearly all of its time goes."""

import platform

import torch
from torch import nn

INT8_RANGE = 127


def unpack_int8(model: nn.Module) -> None:
    """Replace bitsandbytes' layers by plain ones with the same rounded weights.

    On a CPU bitsandbytes does this again at every training step. In inference it also rounds the activations,
    by outliers found across the batch, so that a post's score would depend on its neighbours.
    """
    from bitsandbytes.nn import Linear8bitLt

    for name, layer in list(model.named_modules()):
        if isinstance(layer, Linear8bitLt):
            plain = nn.Linear(layer.in_features, layer.out_features, bias=False, device="meta")
            plain.weight = nn.Parameter(layer.weight.data * (layer.weight.SCB[:, None] / INT8_RANGE))
            plain.bias = layer.bias
            model.set_submodule(name, plain)
    model.is_loaded_in_8bit = False
    model.quantization_method = model.hf_quantizer = None


def store_frozen_as(model: nn.Module, dtype: torch.dtype) -> None:
    """Convert the frozen linear layers once, since autocast would convert them at every step."""
    for layer in model.modules():
        if type(layer) is nn.Linear and not layer.weight.requires_grad:
            layer.to(dtype)


class PackedLinear(nn.Linear):
    """A float32 layer on oneDNN's kernels, with its weight laid out for them once. For inference only."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer.in_features, layer.out_features, bias=False, device="meta")
        self.weight = nn.Parameter(torch.ops.mkldnn._reorder_linear_weight(layer.weight.data), requires_grad=False)
        self.bias = layer.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


def pack_for_cpu(model: nn.Module) -> None:
    """Move linear layers to oneDNN's kernels, which give the same answers at up to twice the speed on x86."""
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    if not (on_x86 and torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")):
        return
    for name in [name for name, layer in model.named_modules() if type(layer) is nn.Linear]:
        layer = model.get_submodule(name)
        if layer.weight.dtype == torch.float32 and name != "lm_head":  # that one shares the embeddings' weight
            model.set_submodule(name, PackedLinear(layer))
