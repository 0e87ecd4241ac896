"""A pretrained backbone, pooled, under a two-layer head.

`sarcdemo export` copies this file beside a model that no stock classifier can express. It needs only transformers.
"""

from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput


class SarcasmConfig(PreTrainedConfig):
    model_type = "sarcasm-classifier"

    backbone_settings: dict | None = None
    pooling: str = "mean"
    head_width: int = 256


class SarcasmForSequenceClassification(PreTrainedModel):
    config_class = SarcasmConfig

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.backbone = AutoModel.from_config(AutoConfig.for_model(**config.backbone_settings))
        if getattr(self.backbone, "pooler", None) is not None:
            self.backbone.pooler = None
        self.hidden = nn.Linear(self.backbone.config.hidden_size, config.head_width)
        self.output = nn.Linear(config.head_width, config.num_labels)
        self.post_init()

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, **_: Any) -> SequenceClassifierOutput:
        """Give a logit for each label. Rows are padded on the right."""
        states = self.backbone(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        if self.config.pooling == "mean":
            pooled = (states * attention_mask[..., None]).sum(1) / attention_mask.sum(1, keepdim=True)
        else:
            pooled = states[torch.arange(len(states)), attention_mask.sum(1) - 1 if self.config.pooling == "eos" else 0]
        return SequenceClassifierOutput(logits=self.output(self.hidden(pooled).relu()))
