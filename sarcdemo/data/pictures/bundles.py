"""Finds the pictures that a table's cells hold or name, beside the table or in a zip."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import Any

from sarcdemo.core import Picture
from sarcdemo.data import tables
from sarcdemo.data.pictures import loading
from sarcdemo.data.tables.source import tables_among
from sarcdemo.errors import InputError

PICTURE_ENDINGS = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".heic", ".heif", ".avif", ".bmp", ".tif", ".tiff")
PLACES = ("images", "pictures", "img")  # beside the table; so is a folder or zip with the table's own name
MAX_UNTRUSTED_BYTES = 5_000_000_000  # that a zip may unpack to

Loader = Callable[[], Picture]


class PictureLinkError(InputError):
    """A cell gives a picture's web address, which is never fetched."""


def picture_bytes(cell: Any) -> bytes | None:
    """Return the file that a Parquet cell holds, as plain bytes or as the Hub's {bytes, path}."""
    data = cell.get("bytes") if isinstance(cell, dict) else cell
    return data if isinstance(data, bytes) else None


def is_picture(cell: Any) -> bool:
    """Whether a cell holds a picture or its file name. A link does not count."""
    is_name = isinstance(cell, str) and "://" not in cell and cell.strip().lower().endswith(PICTURE_ENDINGS)
    return is_name or bool(picture_bytes(cell))


class _Zip:
    def __init__(self, path: Path, untrusted: bool) -> None:
        try:
            self._archive = zipfile.ZipFile(path)
        except (OSError, zipfile.BadZipFile):
            raise InputError(f"{path} is missing, damaged or not a zip. Check the path, or zip it again.") from None
        if untrusted and sum(part.file_size for part in self._archive.infolist()) > MAX_UNTRUSTED_BYTES:
            raise InputError(f"{path.name} unpacks to over {MAX_UNTRUSTED_BYTES // 10**9} GB, the limit. Split it.")
        self.members = [name for name in self._archive.namelist() if not name.endswith("/")]
        self.table_folder = PurePosixPath()
        self._by_ending = defaultdict(list)  # zipping a folder puts its name before every path
        for member in self.members:
            parts = PurePosixPath(member).parts
            for start in range(len(parts)):
                self._by_ending[parts[start:]].append(member)

    def find(self, name: str) -> str | None:
        """Find the member at `name` from the table's folder or from the top, or the only one whose path ends so."""
        found = self._by_ending.get(PurePosixPath(name).parts, [])
        exact = [path for path in (str(self.table_folder / name), name) if path in found]
        return exact[0] if exact else found[0] if len(found) == 1 else None

    def read(self, member: str, limit: int) -> bytes:
        """Read at most one byte more than the limit, whatever size the zip claims."""
        try:
            with self._archive.open(member) as file:
                return file.read(limit + 1)
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
            raise InputError(f"{member} is damaged or encrypted in its zip. Zip it again, with no password.") from None

    def picture(self, member: str) -> Picture:
        return loading.load_picture(self.read(member, loading.MAX_BYTES), member)


@dataclass(frozen=True)
class Bundle:
    """A table's file, and the places where its pictures may be."""

    table: Path
    untrusted: bool  # someone else wrote it, so it must not reach the owner's other files
    archive: _Zip | None = None  # that the table came in
    sheet: str | None = None  # what `tables.read` must choose inside the file

    def loader(self, cell: Any) -> Loader | None:
        """Return the function that decodes a cell's picture, or None for a blank cell."""
        if data := picture_bytes(cell):
            return partial(loading.load_picture, data)
        name = tables.cell_text(cell.get("path") if isinstance(cell, dict) else cell).strip().replace("\\", "/")
        if not name:
            return None
        if "://" in name:
            raise PictureLinkError(f"The picture {name[:80]!r} is a link. Download it, and give its file name.")
        if path := None if self.archive else self._file(name):
            return partial(loading.load_picture, path)
        for archive in self._zips:
            if member := archive.find(name):
                return partial(archive.picture, member)
        raise InputError(f"The picture {name[:80]!r} is not in the table's folder. Put it there, or zip both together.")

    def _file(self, name: str) -> Path | None:
        beside = self.table.parent.resolve()
        with suppress(OSError, ValueError):  # a name that no file can have
            for folder in ("", self.table.stem, *PLACES):
                path = beside / folder / name
                if path.is_file() and (not self.untrusted or path.resolve().is_relative_to(beside)):
                    return path
        return None

    @cached_property
    def _zips(self) -> list[_Zip]:
        paths = (self.table.with_name(f"{name}.zip") for name in (self.table.stem, *PLACES))
        return [self.archive] if self.archive else [_Zip(path, self.untrusted) for path in paths if path.is_file()]


@contextmanager
def opened_bundle(path: Path, untrusted: bool, sheet: str | None = None) -> Iterator[Bundle]:
    """Open a table, or a folder or zip with tables in it, of which `sheet` may name one."""
    if path.is_dir():
        name = tables_among((file.name for file in path.iterdir() if file.is_file()), path, sheet)[0]
        path, sheet = path / name, None if sheet == name else sheet
    archive = _Zip(path, untrusted) if path.suffix.lower() == ".zip" else None
    if archive:
        archive.table_folder = PurePosixPath(tables_among(archive.members, path, sheet)[0]).parent
    yield Bundle(path, untrusted, archive, sheet)
