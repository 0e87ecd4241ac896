"""Pretrained models, from the Hugging Face Hub or from a folder."""

import logging
import sys
import threading
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sarcdemo import progress
from sarcdemo.core import digest
from sarcdemo.errors import UnavailableError, is_out_of_room, no_room, one_line
from sarcdemo.runtime.devices import pick_device
from sarcdemo.runtime.packages import require

SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
# The shipped checkpoints' backbones. A new commit on the Hub would otherwise cost a second download and a second copy
# in memory, and change the default LLM's and the neighbour search's answers.
PINNED = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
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
    """The model's files on this machine. The network is used only for what is not in the cache."""
    require("torch")  # before a download that could not be used
    if (folder := Path(name).expanduser()).is_dir():
        files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.iterdir())]
        return Snapshot(name, folder, digest(files)[:40])
    revision = revision or PINNED.get(name)
    path = _cached(name, revision) or _download(name, revision)
    return Snapshot(name, path, path.name)


def is_cached(name: str, revision: str | None = None) -> bool:
    return Path(name).expanduser().is_dir() or _cached(name, revision or PINNED.get(name)) is not None


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError:  # not a repository's name
        return None
    return Path(config).parent if isinstance(config, str) and _has_weights(Path(config).parent) else None


def _has_weights(folder: Path) -> bool:
    """Whether every shard is there. The weights are fetched last, so the small files are there too."""
    for pattern in ("*.safetensors", "pytorch_model*.bin"):
        if shards := list(folder.glob(pattern)):
            _, sharded, count = shards[0].stem.rpartition("-of-")
            return not sharded or len(shards) >= int(count)
    return False


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import errors, snapshot_download

    progress.report(f"Downloading {name}")
    try:
        for patterns in (SMALL_FILES, ["model*.safetensors"], ["pytorch_model*.bin"]):
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"))
            if patterns is not SMALL_FILES and _has_weights(folder):
                return folder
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
    raise UnavailableError(f"Cannot get the weights of {name}. Check the network, and that it is a transformers model.")


def load_tokenizer(snapshot: Snapshot) -> Any:
    with LOADING:
        from transformers import AutoTokenizer

        try:
            return AutoTokenizer.from_pretrained(snapshot.path)
        except (OSError, ValueError) as error:
            raise _unreadable(snapshot, one_line(error)) from error


def load_pretrained(auto_class: Any, snapshot: Snapshot, *, int8: bool = False, dtype: Any = None, **extra: Any) -> Any:
    """The model, ready for inference: on the CPU, or with `int8` on the best device, since it cannot move later."""
    with LOADING:
        import torch
        import transformers
        from safetensors import SafetensorError

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        if int8:
            require("bitsandbytes")
            import_bitsandbytes()
            extra["quantization_config"] = transformers.BitsAndBytesConfig(load_in_8bit=True)
            extra["device_map"] = {"": torch.cuda.current_device() if pick_device() == "cuda" else "cpu"}
        try:
            model, found = auto_class.from_pretrained(
                snapshot.path, dtype=dtype or torch.float32, output_loading_info=True, **extra
            )
        except (OSError, ValueError, SafetensorError) as error:
            raise _unreadable(snapshot, one_line(error)) from error
    # transformers fills a missing weight with random numbers. Nothing here uses a backbone's pooler.
    if missing := sorted(key for key in found["missing_keys"] if not key.startswith("pooler.")):
        raise _unreadable(snapshot, f"it has no weight {missing[0]}")
    return model.eval()


def import_bitsandbytes() -> None:
    """Import it quietly, if it is installed.

    Left alone, it warns at every product and asks the Hub for a 4-bit kernel that nothing here uses.
    """
    if not find_spec("bitsandbytes"):
        return
    logging.getLogger("bitsandbytes").setLevel(logging.ERROR)
    with LOADING:
        kernels = sys.modules.get("kernels")
        sys.modules["kernels"] = None  # type: ignore[assignment]
        try:
            import_module("bitsandbytes")
        finally:
            del sys.modules["kernels"]
            if kernels:
                sys.modules["kernels"] = kernels


def _unreadable(snapshot: Snapshot, reason: str) -> UnavailableError:
    return UnavailableError(
        f"Cannot load {snapshot.name} ({reason[:160]}). Check that it is the right kind of model, "
        f"or fetch the files in {snapshot.path} again."
    )
