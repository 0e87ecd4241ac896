"""One copy in memory of a backbone that several detectors use, such as an LLM prompted and the same LLM with LoRA."""

from typing import Any
from weakref import WeakValueDictionary

from torch import nn

from sarcdemo.runtime.hub import LOADING, Snapshot

_IN_USE: WeakValueDictionary[tuple[Any, ...], nn.Parameter] = WeakValueDictionary()


def share_weights(model: Any, snapshot: Snapshot) -> None:
    """Swap the weights of a transformers model, which must be as published, for copies that are already loaded."""
    kept = {}
    with LOADING:
        for name, weight in model.base_model.named_parameters():
            if ".lora_" not in name:
                published_name = name.replace(".base_layer.", ".")
                key = snapshot.path, snapshot.revision, published_name, weight.dtype, weight.device, weight.layout
                kept[id(weight)] = _IN_USE.setdefault(key, weight)
    # Every module, since an output layer may be tied to the embeddings.
    slots = [(module, *named) for module in model.modules() for named in module.named_parameters(recurse=False)]
    for module, name, weight in slots:
        setattr(module, name, kept.get(id(weight), weight))
