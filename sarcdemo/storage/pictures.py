"""Stores the annotations' pictures: one file each, named by the hash of its bytes."""

from collections.abc import Collection
from pathlib import Path

from sarcdemo.core import Picture
from sarcdemo.errors import SarcdemoError
from sarcdemo.files import replacing
from sarcdemo.settings import home

NAME_PATTERN = r"[0-9a-f]{64}\.(jpg|png)"


def name_of(picture: Picture) -> str:
    return picture.sha256 + (".png" if picture.media_type == "image/png" else ".jpg")


def path_of(name: str) -> Path:
    return home("pictures") / name


def names() -> set[str]:
    return {path.name for path in home("pictures").iterdir()}


def save(picture: Picture) -> None:
    path = path_of(name_of(picture))
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(picture.data)


def load(name: str) -> Picture:
    path = path_of(name)
    try:
        return Picture(path.read_bytes())
    except OSError as error:
        raise SarcdemoError(
            f"Cannot read the picture {path}: {error.strerror}. Restore it from a backup, or erase its post."
        ) from None


def keep_only(wanted: Collection[str]) -> None:
    for name in names().difference(wanted):
        path_of(name).unlink(missing_ok=True)
