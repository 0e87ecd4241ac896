"""Pretrained models, from the Hugging Face Hub or from a folder."""

import logging
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sarcdemo import progress
from sarcdemo.core import digest
from sarcdemo.errors import UnavailableError, is_out_of_room, no_room, one_line
from sarcdemo.runtime import downloads
from sarcdemo.runtime.devices import pick_device
from sarcdemo.runtime.packages import require

SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
TIMEOUT_SECONDS = 5
NO_DOWNLOADED_CODE = {"trust_remote_code": False}  # left unset, transformers offers to run a model's own code
# Backbones of shipped checkpoints and recipes. A new commit on the Hub would otherwise cost a second download and a
# second copy in memory, and change the default LLM's and the neighbour search's answers.
PINNED = {
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "microsoft/resnet-50": "34c2154c194f829b11125337b98c8f5f9965ff19",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
# While it loads a model, transformers changes torch's default dtype and initialisers for the whole process.
LOADING = threading.RLock()


@dataclass(frozen=True)
class Snapshot:
    name: str
    path: Path
    revision: str  # a commit, or for a folder a hash of its files' names, sizes and times


def fetch(name: str, revision: str | None = None) -> Snapshot:
    """Find a transformers model's files, downloading only what is not in the cache."""
    require("torch")  # before a download that could not be used
    if (folder := Path(name).expanduser()).is_dir():
        files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.iterdir())]
        return Snapshot(name, folder, digest(files)[:40])
    revision = revision or PINNED.get(name)
    path = _cached(name, revision) or _download(name, revision)
    return Snapshot(name, path, path.name)


def fetch_newest(name: str, filenames: Sequence[str], revision: str | None = None) -> Path:
    """Fetch the newest of these files that a repository has, and return their folder. Offline, the cache serves."""
    from huggingface_hub import snapshot_download

    with _downloading(name) as bar:
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(filenames), tqdm_class=bar))


def is_cached(name: str, revision: str | None = None) -> bool:
    return Path(name).expanduser().is_dir() or _cached(name, revision or PINNED.get(name)) is not None


def fetch_file(name: str, filenames: Sequence[str], revision: str | None = None) -> Path:
    """Find the first of these files that a repository has, downloading it if it is not in the cache."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

    if file := cached_file(name, filenames, revision):
        return file
    with _downloading(name) as bar:
        for filename in filenames:
            with suppress(errors.RemoteEntryNotFoundError):  # one short question first: a download retries at length
                get_hf_file_metadata(hf_hub_url(name, filename, revision=revision), timeout=TIMEOUT_SECONDS)
                return Path(hf_hub_download(name, filename, revision=revision, tqdm_class=bar))
    raise UnavailableError(f"{name} has no {filenames[0]}. Check that it is the right kind of model.")


def cached_file(name: str, filenames: Sequence[str], revision: str | None = None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # not a repository's name
        for filename in filenames:
            if isinstance(path := try_to_load_from_cache(name, filename, revision=revision), str):
                return Path(path)
    return None


def _cached(name: str, revision: str | None) -> Path | None:
    config = cached_file(name, ["config.json"], revision)
    return config.parent if config and _has_weights(config.parent) else None


def _has_weights(folder: Path) -> bool:
    """Whether every shard is there. The weights are fetched last, so the small files are there too."""
    for pattern in ("model*.safetensors", "pytorch_model*.bin"):
        if shards := list(folder.glob(pattern)):
            _, sharded, count = shards[0].stem.rpartition("-of-")
            return not sharded or len(shards) >= int(count)
    return False


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    with _downloading(name) as bar:
        get = partial(snapshot_download, name, revision=revision, ignore_patterns="*/*", tqdm_class=bar)
        for patterns in (SMALL_FILES, ["model*.safetensors"], ["pytorch_model*.bin"]):
            folder = Path(get(allow_patterns=patterns))
            if patterns is not SMALL_FILES and _has_weights(folder):
                return folder
    raise UnavailableError(f"Cannot get the weights of {name}. Check the network, and that it is a transformers model.")


@contextmanager
def _downloading(name: str) -> Iterator[type]:
    """Report a download, and turn its failure into a message that names the cure."""
    from huggingface_hub import errors

    progress.report(f"Downloading {name}")
    try:
        with downloads.counting(name) as bar:
            yield bar
    except errors.GatedRepoError:
        raise UnavailableError(
            f"{name} is gated. Accept its licence at https://huggingface.co/{name}, then run `hf auth login`."
        ) from None
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.HFValidationError):
        raise UnavailableError(
            f"{name} is neither a folder nor a model on the Hugging Face Hub. Check the name; "
            "for a private model, run `hf auth login`."
        ) from None
    except Exception as error:  # the Hub's client raises many kinds for a network or a disk that fails
        if isinstance(error, OSError) and is_out_of_room(error):
            raise no_room(f"{name} to Hugging Face's cache", error.strerror) from error
        raise UnavailableError(
            f"Cannot download {name} ({one_line(error)[:120]}). Check the network and the free disk space."
        ) from error


def load_tokenizer(snapshot: Snapshot) -> Any:
    with LOADING:
        from transformers import AutoTokenizer

        try:
            return AutoTokenizer.from_pretrained(snapshot.path, **NO_DOWNLOADED_CODE)
        except (OSError, ValueError) as error:
            raise _unreadable(snapshot, one_line(error)) from error


def load_pretrained(auto_class: Any, snapshot: Snapshot, *, int8: bool = False, dtype: Any = None, **extra: Any) -> Any:
    """Load a model for inference: on the CPU, or with `int8` on the best device, since it cannot move later."""
    with LOADING:
        import torch
        import transformers
        from safetensors import SafetensorError

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        extra.setdefault("attn_implementation", None)  # a model's config could name a kernel to download and run
        if int8:
            require("bitsandbytes")
            import_bitsandbytes()
            extra["quantization_config"] = transformers.BitsAndBytesConfig(load_in_8bit=True)
            extra["device_map"] = {"": torch.cuda.current_device() if pick_device() == "cuda" else "cpu"}
        try:
            model, found = auto_class.from_pretrained(
                snapshot.path, dtype=dtype or torch.float32, output_loading_info=True, **NO_DOWNLOADED_CODE, **extra
            )
        except (OSError, ValueError, SafetensorError) as error:
            raise _unreadable(snapshot, one_line(error)) from error
    # transformers fills a missing weight with random numbers. Nothing here uses a backbone's pooler.
    if missing := sorted(key for key in found["missing_keys"] if not key.startswith("pooler.")):
        raise _unreadable(snapshot, f"it has no weight {missing[0]}")
    return model.eval()


def import_bitsandbytes() -> None:
    """Import bitsandbytes quietly, if it is installed.

    Left alone, it warns at every product and asks the Hub for a 4-bit kernel that nothing here uses.
    """
    if not find_spec("bitsandbytes"):
        return
    logging.getLogger("bitsandbytes").setLevel(logging.ERROR)
    with LOADING:
        kernels = sys.modules.get("kernels")
        sys.modules["kernels"] = None  # type: ignore[assignment]
        try:
            import bitsandbytes  # noqa: F401
        finally:
            del sys.modules["kernels"]
            if kernels:
                sys.modules["kernels"] = kernels


def _unreadable(snapshot: Snapshot, reason: str) -> UnavailableError:
    return UnavailableError(
        f"Cannot load {snapshot.name} ({reason[:160]}). Check that it is the right kind of model, "
        f"or fetch the files in {snapshot.path} again."
    )
