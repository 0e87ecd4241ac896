"""Checks the posts of a file that is queued or imported, and keeps their pictures until they are stored."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sarcdemo.core import Picture, Post, check_post, digest
from sarcdemo.data import posts
from sarcdemo.data.pictures.bundles import PictureLinkError
from sarcdemo.storage import pictures

NOTHING_ADDED = "Nothing was added."


@dataclass(frozen=True)
class IncomingFile:
    """A file of posts whose pictures wait on disk, since it may hold more of them than memory can."""

    file: posts.PostFile
    scratch: Path
    _names: dict[str, str] = field(default_factory=dict)  # of the pictures kept so far, by the hash of their cell

    def rows(self) -> Iterator[posts.PostRow]:
        return (row for row in self.file.rows() if any(cell not in (None, "") for cell in row.cells))

    def checked(self, row: posts.PostRow) -> tuple[Post, str]:
        """Return the row's post without its picture, and the name to get that from `picture`, or ""."""
        post, name = row.post(), ""
        with suppress(PictureLinkError):  # the post goes without it
            if load := row.picture():
                cell = digest(row.text_in(row.columns.picture))
                name = self._names[cell] = self._names.get(cell) or self._keep(load())
        check_post(replace(post, image=Picture(b"")) if name else post)
        return post, name

    def picture(self, name: str) -> Picture:
        return Picture((self.scratch / name).read_bytes())

    def _keep(self, picture: Picture) -> str:
        name = pictures.name_of(picture)
        (self.scratch / name).write_bytes(picture.data)
        return name


@contextmanager
def opened(path: Path, options: posts.ReadOptions, labelled: bool = False) -> Iterator[IncomingFile]:
    with (
        posts.read_with_pictures(path, options, labelled=labelled, untrusted=True) as file,
        tempfile.TemporaryDirectory() as scratch,
    ):
        yield IncomingFile(file, Path(scratch))
