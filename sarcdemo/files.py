"""Finds shipped files, writes files atomically, and reads TOML into checked models."""

import atexit
import hashlib
import os
import shutil
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sarcdemo.errors import InputError, SarcdemoError, is_out_of_room, no_room

Model = TypeVar("Model", bound=BaseModel)

DRAFT_PATTERN = f".{'[0-9a-f]' * 12}.part*"

_drafts: set[Path] = set()  # that this process is writing


def shipped(*parts: str) -> Path:
    """Return a path below `checkpoints` or `eval`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    root = package / "shipped" if (package / "shipped").is_dir() else package.parent
    return root.joinpath(*parts)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or a new folder at; it becomes `target` only once it is whole and on disk."""
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}.part{target.suffix}")
    try:
        _drafts.add(draft)
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        for written in [*draft.rglob("*"), draft] if draft.is_dir() else [draft]:
            _flush(written)
        draft.replace(target)
        _flush(target.parent)
    except OSError as error:
        if is_out_of_room(error):
            raise no_room(target, error.strerror) from error
        raise SarcdemoError(
            f"Cannot write {target}: {error.strerror or error}. Check the folder's free space and permissions."
        ) from error
    finally:
        _remove(draft)
        _drafts.discard(draft)


@atexit.register
def abandon_drafts() -> None:
    """Remove the drafts of threads that will not finish, because the process is ending."""
    for draft in list(_drafts):
        _remove(draft)


def remove_drafts(folder: Path) -> None:
    """Remove the drafts that killed writers left. The caller holds a lock that keeps live ones out of the folder."""
    for draft in folder.glob(DRAFT_PATTERN):
        _remove(draft)


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    elif draft.exists():
        draft.unlink(missing_ok=True)


def _flush(path: Path) -> None:
    if path.is_dir() and os.name == "nt":  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def validated(model: type[Model], values: Any, origin: object) -> Model:
    """Check `values` against a model; the error names `origin` and the first wrong key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        reason = "no such key; check its spelling" if first["type"] == "extra_forbidden" else first["msg"]
        raise InputError(f"{origin}: {key + ': ' if key else ''}{reason.removeprefix('Value error, ')}.") from None


def read_toml(path: Path, model: type[Model]) -> Model:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    return validated(model, values, path)
