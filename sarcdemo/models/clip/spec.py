"""The [model] table of a cue recipe."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from sarcdemo.core import NON_SARCASTIC, SARCASTIC
from sarcdemo.models.picture_spec import PictureSpec

Similarity = Literal["cosine", "pearson", "euclidean", "none"]
Texts = Annotated[tuple[str, ...], Field(min_length=1)]
Prompts = dict[str, list[str]]  # by label

METHODS = {
    "cue": "CLIP cue learning",
    "clip-mlp": "An MLP on CLIP's caption and picture features",
    "text-probe": "A linear probe on CLIP's caption features",
    "picture-probe": "A linear probe on CLIP's picture features",
    "text-prompts": "Deep prompts in CLIP's text tower (P-Tuning v2)",
}


class CueSpec(PictureSpec):
    kind: Literal["cue"] = "cue"
    method: Literal["cue", "clip-mlp", "text-probe", "picture-probe", "text-prompts"] = "cue"
    base_model: str | None = None  # ARCHITECTURE:WEIGHTS, hf-hub:ORG/NAME or a folder; None for the default CLIP

    shots: PositiveInt | Literal["all"] = 16
    learning_rates: tuple[PositiveFloat, ...] = ()  # each is tried in place of the schedule's; validation chooses
    stop_loss: NonNegativeFloat = 0  # an epoch with a lower training loss is the last, since the shots are learnt

    sarcastic_templates: Texts = (
        "a post full of {}",
        "this picture and caption are {}",
        "a tweet written as {}",
        "the author means this as {}",
        "a meme that drips with {}",
        "an example of {}",
    )
    non_sarcastic_templates: Texts = (
        "a post with no {}",
        "this picture and caption are sincere, not {}",
        "a plain tweet free of {}",
        "the author means every word, without {}",
        "an honest photo with no trace of {}",
        "the opposite of {}",
    )
    words: Texts = (
        *("sarcasm", "irony", "mockery", "ridicule", "satire"),
        *("teasing", "scorn", "derision", "snark", "parody"),
    )
    similarity: Similarity = "cosine"  # "none" keeps every prompt
    margins: Literal["signed", "absolute"] = "signed"  # the paper's absolute ones reward prompts that mislead
    top_n: PositiveInt = 20

    prefix_length: NonNegativeInt = Field(default=4, le=32)  # learnable tokens before both class cues
    prompt_length: NonNegativeInt = Field(default=8, le=48)  # learnable tokens in each prompted layer of both towers
    prompt_depth: PositiveInt = 9  # layers that get them; no more than the towers have
    fusion: Literal["sum", "interaction"] = "interaction"

    @property
    def reads_captions(self) -> bool:
        return self.method != "picture-probe"

    @property
    def sees_pictures(self) -> bool:
        return self.method not in ("text-probe", "text-prompts")

    def discrete_prompts(self) -> Prompts:
        """Each template with each word in place of its `{}`."""
        templates = {SARCASTIC: self.sarcastic_templates, NON_SARCASTIC: self.non_sarcastic_templates}
        return {
            label: list(dict.fromkeys(template.replace("{}", word) for template in chosen for word in self.words))
            for label, chosen in templates.items()
        }
