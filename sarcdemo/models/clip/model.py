"""Cue learning and its baselines. Each owns all of its trainable parameters, and none of CLIP's."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from sarcdemo.core import LABELS, Post
from sarcdemo.models.clip.spec import CueSpec, Prompts
from sarcdemo.models.clip.towers import Towers

HIDDEN = 128  # of the MLPs that turn text prompts into picture prompts, and of CLIP-MLP


class ClipClassifier(nn.Module):
    """Classifies a post from unit-length features of its caption and picture, which are zero for a missing part."""

    slots = 0  # places in the text that prompts take

    def __init__(self, towers: Towers, spec: CueSpec) -> None:
        super().__init__()
        self.towers, self.spec = towers, spec

    def prompts(self) -> tuple[Tensor | None, Tensor | None]:
        """Return the learnable prompts of the text tower and of the picture tower."""
        return None, None

    def decide(self, caption: Tensor, picture: Tensor) -> Tensor:
        """Return each post's logit of being sarcastic."""
        raise NotImplementedError

    def inputs(self, posts: Sequence[Post]) -> dict[str, Tensor]:
        inputs = {
            "ids": self.towers.tokenize([post.text for post in posts], self.slots),
            "captioned": torch.tensor([bool(post.text.strip()) for post in posts]),
        }
        if self.spec.sees_pictures:
            pictures = [post.image for post in posts if post.image]
            inputs["pixels"] = torch.stack([self.towers.pixels(each, self.spec.picture_fit) for each in pictures])
        return inputs

    def features(self, ids: Tensor, captioned: Tensor, pixels: Tensor | None = None) -> tuple[Tensor, Tensor]:
        text_prompts, picture_prompts = self.prompts()
        caption = picture = torch.zeros(len(ids), self.towers.size, device=self.towers.device)
        if self.spec.reads_captions:
            caption = normalize(self.towers.encode_texts(ids, text_prompts)) * captioned.to(caption.device)[:, None]
        if pixels is not None:
            picture = normalize(self.towers.encode_pictures(pixels, picture_prompts))
        return caption, picture

    def forward(self, **inputs: Tensor) -> Tensor:
        """Return logits from `inputs`, or from features worked out before if there are no prompts to change them."""
        return self.decide(**inputs) if "caption" in inputs else self.decide(*self.features(**inputs))


def _random_tokens(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.randn(*shape) * 0.02)  # the spread of CLIP's own token embeddings


def _deep_prompts(towers: Towers, spec: CueSpec) -> nn.Parameter | None:
    depth = min(spec.prompt_depth, towers.layers)
    return _random_tokens(depth, spec.prompt_length, towers.text_width) if spec.prompt_length else None


def _nearer_the_first(fused: Tensor, class_cues: Tensor, scale: Tensor) -> Tensor:
    """Return the logit of a softmax over the scaled cosines with the two class cues."""
    cosines = normalize(fused) @ normalize(class_cues).T
    return scale * (cosines[:, 0] - cosines[:, 1])


class CueModel(ClipClassifier):
    def __init__(self, towers: Towers, spec: CueSpec, kept: Prompts) -> None:
        super().__init__(towers, spec)
        self.slots = spec.prompt_length
        self.class_tokens = [towers.mean_embeddings(kept[label], spec.prefix_length) for label in LABELS]
        self.prefix = _random_tokens(1, spec.prefix_length, towers.text_width) if spec.prefix_length else None
        self.text_prompts = _deep_prompts(towers, spec)
        self.couplers = nn.ModuleList(
            nn.Sequential(nn.Linear(towers.text_width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, towers.picture_width))
            for _ in (() if self.text_prompts is None else self.text_prompts)
        )
        self.caption_projection = nn.Parameter(torch.eye(towers.size))
        self.picture_projection = nn.Parameter(torch.eye(towers.size))
        self.interaction = nn.Parameter(torch.zeros(towers.size, towers.size)) if spec.fusion == "interaction" else None

    def prompts(self) -> tuple[Tensor | None, Tensor | None]:
        if self.text_prompts is None:
            return None, None
        coupled = [coupler(layer) for coupler, layer in zip(self.couplers, self.text_prompts, strict=True)]
        return self.text_prompts, torch.stack(coupled)

    def class_cues(self) -> Tensor:
        ends = torch.tensor([len(tokens) - 1 for tokens in self.class_tokens], device=self.towers.device)
        padded = nn.utils.rnn.pad_sequence(self.class_tokens, batch_first=True)
        return self.towers.encode_embeddings(padded, ends, self.prefix)

    def decide(self, caption: Tensor, picture: Tensor) -> Tensor:
        fused = caption @ self.caption_projection + picture @ self.picture_projection
        if self.interaction is not None:
            # The product of two unit vectors is short; the root of the size brings it to the length of the others.
            fused = fused + (caption * picture * math.sqrt(self.towers.size)) @ self.interaction
        return _nearer_the_first(fused, self.class_cues(), self.towers.logit_scale)


class UntrainedModel(ClipClassifier):
    """Zero-shot CLIP, where each class is the mean of its encoded prompts."""

    def __init__(self, towers: Towers, spec: CueSpec) -> None:
        super().__init__(towers, spec)
        prompts = spec.discrete_prompts()
        encoded = [normalize(towers.encode_texts(towers.tokenize(prompts[label]))) for label in LABELS]
        self.class_cues = torch.stack([each.mean(dim=0) for each in encoded])

    def decide(self, caption: Tensor, picture: Tensor) -> Tensor:
        return _nearer_the_first(caption + picture, self.class_cues, self.towers.logit_scale)


class Baseline(ClipClassifier):
    def __init__(self, towers: Towers, spec: CueSpec) -> None:
        super().__init__(towers, spec)
        self.text_prompts = _deep_prompts(towers, spec) if spec.method == "text-prompts" else None
        self.slots = 0 if self.text_prompts is None else spec.prompt_length
        self.head = (
            nn.Sequential(nn.Linear(2 * towers.size, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))
            if spec.method == "clip-mlp"
            else nn.Linear(towers.size, 1)
        )

    def prompts(self) -> tuple[Tensor | None, Tensor | None]:
        return self.text_prompts, None

    def decide(self, caption: Tensor, picture: Tensor) -> Tensor:
        used = [caption] * self.spec.reads_captions + [picture] * self.spec.sees_pictures
        return self.head(torch.cat(used, dim=1) * math.sqrt(self.towers.size))[:, 0]


def build_model(towers: Towers, spec: CueSpec, kept: Prompts) -> ClipClassifier:
    model = CueModel(towers, spec, kept) if spec.method == "cue" else Baseline(towers, spec)
    return model.to(towers.device)
