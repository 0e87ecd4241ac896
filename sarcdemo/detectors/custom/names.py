"""Finds the file or the object that the name of a user's detector stands for."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from sarcdemo.core import Detector
from sarcdemo.detectors.custom.scripts import Script
from sarcdemo.errors import InputError
from sarcdemo.settings import settings, settings_file

SCRIPT = re.compile(r"(?P<file>.+\.py)(?::(?P<attribute>\w*))?", re.DOTALL)
_AROUND_PARTS = re.compile(r"(^vote/|^cascade/|\s*\+\s*|@[\d.]+-[\d.]+$)")


@dataclass
class _Run:
    detectors: dict[str, Detector] = field(default_factory=dict)
    scripts: dict[Path, Script] = field(default_factory=dict)


_run: ContextVar[_Run | None] = ContextVar("users_detectors", default=None)
_scripts: dict[Path, Script] = {}  # outside a run, so that the page does not import a file for each post


@contextmanager
def one_run(named: Mapping[str, Detector] | None = None) -> Iterator[None]:
    """Import each file afresh, once for all of this work, and let the names in `named` stand for their detectors."""
    outer = _run.get() or _Run()
    token = _run.set(_Run({**outer.detectors, **named}, outer.scripts) if named else outer)
    try:
        yield
    finally:
        _run.reset(token)


def find(name: str, in_a_family: bool) -> Detector | None:
    """Return the user's detector of this name, or None. A name such as `vote/a.py:f+b.py:g` is its family's."""
    run = _run.get()
    if run and name in run.detectors:
        return run.detectors[name]
    if not (written := SCRIPT.fullmatch(name)):
        return None
    path = file_of(name, written["file"])
    if in_a_family and not path.is_file():
        return None
    if not written["attribute"]:
        raise InputError(f"{name} names no function. Write {written['file']}:FUNCTION.")
    scripts = run.scripts if run else _scripts
    if path not in scripts or (not run and scripts[path].has_changed):
        scripts[path] = Script(path)
    detector = scripts[path].detector(name, written["attribute"])
    return run.detectors.setdefault(name, detector) if run else detector


def file_of(name: str, file: str) -> Path:
    """Find a detector's file: beside `sarcdemo.toml` if the name is written there, or else from the working folder."""
    path, configured = Path(file).expanduser(), settings()
    written = [*configured.aliases.values(), configured.default_detector, *(configured.sharing.detectors or ())]
    written += [*configured.default_detectors, *configured.default_picture_detectors]
    in_settings = any(name in split_parts(each) for each in written)
    if in_settings and (place := settings_file()) and (place.parent / path).is_file():
        path = place.parent / path
    return path.absolute()


def split_parts(name: str) -> list[str]:
    """Split the name of a vote or a cascade into its parts' names and what lies between them. They join up again."""
    return _AROUND_PARTS.split(name) if name.startswith(("vote/", "cascade/")) else [name]
