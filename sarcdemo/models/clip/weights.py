"""Finds a CLIP's weights, and downloads them if need be."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sarcdemo.errors import InputError, UnavailableError
from sarcdemo.files import sha256_of
from sarcdemo.runtime import hub
from sarcdemo.runtime.packages import require

CLIP_VARIABLE = "SARCDEMO_CLIP"
DEFAULT_CLIP = "ViT-B-32:openai"
HUB_PREFIX = "hf-hub:"
CONFIG = "open_clip_config.json"
WEIGHT_FILES = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")
# open_clip knows these too, but asking it loads torch.
REPOSITORIES = {
    DEFAULT_CLIP: "timm/vit_base_patch32_clip_224.openai",
    "ViT-L-14:openai": "timm/vit_large_patch14_clip_224.openai",
}
# Used where no revision is asked for. A checkpoint asks for the one that it was trained on.
PINNED = {DEFAULT_CLIP: "a6f597a30f7b82c51704746581f9a4e41421e878"}


@dataclass(frozen=True)
class Weights:
    name: str
    file: Path
    revision: str  # a commit on the Hub, or the SHA-256 of a folder's file
    architecture: str | None = None  # with `tag`, open_clip's names; None when a config lies beside the file
    tag: str | None = None


def default_clip() -> str:
    return os.environ.get(CLIP_VARIABLE) or DEFAULT_CLIP


def needs_download(name: str, revision: str | None = None) -> bool:
    """Whether this is one of the usual two and is not in the cache. Finding another would load torch."""
    revision = revision or PINNED.get(name)
    return name in REPOSITORIES and hub.cached_file(REPOSITORIES[name], WEIGHT_FILES, revision) is None


def fetch(name: str, revision: str | None = None) -> Weights:
    require("torch")  # before a download that could not be used
    if (folder := Path(name).expanduser()).is_dir():
        return _in_folder(folder.resolve())
    if name.startswith(HUB_PREFIX):
        if not (repository := name.removeprefix(HUB_PREFIX)):
            raise InputError(f"{name!r} does not name a repository. Write it as {HUB_PREFIX}ORG/NAME.")
        file = hub.fetch_file(repository, WEIGHT_FILES, revision)
        hub.fetch_file(repository, [CONFIG], file.parent.name)
        return Weights(name, file, file.parent.name)
    architecture, _, tag = name.partition(":")
    if not tag:
        raise InputError(f"There is no CLIP folder {name!r}. Give a folder, or a name such as {DEFAULT_CLIP}.")
    repository, _, filename = _address(name, architecture, tag).rpartition("/")
    try:
        file = hub.fetch_file(repository, [filename] if filename else WEIGHT_FILES, revision or PINNED.get(name))
    except UnavailableError as error:
        raise UnavailableError(
            f"{error} Or put this CLIP's files in a folder, and name it in {CLIP_VARIABLE} or a recipe's base_model."
        ) from error
    return Weights(name, file, file.parent.name, architecture, tag)


def _in_folder(folder: Path) -> Weights:
    file = next((folder / name for name in WEIGHT_FILES if (folder / name).is_file()), None)
    if file is None or not (folder / CONFIG).is_file():
        raise InputError(f"{folder} is not an open_clip folder. It needs {CONFIG} and {WEIGHT_FILES[0]}.")
    return Weights(str(folder), file, _sha256(file, file.stat().st_mtime_ns))


@lru_cache
def _sha256(file: Path, _modified: int) -> str:
    return sha256_of(file)


def _address(name: str, architecture: str, tag: str) -> str:
    """Return the weights' place on the Hub as open_clip writes it: ORG/NAME/ or ORG/NAME/FILE."""
    if name in REPOSITORIES:
        return f"{REPOSITORIES[name]}/"
    with hub.LOADING:
        import open_clip

    if address := open_clip.get_pretrained_cfg(architecture, tag).get("hf_hub"):
        return address
    raise InputError(
        f"open_clip has no weights {name!r} on the Hub. Choose a pair from `open_clip.list_pretrained()`, "
        f"written as {DEFAULT_CLIP} is, or give a folder."
    )
