"""Finds a CLIP's weights, and downloads them if need be."""

import os
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sarcdemo import progress
from sarcdemo.errors import InputError, UnavailableError
from sarcdemo.files import sha256_of
from sarcdemo.runtime.hub import LOADING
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
TIMEOUT_SECONDS = 5
RETRY_AFTER_SECONDS = 120

_failures: dict[str, tuple[float, str]] = {}


@dataclass(frozen=True)
class Weights:
    name: str
    file: Path
    revision: str  # a commit on the Hub, or the SHA-256 of a folder's file
    architecture: str | None = None  # with `tag`, open_clip's names; None when a config lies beside the file
    tag: str | None = None


def default_clip() -> str:
    return os.environ.get(CLIP_VARIABLE) or DEFAULT_CLIP


def needs_download(name: str) -> bool:
    """Only for the usual two; of others it cannot be said without loading torch."""
    return name in REPOSITORIES and _cached(REPOSITORIES[name], WEIGHT_FILES, None) is None


def fetch(name: str, revision: str | None = None) -> Weights:
    require("torch")  # before a download that could not be used
    if (folder := Path(name).expanduser()).is_dir():
        return _in_folder(folder.resolve())
    if name.startswith(HUB_PREFIX):
        file = _from_hub(name, name.removeprefix(HUB_PREFIX), WEIGHT_FILES, revision)
        _from_hub(name, name.removeprefix(HUB_PREFIX), (CONFIG,), file.parent.name)
        return Weights(name, file, file.parent.name)
    architecture, _, tag = name.partition(":")
    if not tag:
        raise InputError(f"There is no CLIP folder {name!r}. Give a folder, or a name such as {DEFAULT_CLIP}.")
    repository, _, filename = _address(name, architecture, tag).rpartition("/")
    file = _from_hub(name, repository, (filename,) if filename else WEIGHT_FILES, revision)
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
    """ORG/NAME/ or ORG/NAME/FILE, as open_clip writes it."""
    if name in REPOSITORIES:
        return f"{REPOSITORIES[name]}/"
    with LOADING:
        import open_clip

    if address := open_clip.get_pretrained_cfg(architecture, tag).get("hf_hub"):
        return address
    raise InputError(
        f"open_clip has no weights {name!r} on the Hub. Choose a pair from `open_clip.list_pretrained()`, "
        f"written as {DEFAULT_CLIP} is, or give a folder."
    )


def _cached(repository: str, filenames: tuple[str, ...], revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(repository, filename, revision=revision) for filename in filenames)
    return next((Path(path) for path in found if isinstance(path, str)), None)


def _from_hub(name: str, repository: str, filenames: tuple[str, ...], revision: str | None) -> Path:
    """A failure is remembered for a while, so that each click does not wait for the network again."""
    try:
        if file := _cached(repository, filenames, revision):
            return file
    except ValueError:
        raise InputError(f"{name!r} does not name a repository. Write it as {HUB_PREFIX}ORG/NAME.") from None
    retry_at, message = _failures.get(name, (0.0, ""))
    if time.monotonic() < retry_at:
        raise UnavailableError(message)
    try:
        return _download(name, repository, filenames, revision)
    except Exception as error:  # the Hub's client raises many kinds for a network or a disk that fails
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = f"the Hub answered {status}" if status else type(error).__name__
        message = (
            f"Cannot download CLIP {name} ({reason}). Check the network, or put the files of "
            f"{repository} in a folder and name it in {CLIP_VARIABLE} or a recipe's base_model."
        )
        _failures[name] = time.monotonic() + RETRY_AFTER_SECONDS, message
        raise UnavailableError(message) from error


def _download(name: str, repository: str, filenames: tuple[str, ...], revision: str | None) -> Path:
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

    filename, *others = filenames
    try:  # one short question first, because a download retries at length
        get_hf_file_metadata(hf_hub_url(repository, filename, revision=revision), timeout=TIMEOUT_SECONDS)
    except errors.EntryNotFoundError:
        if not others:
            raise
        return _download(name, repository, tuple(others), revision)
    progress.report(f"Downloading CLIP {name}")
    return Path(hf_hub_download(repository, filename, revision=revision))
