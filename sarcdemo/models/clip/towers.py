"""A frozen CLIP whose two towers take learnable prompts. Without prompts they give open_clip's own outputs."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import open_clip
import torch
from open_clip.transformer import QuickGELU, VisionTransformer
from timm.models.vision_transformer import VisionTransformer as TimmVisionTransformer
from torch import Tensor, nn

from sarcdemo.core import Picture
from sarcdemo.errors import InputError, UnavailableError, one_line
from sarcdemo.models.clip.weights import Weights
from sarcdemo.models.pixels import resized, standardised
from sarcdemo.runtime.devices import by_length, pick_device
from sarcdemo.runtime.hub import LOADING

QUICK_GELU_SLOPE = 1.702

_in_use: WeakValueDictionary[Weights, "Towers"] = WeakValueDictionary()


class Towers:
    """CLIP's text and picture encoders. Not a torch module, so that a model on top neither saves nor trains it."""

    def __init__(self, clip: Any, tokenizer: Any) -> None:
        self.clip, self.tokenizer = clip.eval().requires_grad_(False), tokenizer
        _fold_quick_gelu(clip)
        self._text = getattr(clip, "text", clip)
        self._trunk = getattr(clip.visual, "trunk", None)  # SigLIP's picture tower comes from timm
        pooling = getattr(self._text, "text_pool_type", None) or getattr(self._text, "pool_type", None)
        self._causal = pooling == "argmax" and getattr(self._text, "attn_mask", None) is not None
        plain_text = (self._causal or pooling == "last") and getattr(self._text, "cls_emb", None) is None
        plain_vision = isinstance(clip.visual, VisionTransformer) or type(self._trunk) is TimmVisionTransformer
        if not plain_text or not plain_vision or getattr(self._text, "use_pad_mask", False):
            raise InputError(
                "Prompts cannot be inserted in this CLIP. Choose one of open_clip's ViT models "
                "with its own text tower, such as ViT-B-32:openai."
            )
        self._first_slot = 1 if self._causal else 0  # after the start token, where there is one
        self._picture_blocks = self._trunk.blocks if self._trunk else clip.visual.transformer.resblocks
        self.layers = min(len(self._text.transformer.resblocks), len(self._picture_blocks))
        self.text_width = self._text.token_embedding.embedding_dim
        self.picture_width = self._trunk.embed_dim if self._trunk else clip.visual.conv1.out_channels
        self.size = clip.embed_dim  # of the space that both towers project into
        side = clip.visual.image_size
        self.picture_shape = (side, side) if isinstance(side, int) else tuple(side)

    @property
    def device(self) -> torch.device:
        return self.clip.logit_scale.device

    @property
    def logit_scale(self) -> Tensor:
        return self.clip.logit_scale.exp()

    def tokenize(self, texts: Sequence[str], slots: int = 0) -> Tensor:
        """Turn texts into padded ids, truncated so as to leave `slots` places for prompts."""
        if (room := self._text.context_length - slots) < 8:
            raise InputError(f"{slots} prompt tokens leave this CLIP no room for the text. Use fewer.")
        return self.tokenizer(list(texts), context_length=room)

    def is_truncated(self, texts: Sequence[str], slots: int = 0) -> list[bool]:
        """Whether each text is too long: even with one more place, another word then changes none of its ids."""
        longer = self.tokenize([f"{text} x" for text in texts], slots - 1)
        return (self.tokenize(texts, slots - 1) == longer).all(dim=1).tolist()

    def pixels(self, picture: Picture, fit: str) -> Tensor:
        """Resize a picture for CLIP, and return its bytes as height by width by colour."""
        return resized(picture, self.picture_shape, fit)

    def encode_texts(self, ids: Tensor, prompts: Tensor | None = None) -> Tensor:
        """Encode token ids. `prompts` is layers by length by width, and each layer's replace those of the last."""
        ids = ids.to(self.device)
        # A causal tower never looks ahead at the padding, so it can be left out.
        ends = ids.argmax(dim=1) if self._causal else torch.full((len(ids),), ids.shape[1] - 1, device=self.device)

        def encode(rows: list[int]) -> Tensor:
            embedded = self._text.token_embedding(ids[rows, : int(ends[rows].max()) + 1])
            return self.encode_embeddings(embedded, ends[rows], prompts)

        if self.device.type != "cpu":  # a GPU loses more by small batches than by padding
            return encode(list(range(len(ids))))
        lengths = ends + 1 + (0 if prompts is None else prompts.shape[1])
        return torch.stack(by_length(lengths.tolist(), lambda rows: encode(rows).unbind()))

    def mean_embeddings(self, texts: Sequence[str], slots: int) -> Tensor:
        """Average texts into one sequence, whose token at each place is the mean of the texts that reach so far."""
        ids = self.tokenize(texts, slots).to(self.device)
        embedded = self._text.token_embedding(ids)
        if not self._causal:  # such a tower reads its padding too
            return embedded.mean(dim=0)
        ends = ids.argmax(dim=1)
        longest = int(ends.max())
        reaches = (torch.arange(longest, device=self.device) < ends[:, None])[..., None]
        mean = (embedded[:, :longest] * reaches).sum(dim=0) / reaches.sum(dim=0)
        return torch.cat([mean, embedded[0, ends[0]][None]])

    def encode_embeddings(self, x: Tensor, ends: Tensor, prompts: Tensor | None = None) -> Tensor:
        slots = 0 if prompts is None else prompts.shape[1]
        pooled = self._text_states(x, prompts)[torch.arange(len(x), device=x.device), ends + slots]
        return _projected(self._text.ln_final(pooled), self._text.text_projection)

    def _text_states(self, x: Tensor, prompts: Tensor | None = None) -> Tensor:
        text, start = self._text, self._first_slot
        slots = 0 if prompts is None else prompts.shape[1]
        if prompts is not None:
            x = _spliced(x, prompts[0], start, start)
        x = x + text.positional_embedding[: x.shape[1]]
        mask = None if text.attn_mask is None else text.attn_mask[: x.shape[1], : x.shape[1]]
        for layer, block in enumerate(text.transformer.resblocks):
            if prompts is not None and 0 < layer < len(prompts):
                x = _spliced(x, prompts[layer], start, start + slots)
            x = block(x, attn_mask=mask)
        return x

    def encode_tokens(self, ids: Tensor, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Project every token into the shared space: the captions' tokens, where each ends, and the pictures' tokens.

        A caption's end token and a picture's first token are CLIP's own features of them.
        """
        text, visual = self._text, self.clip.visual
        if not self._causal or self._trunk or visual.attn_pool is not None or visual.pool_type != "tok":
            raise InputError("This CLIP lacks a class token or an end token. Choose one such as ViT-B-32:openai.")
        ends = ids.argmax(dim=1)
        states = self._text_states(text.token_embedding(ids[:, : int(ends.max()) + 1]))
        caption = _projected(text.ln_final(states), text.text_projection)
        padded = nn.functional.pad(caption, (0, 0, 0, ids.shape[1] - caption.shape[1]))
        return padded, ends, _projected(visual.ln_post(self._picture_states(pixels)), visual.proj)

    def encode_pictures(self, pixels: Tensor, prompts: Tensor | None = None) -> Tensor:
        visual, trunk, x = self.clip.visual, self._trunk, self._picture_states(pixels, prompts)
        if trunk:
            return visual.head(trunk.forward_head(trunk.norm(x)))
        return _projected(visual._pool(x)[0], visual.proj)

    def _picture_states(self, pixels: Tensor, prompts: Tensor | None = None) -> Tensor:
        visual, trunk = self.clip.visual, self._trunk
        x = self.normalised(pixels)
        x = trunk.norm_pre(trunk._pos_embed(trunk.patch_embed(x))) if trunk else visual._embeds(x)
        own = x.shape[1]
        for layer, block in enumerate(self._picture_blocks):
            if prompts is not None and layer < len(prompts):
                x = _spliced(x, prompts[layer], own, x.shape[1])
            x = block(x)
        return x[:, :own]

    def normalised(self, pixels: Tensor) -> Tensor:
        settings = open_clip.get_model_preprocess_cfg(self.clip)
        return standardised(pixels.to(self.device), settings["mean"], settings["std"])


def _fold_quick_gelu(clip: nn.Module) -> None:
    """Rewrite x * sigmoid(a * x) as silu(a * x) / a, with `a` moved into the weights on either side.

    The outputs are the same, with one pass over the widest activations instead of three.
    """
    for mlp in [each for each in clip.modules() if isinstance(getattr(each, "gelu", None), QuickGELU)]:
        if [name for name, _ in mlp.named_children()] == ["c_fc", "gelu", "c_proj"]:
            widen, _, narrow = mlp.children()
            for weight in widen.parameters():
                weight.mul_(QUICK_GELU_SLOPE)
            narrow.get_parameter("weight").div_(QUICK_GELU_SLOPE)
            mlp.gelu = nn.SiLU()


def _spliced(x: Tensor, tokens: Tensor, start: int, end: int) -> Tensor:
    return torch.cat([x[:, :start], tokens.expand(len(x), -1, -1), x[:, end:]], dim=1)


def _projected(x: Tensor, projection: Any) -> Tensor:
    if projection is None:
        return x
    return x @ projection if isinstance(projection, Tensor) else projection(x)


def load_towers(weights: Weights) -> Towers:
    """Load a CLIP. Models on the same one share a copy, for as long as any of them is loaded."""
    with LOADING:
        towers = _in_use.get(weights)
        if towers is None:
            towers = _in_use[weights] = Towers(*_create(weights))
        return towers


def load_own_towers(weights: Weights) -> Towers:
    """Load a copy of a CLIP that no other model shares, to fine-tune it."""
    with LOADING:
        return Towers(*_create(weights))


def _create(weights: Weights) -> tuple[Any, Any]:
    name, options = weights.architecture or f"local-dir:{weights.file.parent}", {}
    if weights.tag:
        # The file is given by its path, to pin its revision; so what open_clip would take from the tag is passed on.
        known = open_clip.get_pretrained_cfg(name, weights.tag)
        options = {
            "pretrained": str(weights.file),
            "force_quick_gelu": known.get("quick_gelu", False),
            "force_preprocess_cfg": {key: known[key] for key in ("mean", "std")},
        }
    try:
        clip = open_clip.create_model(name, require_pretrained=True, device=pick_device(), **options)
        return clip, open_clip.get_tokenizer(name)
    except Exception as error:  # open_clip passes on whatever torch, safetensors or json raised
        raise UnavailableError(
            f"Cannot load CLIP {weights.name} ({one_line(error)[:160]}). Fetch {weights.file.parent} again."
        ) from error
