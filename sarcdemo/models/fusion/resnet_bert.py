"""ResNet+BERT: the two pooled vectors, joined, under an MLP."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import AutoModel

from sarcdemo.errors import InputError
from sarcdemo.models.fusion.model import Batch, FusionModel
from sarcdemo.models.fusion.spec import ResNetBertSpec
from sarcdemo.models.pixels import standardised
from sarcdemo.runtime import hub

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class ResNetBert(FusionModel):
    title = "ResNet+BERT"
    picture_shape = (224, 224)

    def __init__(self, spec: ResNetBertSpec, text: hub.Snapshot, picture: hub.Snapshot) -> None:
        resnet = hub.load_pretrained(AutoModel, picture)
        if resnet.config.model_type != "resnet":
            raise InputError(f"{picture.name} is not a ResNet. Set model.picture_model to one: microsoft/resnet-50.")
        tokenizer, bert = hub.load_tokenizer(text), hub.load_pretrained(AutoModel, text)
        if tokenizer.pad_token is None or bert.config.is_encoder_decoder or not hasattr(bert.config, "vocab_size"):
            raise InputError(f"{text.name} is not a text encoder. Choose one such as google-bert/bert-base-uncased.")
        super().__init__(spec, bert, resnet)
        self.tokenizer, self.max_tokens = tokenizer, min(spec.max_tokens, tokenizer.model_max_length)
        joined = bert.config.hidden_size + resnet.config.hidden_sizes[-1]
        self.head = nn.Sequential(
            nn.Linear(joined, spec.width), nn.ReLU(), nn.Dropout(spec.dropout), nn.Linear(spec.width, 1)
        )

    def tokenize(self, texts: Sequence[str]) -> Batch:
        fitting = {"max_length": self.max_tokens, "truncation": True, "padding": "max_length", "padding_side": "right"}
        encoded = self.tokenizer(list(texts), return_tensors="pt", **fitting)
        return {"ids": encoded["input_ids"], "mask": encoded["attention_mask"]}

    def is_truncated(self, texts: Sequence[str]) -> list[bool]:
        encoded = self.tokenizer(list(texts), max_length=self.max_tokens + 1, truncation=True)
        return [len(ids) > self.max_tokens for ids in encoded["input_ids"]]

    def encode(self, inputs: Batch) -> Batch:
        bert, resnet = self.encoders
        longest = int(inputs["mask"].sum(dim=1).max())
        ids, mask = inputs["ids"][:, :longest], inputs["mask"][:, :longest]
        states = bert(input_ids=ids, attention_mask=mask).last_hidden_state
        caption = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        pixels = standardised(inputs["pixels"], IMAGENET_MEAN, IMAGENET_DEVIATION)
        picture = resnet(pixels.contiguous()).pooler_output  # channels-last can crash torch's backward pass on a CPU
        return {"joined": torch.cat([caption, picture.flatten(1)], dim=1)}

    def views(self, features: Batch) -> Tensor:
        return self.head(features["joined"])
