"""Picture embeddings, for finding a post's neighbours."""

from collections.abc import Sequence

import numpy as np
import torch

from sarcdemo.core import Picture
from sarcdemo.models.clip.towers import load_towers
from sarcdemo.models.clip.weights import Weights
from sarcdemo.runtime.model_cache import MODELS

PICTURES_AT_ONCE = 16


@torch.no_grad()
def embed_pictures(weights: Weights, pictures: Sequence[Picture | None]) -> np.ndarray:
    """Give a unit vector for each picture, and zeros where there is none."""
    towers = MODELS.get(("picture encoder", weights), lambda: load_towers(weights))
    vectors = np.zeros((len(pictures), towers.size), np.float32)
    present = [(at, picture) for at, picture in enumerate(pictures) if picture]
    for start in range(0, len(present), PICTURES_AT_ONCE):
        batch = present[start : start + PICTURES_AT_ONCE]
        found = towers.encode_pictures(torch.stack([towers.pixels(picture, "pad") for _, picture in batch]))
        vectors[[at for at, _ in batch]] = torch.nn.functional.normalize(found, dim=-1).cpu().numpy()
    return vectors
