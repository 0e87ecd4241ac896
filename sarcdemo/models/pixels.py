"""Pictures as the tensors that an encoder takes."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from sarcdemo.core import Picture, Post
from sarcdemo.data.pictures.loading import load_picture, to_pil

POSTS_AT_ONCE = 16
PROBE_TEXTS = ("Oh good, the printer is jammed again.", "The library closes at six on Fridays.")


def probe_posts(texts: Sequence[str]) -> list[Post]:
    """Give the probe texts a fixed picture, so that a change in either encoder shows."""
    picture = load_picture(Image.linear_gradient("L"))
    return [Post(text, picture) for text in texts]


def resized(picture: Picture, shape: Sequence[int], fit: str) -> Tensor:
    """Crop or pad a picture to a height and width, and return its bytes as height by width by colour."""
    image, size = to_pil(picture), (shape[1], shape[0])
    if fit == "crop":
        return torch.from_numpy(np.array(ImageOps.fit(image, size)))
    scale = min(size[0] / image.width, size[1] / image.height)
    whole = image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))))
    canvas = Image.new("RGB", size, "gray")
    canvas.paste(whole, ((size[0] - whole.width) // 2, (size[1] - whole.height) // 2))
    return torch.from_numpy(np.array(canvas))


def standardised(pixels: Tensor, mean: Sequence[float], deviation: Sequence[float]) -> Tensor:
    """Standardise each colour of a batch of resized pictures, and put the colours before the rows."""
    centred = pixels / 255 - torch.tensor(mean, device=pixels.device)
    return (centred / torch.tensor(deviation, device=pixels.device)).permute(0, 3, 1, 2)
