"""Multi-view CLIP (Qin et al., 2023): a head on the caption, one on the picture, and one on the two together."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sarcdemo.models.clip.towers import load_own_towers, load_towers
from sarcdemo.models.clip.weights import Weights
from sarcdemo.models.fusion.model import Batch, FusionModel
from sarcdemo.models.fusion.spec import ATTENTION_HEADS, MultiViewSpec


class MultiViewClip(FusionModel):
    title = "Multi-view CLIP"

    def __init__(self, spec: MultiViewSpec, clip: Weights) -> None:
        towers = load_towers(clip) if spec.frozen else load_own_towers(clip)
        super().__init__(spec, towers.clip)
        self.towers, self.picture_shape = towers, towers.picture_shape
        size = towers.size
        width = spec.width or (size // 2 if spec.frozen else size)  # at full width the layers alone take 38 MB
        self.caption_head, self.picture_head = (
            nn.Sequential(nn.Linear(size, size), nn.Dropout(spec.dropout), nn.GELU(), nn.Linear(size, 1))
            for _ in range(2)
        )
        self.narrow = nn.Identity() if width == size else nn.Linear(size, width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, ATTENTION_HEADS, 4 * width, spec.dropout, "gelu", batch_first=True)
            for _ in range(spec.layers)
        )
        self.weigh = nn.Linear(width, 1, bias=False)
        self.joint_head = nn.Linear(width, 1)

    def tokenize(self, texts: Sequence[str]) -> Batch:
        return {"ids": self.towers.tokenize(texts)}

    def is_truncated(self, texts: Sequence[str]) -> list[bool]:
        return self.towers.is_truncated(texts)

    def encode(self, inputs: Batch) -> Batch:
        caption, ends, picture = self.towers.encode_tokens(inputs["ids"], inputs["pixels"])
        return {"caption": caption, "ends": ends, "picture": picture}

    def views(self, features: Batch) -> Tensor:
        caption, ends, picture = features["caption"], features["ends"], features["picture"]
        posts = torch.arange(len(ends), device=ends.device)
        last = picture.shape[1] + ends  # the place of each caption's end token, after the picture's tokens
        tokens = self.narrow(torch.cat([picture, caption[:, : int(ends.max()) + 1]], dim=1))
        padding = torch.arange(tokens.shape[1], device=ends.device) > last[:, None]
        for layer in self.layers:
            tokens = layer(tokens, src_key_padding_mask=padding)
        pair = torch.stack([tokens[:, 0], tokens[posts, last]], dim=1)
        joint = (self.weigh(pair).softmax(dim=1) * pair).sum(dim=1)
        heads = self.caption_head(caption[posts, ends]), self.picture_head(picture[:, 0]), self.joint_head(joint)
        return torch.cat(heads, dim=1)
