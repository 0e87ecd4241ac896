"""A pretrained backbone, adapted by LoRA or fine-tuned whole, under the paper's MLP head."""

import logging
import re
import threading
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from sarcdemo.data.cleaning import CLEANERS
from sarcdemo.errors import InputError
from sarcdemo.models.backbone.spec import BackboneSpec
from sarcdemo.models.text_model import Encoded, TextModel
from sarcdemo.runtime import hub
from sarcdemo.runtime.devices import has_fast_bfloat16, pick_device
from sarcdemo.runtime.linear_layers import pack_for_cpu, store_frozen_as, unpack_int8
from sarcdemo.runtime.shared_weights import share_weights

log = logging.getLogger(__name__)

HEAD_DROPOUT = 0.1
# What model families call the query and value projections, apart or fused.
QUERY_AND_VALUE = (
    ("q_proj", "v_proj"),
    ("query", "value"),
    ("query_proj", "value_proj"),
    ("q_lin", "v_lin"),
    ("attn.q", "attn.v"),
    ("qkv_proj",),
    ("query_key_value",),
    ("c_attn",),
    ("Wqkv",),
)


class BackboneClassifier(TextModel):
    def __init__(
        self, spec: BackboneSpec, snapshot: hub.Snapshot, *, keep_int8: bool = False, dtype: Any = None
    ) -> None:
        """Load the backbone. Without `keep_int8`, 8-bit weights stay rounded but multiply in floating point."""
        super().__init__()
        self.tokenizer = hub.load_tokenizer(snapshot)
        self._tokenizing = threading.Lock()  # a fast tokenizer fails when two threads set its truncation
        with hub.LOADING:
            from transformers import AutoModel

            self.backbone = hub.load_pretrained(AutoModel, snapshot, int8=spec.int8, dtype=dtype)
            if spec.int8 and not keep_int8:
                unpack_int8(self.backbone)
            self.backbone.config.use_cache = False
            if getattr(self.backbone, "pooler", None) is not None:
                self.backbone.pooler = None
            if spec.kind == "lora":
                _add_adapters(self.backbone, spec)
            self.head = nn.Sequential(
                nn.Linear(self.backbone.config.hidden_size, spec.head_width),
                nn.ReLU(),
                nn.Dropout(HEAD_DROPOUT),
                nn.Linear(spec.head_width, 1),
            )
        self.snapshot = snapshot
        self.is_decoder = any(getattr(module, "is_causal", False) for module in self.backbone.modules())
        self.spec = spec.model_copy(
            update={
                "pooling": spec.pooling or ("eos" if self.is_decoder else "mean"),
                "max_tokens": min(spec.max_tokens, self.tokenizer.model_max_length),
            }
        )
        if self.spec.pooling == "eos" and self.tokenizer.eos_token_id is None:
            raise InputError(f'{spec.base_model} has no end-of-text token to pool at. Set pooling = "mean".')
        self.pad_id = self.tokenizer.pad_token_id or 0

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        cleaned = [CLEANERS[self.spec.cleaning](text) for text in texts]
        limit, eos = self.spec.max_tokens, self.tokenizer.eos_token_id
        with self._tokenizing:
            # One token past the limit tells a truncated text from one that just fits.
            rows = self.tokenizer(cleaned, truncation=True, max_length=limit + 1, split_special_tokens=True).input_ids
        if self.spec.pooling == "eos":
            rows = [ids if ids[-1:] == [eos] else [*ids, eos] for ids in rows]
        # A truncated row keeps its closing token.
        return [
            Encoded([*ids[: limit - 1], ids[-1]], True) if len(ids) > limit else Encoded(ids, False) for ids in rows
        ]

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        pooled = self._pooled(ids, mask)
        with torch.autocast(pooled.device.type, enabled=False):
            return self.head(pooled).squeeze(-1)

    def features(self, rows: Sequence[Encoded]) -> list[tuple[Any, float]]:
        """Give each row's input to the head, as a NumPy vector, with its logit."""

        def run(ids: torch.Tensor, mask: torch.Tensor) -> list[tuple[Any, float]]:
            pooled = self._pooled(ids, mask)
            return list(zip(pooled.cpu().numpy(), self.head(pooled).squeeze(-1).tolist(), strict=True))

        return self.in_batches(rows, run)

    def _pooled(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states = self.backbone(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        if self.spec.pooling == "eos":  # found by the mask, since the pad token may be the same token
            return states[torch.arange(len(states)), mask.sum(1) - 1]
        if self.spec.pooling == "mean":
            return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return states[:, 0]

    def freeze(self) -> "BackboneClassifier":
        """Prepare the model for prediction, in float32 so that a post's score does not depend on its batch."""
        self.requires_grad_(False).eval()
        device = pick_device()
        if self.is_decoder and device == "cpu" and self.spec.kind == "lora" and not self.spec.int8:
            # Unmerged adapters cost a little time, and leave the backbone as the prompted model has it.
            pack_for_cpu(self.backbone)
            share_weights(self.backbone, self.snapshot)
            return self
        self.merge_adapters()
        self._move_to(device)
        # Without AVX-512, torch's own kernels win on large batches.
        if device == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512":
            pack_for_cpu(self.backbone)
        return self

    def use_bfloat16(self) -> None:
        """Multiply in bfloat16 from now on. Embeddings, norms, the residual stream and the head stay in float32."""
        self.autocast = torch.bfloat16
        store_frozen_as(self.backbone, torch.bfloat16)
        self._move_to(pick_device())  # at half the size, it may fit where it did not

    def _move_to(self, device: str) -> None:
        try:
            self.to(device)
        except torch.OutOfMemoryError:
            self.cpu()
            log.warning(
                "%s does not fit on the GPU in %s, so it runs on the CPU. It may be faster with SARCDEMO_DEVICE=cpu.",
                self.spec.base_model,
                "bfloat16" if self.autocast else "float32",
            )

    def merge_adapters(self) -> None:
        from peft.tuners.lora import LoraLayer

        for name, module in list(self.backbone.named_modules()):
            if isinstance(module, LoraLayer):
                module.merge()
                self.backbone.set_submodule(name, module.get_base_layer())


def _add_adapters(backbone: nn.Module, spec: BackboneSpec) -> None:
    hub.import_bitsandbytes()  # before peft does
    from peft import LoraConfig, inject_adapter_in_model
    from transformers.pytorch_utils import Conv1D

    layers = {name: module for name, module in backbone.named_modules() if isinstance(module, nn.Linear | Conv1D)}

    def named(endings: Sequence[str]) -> list[str]:
        return [name for name in layers if name.endswith(tuple(f".{ending}" for ending in endings))]

    if spec.targets == "all-linear":
        targets = list(layers)
    elif spec.targets is None:
        targets = next(filter(None, map(named, QUERY_AND_VALUE)), [])
    else:
        targets = named(spec.targets) if all(named([target]) for target in spec.targets) else []
    targets = [name for name in targets if _depth(name) >= spec.first_layer]
    if not targets:
        endings = sorted({name.rpartition(".")[2] for name in layers})
        raise InputError(
            f"{spec.base_model} lacks the layers that `targets` and `first_layer` name. "
            f"Its linear layers are called: {', '.join(endings)}."
        )
    transposed = isinstance(layers[targets[0]], Conv1D)
    config = LoraConfig(r=spec.rank, lora_alpha=spec.alpha, target_modules=targets, fan_in_fan_out=transposed)
    inject_adapter_in_model(config, backbone)
    for weight in backbone.parameters():
        if weight.requires_grad:
            weight.data = weight.data.float()


def _depth(layer_name: str) -> int:
    number = re.search(r"\.(\d+)\.", layer_name)
    return int(number[1]) if number else 0


def for_training(spec: BackboneSpec, snapshot: hub.Snapshot, device: str, compile: bool) -> BackboneClassifier:
    """Build an untrained classifier, in the form that trains fastest on the device."""
    from transformers.modeling_layers import GradientCheckpointingLayer

    autocast = torch.bfloat16 if has_fast_bfloat16(device) else None
    frozen_on_gpu = device == "cuda" and spec.kind == "lora"
    model = BackboneClassifier(spec, snapshot, keep_int8=device == "cuda", dtype=autocast if frozen_on_gpu else None)
    model.autocast = autocast
    if autocast:
        store_frozen_as(model, autocast)
    if device == "cpu":  # the fused kernel sets up a product for each head of each row, which short posts never repay
        model.backbone.set_attn_implementation("eager")
    for layer in model.backbone.modules():
        if isinstance(layer, nn.Dropout) and not spec.backbone_dropout:
            layer.p = 0.0
        if isinstance(layer, GradientCheckpointingLayer) and compile:
            layer.compile(dynamic=True)
    return model
