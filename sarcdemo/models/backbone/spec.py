"""The [model] table of a recipe that trains on a pretrained backbone. The defaults are the LoRA paper's."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from sarcdemo.data.cleaning import Cleaning
from sarcdemo.settings.section import Section


class BackboneSpec(Section):
    kind: Literal["lora", "full"] = "lora"
    base_model: str
    revision: str | None = None
    int8: bool = False
    rank: PositiveInt = 8
    alpha: PositiveInt = 16
    targets: tuple[str, ...] | Literal["all-linear"] | None = None  # None: the query and value projections
    first_layer: NonNegativeInt = 0  # the layers below get no adapter, which saves their backward pass
    backbone_dropout: bool = True  # on a CPU, drawing its random numbers takes a third of each training step
    pooling: Literal["eos", "mean", "first"] | None = None  # None: eos for a decoder, mean for an encoder
    head_width: PositiveInt = 256  # `learn` adds two units to its parent's
    max_tokens: int = Field(default=128, ge=8)
    cleaning: Cleaning = "none"

    @model_validator(mode="after")
    def _int8_is_frozen(self) -> "BackboneSpec":
        if self.int8 and self.kind == "full":
            raise ValueError('8-bit weights cannot be fine-tuned; set int8 = false or kind = "lora"')
        return self
