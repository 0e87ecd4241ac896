"""Imports a user's Python file, with the modules that lie beside it."""

import importlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

from sarcdemo.data.tables.table import Stamp, stamp_of
from sarcdemo.detectors.custom.wrapper import CustomDetector, checked, users_code
from sarcdemo.errors import InputError, unknown

_running = RLock()  # the import path and standard output belong to the whole process


class Script:
    """A file that is imported at first need. Its neighbours are its own, so two files can each have a `utils`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamps: dict[Path, Stamp] = {path: stamp_of(path)}
        try:
            self._source = path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        self._module: ModuleType | None = None
        self._modules: dict[str, ModuleType] = {}

    @property
    def has_changed(self) -> bool:
        return any(stamp_of(path) != stamp for path, stamp in list(self._stamps.items()))

    def detector(self, name: str, attribute: str) -> CustomDetector:
        """Make a detector of one of its names. A plain function's file waits to be imported until it is called."""
        if re.search(rf"^def {attribute}\(".encode(), self._source, re.MULTILINE):
            return CustomDetector(name, lambda texts: self._get(attribute)(texts), self._surroundings)
        with users_code(name), self._surroundings():
            return CustomDetector(name, checked(self._get(attribute)), self._surroundings)

    def _get(self, attribute: str) -> Any:
        if self._module is None:
            module = ModuleType(f"sarcdemo_script_{self._path.stem}")
            module.__file__ = str(self._path)
            sys.modules[module.__name__] = self._modules[module.__name__] = module
            importlib.invalidate_caches()
            exec(compile(self._source, self._path, "exec"), vars(module))
            self._module = module
        if not hasattr(self._module, attribute):
            functions = [name for name, value in vars(self._module).items() if callable(value)]
            raise unknown(f"function in {self._path.name}:", attribute, functions)
        return getattr(self._module, attribute)

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        """Let it import its neighbours, and keep what it prints out of our JSON."""
        folder = str(self._path.parent)
        with _running, redirect_stdout(sys.stderr):
            before, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
            sys.dont_write_bytecode = True  # Python would not notice an edit within the same second
            sys.path.insert(0, folder)
            sys.modules.update({name: module for name, module in self._modules.items() if name not in before})
            try:
                yield
            finally:
                sys.dont_write_bytecode = wrote_bytecode
                self._take_neighbours([name for name in list(sys.modules) if name.partition(".")[0] not in before])
                if folder in sys.path:
                    sys.path.remove(folder)

    def _take_neighbours(self, imported: list[str]) -> None:
        """Move the modules that came from its folder out of `sys.modules`, and note their files."""
        tops = {name for name in imported if "." not in name and (name in self._modules or self._is_neighbour(name))}
        for name in imported:
            if name.partition(".")[0] in tops:
                module = self._modules[name] = sys.modules.pop(name)
                if file := getattr(module, "__file__", None):
                    self._stamps.setdefault(Path(file), stamp_of(Path(file)))

    def _is_neighbour(self, name: str) -> bool:
        spec = getattr(sys.modules[name], "__spec__", None)
        places = (spec.submodule_search_locations or [spec.origin]) if spec else []
        return any(place and Path(place).parent == self._path.parent for place in places)
