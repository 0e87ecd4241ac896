"""Opening a file of posts or annotations, with its pictures."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sarcdemo.core import Picture, Post, check_post
from sarcdemo.data import tables
from sarcdemo.data.datasets.picture_tables import picture_column
from sarcdemo.data.pictures.loading import load_picture
from sarcdemo.errors import InputError, one_line
from sarcdemo.storage import pictures

MAX_UNPACKED_BYTES = 5_000_000_000


class PostFile:
    """A table's rows as posts. Pictures wait on disk, so that a file may hold more of them than memory can."""

    def __init__(self, table: tables.Table, scratch: Path, text_column: str | None) -> None:
        self.table = table
        # An export's first picture may come after the rows that `picture_column` looks at.
        self.picture_column = picture_column(table) or tables.find_column(table, ("picture", "image"))
        self.text_column = tables.find_text_column(table, text_column)
        self._scratch = scratch
        self._names: dict[str, str] = {}

    def rows(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each row that is not blank, with the words that say where it is."""
        for number, row in enumerate(self.table.records(), 1):
            if any(cell not in (None, "") for cell in row.values()):
                yield f"{self.table.path.name}, record {number:,}", row

    def text_and_picture(self, row: dict[str, Any]) -> tuple[str, str]:
        """Checked. The picture is a name for `picture`, or empty."""
        text = tables.cell_text(row[self.text_column])
        name = self._take_picture(row[self.picture_column]) if self.picture_column else ""
        check_post(Post(text, Picture(b"") if name else None))
        return text, name

    def picture(self, name: str) -> Picture:
        return Picture((self._scratch / name).read_bytes())

    def _take_picture(self, cell: Any) -> str:
        if isinstance(cell, dict):  # as `datasets` stores one
            cell = cell.get("bytes") or cell.get("path")
        if isinstance(cell, bytes):
            return self._keep(load_picture(cell))
        relative = tables.cell_text(cell).strip()
        if relative and relative not in self._names and "://" not in relative:  # links are never fetched
            folder = self.table.path.parent.resolve()
            path = (folder / relative.replace("\\", "/").replace("\0", "")).resolve()
            if not path.is_relative_to(folder) or not path.is_file():
                raise InputError(
                    f"The picture {relative[:120]!r} is not in the file's folder. Put it there, or zip both together."
                )
            self._names[relative] = self._keep(load_picture(path))
        return self._names.get(relative, "")

    def _keep(self, picture: Picture) -> str:
        name = pictures.name_of(picture)
        (self._scratch / name).write_bytes(picture.data)
        return name


@contextmanager
def opened(path: Path, text_column: str | None = None) -> Iterator[PostFile]:
    """A table, or a zip of one table and its pictures."""
    with tempfile.TemporaryDirectory() as scratch:
        path = path.expanduser()
        if path.suffix.lower() == ".zip":
            path = _unpack(path, Path(scratch) / "unpacked")
        yield PostFile(tables.read(path), Path(scratch), text_column)


def _unpack(path: Path, folder: Path) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path.name} unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB, the limit. Split it.")
            archive.extractall(folder)
    except (OSError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"Cannot unpack {path} ({one_line(error)}). Check the path, or zip it again.") from None
    found = [each for each in folder.rglob("[!.]*") if each.suffix.lower() in tables.READABLE]
    if len(found) != 1:
        raise InputError(f"{path.name} holds {len(found)} tables. Zip exactly one, with its pictures.")
    return found[0]


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error} Nothing was added.") from None
