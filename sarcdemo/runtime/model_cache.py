"""Loaded models, kept within a memory budget."""

import ctypes
import gc
import sys
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil

from sarcdemo.runtime.devices import is_out_of_memory
from sarcdemo.runtime.packages import require
from sarcdemo.settings import settings

Loaded = TypeVar("Loaded")


class ModelCache:
    """Loads each model once, and unloads the least recently used when the budget is passed."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Start with no models and new locks, as a forked process must: the threads that held the old ones are gone."""
        self._models: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()
        self._loading: defaultdict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    def get(self, key: Hashable, load: Callable[[], Loaded], size: Callable[[Loaded], int] | None = None) -> Loaded:
        """Return the model under `key`, loading it if need be. `size` counts its bytes, by default its weights'."""
        with self._lock:
            loading = self._loading[key]
        with loading:
            with self._lock:
                if key in self._models:
                    self._models.move_to_end(key)
                    return self._models[key][0]
            try:
                model = load()
            except ImportError:
                require("torch")  # says what is missing, if that is why
                raise
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                model = None
            if model is None:  # a model's size is known only once it is loaded, so the budget could not prevent this
                self.clear()
                model = load()
            with self._lock:
                self._models[key] = model, (size or weight_bytes)(model)
                budget = budget_bytes()
                while len(self._models) > 1 and sum(used for _, used in self._models.values()) > budget:
                    self._models.popitem(last=False)
            release_memory()
            return model

    def loaded(self) -> list[Hashable]:
        with self._lock:
            return list(self._models)

    def clear(self) -> None:
        with self._lock:
            self._models.clear()
        release_memory()


def budget_bytes() -> float:
    if gigabytes := settings().memory_budget_gb:
        return gigabytes * 1e9
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # a container sees its host's memory, but may use less
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        total = min(total, torch.cuda.mem_get_info()[1])
    return total / 2


def weight_bytes(loaded: Any) -> int:
    """The bytes of a torch module, or of the modules among a tuple's items or an object's attributes."""
    parts = (
        [loaded] if hasattr(loaded, "parameters") else loaded if isinstance(loaded, tuple) else vars(loaded).values()
    )
    modules = [part for part in parts if hasattr(type(part), "parameters")]
    return sum(tensor.nbytes for module in modules for tensor in (*module.parameters(), *module.buffers()))


def release_memory() -> None:
    """Hand what loading freed back to the system; glibc would otherwise keep hundreds of megabytes."""
    gc.collect()
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            ctypes.CDLL("libc.so.6").malloc_trim(0)


MODELS = ModelCache()
