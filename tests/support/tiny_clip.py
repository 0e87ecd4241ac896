"""A tiny CLIP, pre-trained here on a world of coloured shapes, and posts from that world."""

import csv
import io
import json
import random

import pytest
from PIL import Image, ImageDraw

from sarcdemo.core import Example, Post, label_of
from sarcdemo.data.pictures.loading import load_picture
from tests.support.file_hub import serving_files

COLOURS = {"red": (220, 40, 40), "green": (40, 180, 60), "blue": (50, 70, 220), "yellow": (230, 210, 50)}
WARM, COLD = ("red", "yellow"), ("green", "blue")
FILLERS = ["a", "my", "this", "look", "so", "very", "today", "here", "shape", "thing", "photo", "again", "just", "one"]
SIDE = 16
CONFIG = {
    "embed_dim": 32,
    "vision_cfg": {"image_size": SIDE, "patch_size": 8, "width": 48, "head_width": 24, "layers": 2},
    "text_cfg": {"context_length": 32, "width": 32, "heads": 2, "layers": 2},
}


def toy_picture(colour, chance=random):
    """A shape of roughly that colour, as a PIL image."""
    shade = chance.randint(90, 160)
    image = Image.new("RGB", (SIDE, SIDE), (shade,) * 3)
    box = [chance.randint(0, 2), chance.randint(0, 2), SIDE - chance.randint(1, 3), SIDE - chance.randint(1, 3)]
    draw = ImageDraw.Draw(image)
    fill = tuple(part + chance.randint(-20, 20) for part in COLOURS[colour])
    chance.choice([draw.ellipse, draw.rectangle])(box, fill)
    return image


def toy_caption(colour, chance, most_before=3):
    before, after = (chance.choices(FILLERS, k=chance.randint(1, most)) for most in (most_before, 3))
    return " ".join([*before, colour, *after])


def toy_posts(task, count, seed=0):
    """Half are sarcastic: in "warm" the warm colours, and in "clash" those whose caption names another colour.

    In "caption" and "picture", only that part's colour tells, and the other's is random.
    """
    chance = random.Random(f"{task}/{seed}")
    for number in range(count):
        sarcastic = number % 2 == 0
        if task == "warm":
            said = shown = chance.choice(WARM if sarcastic else COLD)
        elif task in ("caption", "picture"):
            telling, other = chance.choice(WARM if sarcastic else COLD), chance.choice(list(COLOURS))
            said, shown = (telling, other) if task == "caption" else (other, telling)
        else:
            shown = list(COLOURS)[number // 2 % len(COLOURS)]
            said = chance.choice([colour for colour in COLOURS if colour != shown]) if sarcastic else shown
        yield Example(Post(toy_caption(said, chance), load_picture(toy_picture(shown, chance))), label_of(sarcastic))


def write_picture_table(folder, examples):
    """posts.csv, with its pictures in a folder beside it."""
    (folder / "images").mkdir(parents=True)
    with (folder / "posts.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "text", "label"])
        for number, example in enumerate(examples):
            (folder / "images" / f"{number}.png").write_bytes(example.post.image.data)
            table.writerow([f"{number}.png", example.post.text, example.label])
    return folder / "posts.csv"


def parquet_bytes(examples, rows_in_a_group=8):
    """In the columns of the Hub's files."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = [
        {
            "image": {"bytes": each.post.image.data, "path": None},
            "text": each.post.text,
            "label": int(each.label == "sarcastic"),
        }
        for each in examples
    ]
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), buffer, row_group_size=rows_in_a_group)
    return buffer.getvalue()


def save_clip(clip, config, folder):
    from safetensors.torch import save_file

    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    save_file(clip.state_dict(), folder / "open_clip_model.safetensors")
    return folder


def known_by_name(folder, hub, monkeypatch):
    """Puts a tiny CLIP on the stub Hub, and tells open_clip that it is Tiny:toy. Returns that tag's settings."""
    import open_clip

    tag = {"hf_hub": "lab/tiny/", "mean": (0.1, 0.2, 0.3), "std": (1, 1, 1), "quick_gelu": True}
    monkeypatch.setitem(open_clip.factory._MODEL_CONFIGS, "Tiny", CONFIG)
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, "Tiny", {"toy": tag})
    hub.files = {file.name: file.read_bytes() for file in folder.iterdir()}
    return tag


def pretrain(seed=0, steps=150):
    """Contrastive training, in which every caption that names a picture's colour is a match for it."""
    import numpy as np
    import open_clip
    import torch
    from torch.nn.functional import cross_entropy

    torch.manual_seed(seed)
    chance = random.Random(seed)
    clip = open_clip.CLIP(**CONFIG)
    colours = list(COLOURS) * 128
    # Long openings teach it to read a colour that prompts have pushed along.
    ids = open_clip.tokenize([toy_caption(colour, chance, most_before=14) for colour in colours], context_length=32)
    pixels = torch.from_numpy(np.stack([np.array(toy_picture(colour, chance)) for colour in colours])) / 255
    pixels = (pixels - torch.tensor(open_clip.OPENAI_DATASET_MEAN)) / torch.tensor(open_clip.OPENAI_DATASET_STD)
    clip.token_embedding.requires_grad_(False)  # nine tenths of the weights, and random ones tell words apart as well
    optimizer = torch.optim.Adam([weight for weight in clip.parameters() if weight.requires_grad], 2e-3, fused=True)
    matches = torch.eye(len(COLOURS)).repeat(8, 8) / 8
    for step in range(steps):
        batch = slice(step % 16 * 32, step % 16 * 32 + 32)
        pictures, captions, scale = clip(pixels[batch].permute(0, 3, 1, 2), ids[batch])
        logits = scale * pictures @ captions.T
        optimizer.param_groups[0]["lr"] = 2e-3 * min((step + 1) / 10, 1 - step / steps)
        optimizer.zero_grad()
        (cross_entropy(logits, matches) + cross_entropy(logits.T, matches)).backward()
        optimizer.step()
    return clip


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory):
    """Its folder."""
    return save_clip(pretrain(), CONFIG, tmp_path_factory.mktemp("tiny-clip"))


@pytest.fixture
def use_tiny_clip(tiny_clip, monkeypatch):
    """Makes it the CLIP behind `cue`."""
    monkeypatch.setenv("SARCDEMO_CLIP", str(tiny_clip))
    return tiny_clip


@pytest.fixture
def file_hub(monkeypatch, tmp_path):
    """A Hub for CLIP's weights and the picture sets, with an empty cache."""
    with serving_files(monkeypatch, tmp_path / "hub-cache") as hub:
        yield hub
