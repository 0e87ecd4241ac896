"""Checks the posts of a file that is queued or imported, and keeps their pictures until they are stored."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from sarcdemo.annotation.columns import OWN_COLUMNS, Cells, export_names
from sarcdemo.core import Picture, Post, check_post, digest
from sarcdemo.data import posts
from sarcdemo.data.pictures.bundles import PictureLinkError
from sarcdemo.data.votes import own
from sarcdemo.storage import pictures

NOTHING_ADDED = "Nothing was added."


@dataclass(frozen=True)
class IncomingFile:
    """A file of posts whose pictures wait on disk, since it may hold more of them than memory can."""

    file: posts.PostFile
    scratch: Path
    _names: dict[str, str] = field(default_factory=dict)  # of the pictures kept so far, by the hash of their cell

    def rows(self) -> Iterator[posts.PostRow]:
        """Yield the rows that have a post, and count the others."""
        for row in self.file.rows():
            if self._post(row).text.strip() or row.text_in(row.columns.picture).strip():
                yield row
            elif any(cell not in (None, "") for cell in row.cells):
                self.file.reading.skipped["no text"] += 1

    def other_columns(self, used: Iterable[str] = ()) -> Callable[[posts.PostRow], Cells]:
        """Return the function that gives the rest of a row, for exports. What a tool added to a file is left out."""
        file, parts = self.file, self.file.reading.columns
        read = {*used, parts.text, parts.context, parts.picture, parts.label, parts.annotator}
        kept = [column for column in (file.layout.fields if file.layout else file.table.columns) if column not in read]
        if (prefix := self._own_prefix) is None:
            names = export_names(kept)
        else:
            names = {column: column.removeprefix(prefix) for column in kept if column.startswith(prefix)}
            names = {column: name for column, name in names.items() if name not in OWN_COLUMNS}
            names = dict(zip(names, export_names(list(names.values())).values(), strict=True))
        return lambda row: {name: cell for column, name in names.items() if (cell := row.text_in(column))}

    def checked(self, row: posts.PostRow) -> tuple[Post, str]:
        """Return the row's post without its picture, and the name to get that from `picture`, or ""."""
        post, name = self._post(row), ""
        with suppress(PictureLinkError):  # the post goes without it
            if load := row.picture():
                cell = digest(row.text_in(row.columns.picture))
                name = self._names[cell] = self._names.get(cell) or self._keep(load())
        check_post(replace(post, image=Picture(b"")) if name else post)
        return post, name

    def picture(self, name: str) -> Picture:
        return Picture((self.scratch / name).read_bytes())

    @cached_property
    def _own_prefix(self) -> str | None:
        return own.prefix_of(self.file.table)

    def _post(self, row: posts.PostRow) -> Post:
        """Build a row's post. An export's text is exact, even where it reads "[deleted]"."""
        return row.post() if self._own_prefix is None else replace(row.post(), text=row.text_in(row.columns.text))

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
