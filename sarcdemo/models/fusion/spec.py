"""The [model] tables of Multi-view CLIP and ResNet+BERT."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from sarcdemo.models.picture_spec import PictureSpec

ATTENTION_HEADS = 8


class FusionSpec(PictureSpec):
    encoder_learning_rate: NonNegativeFloat = 0  # 0 freezes the encoders, and keeps them out of the checkpoint
    dropout: float = Field(default=0.1, ge=0, lt=1)

    @property
    def frozen(self) -> bool:
        return not self.encoder_learning_rate


class MultiViewSpec(FusionSpec):
    kind: Literal["multi-view-clip"] = "multi-view-clip"
    base_model: str | None = None  # named as for cue learning; None for the default CLIP
    layers: PositiveInt = 3
    width: int | None = Field(default=None, gt=0, multiple_of=ATTENTION_HEADS)  # None: CLIP's, or half if frozen


class ResNetBertSpec(FusionSpec):
    kind: Literal["resnet-bert"] = "resnet-bert"
    base_model: str = "google-bert/bert-base-uncased"
    picture_model: str = "microsoft/resnet-50"
    max_tokens: int = Field(default=128, ge=8, le=512)
    width: PositiveInt = 512  # of the MLP's hidden layer
