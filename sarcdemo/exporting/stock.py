"""Expresses pooling and the ReLU head as one more layer of a stock BERT, RoBERTa or Llama classifier.

Those classifiers read one token and have no ReLU, but an ordinary layer can be given weights that do both jobs:

- Attention whose queries and keys are zero weighs all tokens alike, which is mean pooling.
- GELU(kx) / k and SiLU(kx) / k are ReLU(x) for a large k, and tanh(x / k) * k is x.
- What a block writes at the scale `SIGNAL` drowns the residual stream that it is added to.
- A constant at the far larger scale `ANCHOR` fixes the variance, so a norm only multiplies by a known number.

The scales fit float32 and bfloat16, but not float16.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from sarcdemo.models.backbone.model import BackboneClassifier

SIGNAL, ANCHOR, SHARPNESS = 1e9, 1e13, 1e4
# The added layer's hidden state starts with the head's units, and ends with these.
LOGITS = slice(-5, -3)
ZERO, UP, DOWN = range(LOGITS.stop, 0)  # one that stays empty, and the anchor's two
RELU_LIKE = ("relu", "gelu", "gelu_new", "gelu_pytorch_tanh", "silu")
ENCODERS = {"bert": "Bert", "roberta": "Roberta", "xlm-roberta": "XLMRoberta", "camembert": "Camembert"}

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Head:
    """The head's two linear layers. The second gives a calibrated logit for each label."""

    hidden_weight: Tensor
    hidden_bias: Tensor
    output_weight: Tensor
    output_bias: Tensor


def form_for(model: BackboneClassifier) -> Callable[[BackboneClassifier, Head], tuple[Any, Weights]] | None:
    """Find the function that gives this model's stock config and weights. None if it has no stock form."""
    config, pooling = model.backbone.config, model.spec.pooling
    if config.model_type in ENCODERS and pooling == "mean" and not model.is_decoder:
        form, attention_width = _as_encoder, config.hidden_size
    elif config.model_type == "llama" and pooling != "first":
        form, attention_width = _as_llama, config.num_attention_heads * config.head_dim
    else:
        return None
    width = model.spec.head_width - LOGITS.start
    is_wide_enough = min(config.hidden_size, config.intermediate_size, attention_width) >= width
    return form if is_wide_enough and config.hidden_act in RELU_LIKE else None


def _as_encoder(model: BackboneClassifier, head: Head) -> tuple[Any, Weights]:
    config, weights = copy.deepcopy(model.backbone.config), model.backbone.state_dict()
    layer, units = _blank_layer(weights, "encoder.layer.0."), slice(model.spec.head_width)
    # LayerNorm also subtracts the mean, which reading each unit against the empty one undoes.
    read = torch.eye(config.hidden_size)
    read[:, ZERO] -= 1

    layer["attention.self.value.weight"][units] = head.hidden_weight
    layer["attention.self.value.bias"][units] = head.hidden_bias
    layer["attention.output.dense.weight"].diagonal()[units] = SIGNAL
    layer["intermediate.dense.weight"][units] = SHARPNESS * read[units]
    layer["output.dense.weight"][LOGITS, units] = SIGNAL / SHARPNESS * head.output_weight
    layer["output.dense.bias"][LOGITS] = SIGNAL * head.output_bias
    for block in ("attention.output", "output"):
        layer[f"{block}.dense.bias"][[UP, DOWN]] = torch.tensor([ANCHOR, -ANCHOR])
        layer[f"{block}.LayerNorm.weight"] += ANCHOR / SIGNAL * (2 / config.hidden_size) ** 0.5
    weights |= _prefixed(f"encoder.layer.{config.num_hidden_layers}.", layer)

    into_tanh = torch.zeros_like(read)
    into_tanh[LOGITS] = read[LOGITS] / SHARPNESS
    is_bert = config.model_type == "bert"
    first, second = ("bert.pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
    config.num_hidden_layers += 1
    config.architectures = [f"{ENCODERS[config.model_type]}ForSequenceClassification"]
    return config, _prefixed(f"{model.backbone.base_model_prefix}.", weights) | {
        f"{first}.weight": into_tanh,
        f"{first}.bias": torch.zeros(config.hidden_size),
        f"{second}.weight": SHARPNESS * torch.eye(config.hidden_size)[LOGITS],
        f"{second}.bias": torch.zeros(2),
    }


def _as_llama(model: BackboneClassifier, head: Head) -> tuple[Any, Weights]:
    config, weights = copy.deepcopy(model.backbone.config), model.backbone.state_dict()
    _add_biases(config, weights)
    if model.spec.pooling == "mean":
        _ungroup_heads(config, weights)
    layer, units = _blank_layer(weights, "layers.0."), slice(model.spec.head_width)
    final_norm = weights["norm.weight"]
    weights["norm.weight"] = torch.full_like(final_norm, ANCHOR / SIGNAL / config.hidden_size**0.5)

    if model.spec.pooling == "mean":  # the last token attends to all of them
        layer["input_layernorm.weight"] = final_norm
        layer["self_attn.v_proj.weight"][units] = head.hidden_weight
        layer["self_attn.v_proj.bias"][units] = head.hidden_bias
        layer["self_attn.o_proj.weight"].diagonal()[units] = SIGNAL
        layer["self_attn.o_proj.bias"][UP] = ANCHOR
        layer["post_attention_layernorm.weight"] += weights["norm.weight"]
        layer["mlp.gate_proj.weight"].diagonal()[units] = SHARPNESS
    else:
        layer["post_attention_layernorm.weight"] = final_norm
        layer["mlp.gate_proj.weight"][units] = SHARPNESS * head.hidden_weight
        layer["mlp.gate_proj.bias"][units] = SHARPNESS * head.hidden_bias
        layer["mlp.down_proj.bias"][UP] = ANCHOR
    layer["mlp.up_proj.bias"][units] = 1
    layer["mlp.down_proj.weight"][LOGITS, units] = SIGNAL / SHARPNESS * head.output_weight
    layer["mlp.down_proj.bias"][LOGITS] = SIGNAL * head.output_bias
    weights |= _prefixed(f"layers.{config.num_hidden_layers}.", layer)

    config.num_hidden_layers += 1
    config.architectures = ["LlamaForSequenceClassification"]
    return config, _prefixed("model.", weights) | {"score.weight": torch.eye(config.hidden_size)[LOGITS]}


def _add_biases(config: Any, weights: Weights) -> None:
    """Give every projection a bias of zero, since the added layer can have biases only if all layers do."""
    for name in [name for name in weights if name.endswith("_proj.weight")]:
        weights.setdefault(name.removesuffix("weight") + "bias", torch.zeros(len(weights[name])))
    config.attention_bias = config.mlp_bias = True


def _ungroup_heads(config: Any, weights: Weights) -> None:
    """Give each head its own copy of its keys and values, since shared ones may be too few for the head's units."""
    copies = config.num_attention_heads // config.num_key_value_heads
    for name in [name for name in weights if ".k_proj." in name or ".v_proj." in name]:
        weights[name] = weights[name].unflatten(0, (-1, config.head_dim)).repeat_interleave(copies, 0).flatten(0, 1)
    config.num_key_value_heads = config.num_attention_heads


def _blank_layer(weights: Weights, like: str) -> Weights:
    return {name.removeprefix(like): torch.zeros_like(weights[name]) for name in weights if name.startswith(like)}


def _prefixed(prefix: str, weights: Weights) -> Weights:
    return {prefix + name: weight for name, weight in weights.items()}
