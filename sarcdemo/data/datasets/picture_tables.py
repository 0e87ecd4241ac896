"""A user's labelled table with a column of picture files, which lie in a folder or a zip."""

import tempfile
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from sarcdemo import progress
from sarcdemo.core import Example, Picture, Post, digest
from sarcdemo.data import tables
from sarcdemo.data.datasets import labelled
from sarcdemo.data.datasets.dataset import Dataset, leak_free, row_key
from sarcdemo.data.datasets.picture_rows import PictureRow, PictureRows
from sarcdemo.data.pictures import loading
from sarcdemo.data.pictures.shards import picture_bytes
from sarcdemo.data.tables.columns import TEXT_NAMES
from sarcdemo.errors import InputError

PICTURE_COLUMNS = ("image", "picture", "img", "photo", "meme", "image_path", "image_file", "image_name", "file_name")
PICTURE_ENDINGS = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".heic", ".heif", ".avif", ".bmp", ".tif", ".tiff")
TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
PLACES = ("images", "pictures", "img")  # beside the table; so is a folder or zip with the table's own name

Loader = Callable[[], Picture]


def picture_column(table: tables.Table) -> str | None:
    """The column that holds pictures or their file names. Links are never fetched, so they do not count."""

    def holds_pictures(column: str) -> bool:
        cells = [row[table.columns.index(column)] for row in table.sample]
        return any(picture_bytes(cell) or _is_file_name(cell) for cell in cells)

    named = (tables.find_column(table, [name]) for name in (*PICTURE_COLUMNS, "file", "path"))
    return next(filter(holds_pictures, filter(None, named)), None)


def from_table(table: tables.Table, for_training: bool = False) -> Dataset:
    beside, names = table.path.parent, (table.path.stem, *PLACES)
    zips = [_Zip(path) for name in names if (path := beside / f"{name}.zip").is_file()]
    return _dataset(table.path.name, table, [beside, *(beside / name for name in names)], zips, for_training)


def from_bundle(path: Path, for_training: bool = False) -> Dataset:
    """A folder or a zip with one table in it, and the pictures."""
    if path.is_dir():
        return labelled.from_file(path / _only_table(path, [file.name for file in path.iterdir()]), for_training)
    archive = _Zip(path)
    member = _only_table(path, archive.members)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / PurePosixPath(member).name
        copy.write_bytes(archive.read(member, tables.MAX_BYTES))
        return _dataset(path.name, tables.read(copy), [], [archive], for_training)


def _is_file_name(cell: Any) -> bool:
    return isinstance(cell, str) and "://" not in cell and cell.strip().lower().endswith(PICTURE_ENDINGS)


def _only_table(bundle: Path, names: Sequence[str]) -> str:
    found = [name for name in names if name.lower().endswith(TABLE_ENDINGS) and PurePosixPath(name).name[0] not in ".~"]
    if len(found) != 1:
        raise InputError(
            f"{bundle.name} holds {len(found)} tables. Put one ({', '.join(TABLE_ENDINGS)}) in it, or name the table."
        )
    return found[0]


class _Zip:
    def __init__(self, path: Path) -> None:
        try:
            self._archive = zipfile.ZipFile(path)
        except (OSError, zipfile.BadZipFile):
            raise InputError(f"{path} is missing, damaged or not a zip. Check the path, or zip it again.") from None
        self.members = [name for name in self._archive.namelist() if not name.endswith("/")]
        self._by_ending = defaultdict(list)  # zipping a folder puts its name before every path
        for member in self.members:
            parts = PurePosixPath(member).parts
            for start in range(len(parts)):
                self._by_ending[parts[start:]].append(member)

    def find(self, name: str) -> str | None:
        found = self._by_ending.get(PurePosixPath(name).parts, [])
        return name if name in found else found[0] if len(found) == 1 else None

    def read(self, member: str, limit: int) -> bytes:
        """One byte more than the limit at most, whatever size the zip claims."""
        try:
            with self._archive.open(member) as file:
                return file.read(limit + 1)
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
            raise InputError(f"{member} is damaged or encrypted in its zip. Zip it again, with no password.") from None

    def picture(self, member: str) -> Picture:
        return loading.load_picture(self.read(member, loading.MAX_BYTES), member)


def _loader(cell: Any, folders: Sequence[Path], zips: Sequence[_Zip]) -> Loader | None:
    if data := picture_bytes(cell):
        return partial(loading.load_picture, data)
    if not (name := tables.cell_text(cell).strip().replace("\\", "/")):
        return None
    try:
        if path := next((folder / name for folder in folders if (folder / name).is_file()), None):
            return partial(loading.load_picture, path.absolute())
    except OSError:  # a name too long to be a file's
        pass
    for archive in zips:
        if member := archive.find(name):
            return partial(archive.picture, member)
    raise InputError(f"The picture {name[:80]!r} is not beside the table, or in a folder or zip named {PLACES[0]}.")


def _dataset(name: str, table: tables.Table, folders: Sequence[Path], zips: Sequence[_Zip], training: bool) -> Dataset:
    """A post repeats another only if its caption and its picture both do: memes share one or the other."""
    skipped: Counter[str] = Counter()
    problems: list[str] = []
    rows: dict[Example, PictureRow] = {}
    splits: dict[str, list[Example]] = defaultdict(list)
    for split, row, picture_sha256 in _read(table, folders, zips, training, skipped, problems):
        # `leak_free` compares texts, so it is given one that stands for both. The caption itself goes in the hash.
        stand_in = Example(Post(digest([row_key(row.text), picture_sha256])), row.label, row.text)
        rows[stand_in] = row
        splits[split].append(stand_in)
    if not any(row.picture for row in rows.values()):
        cause = problems[0] if problems else "Fill in the labels."
        raise InputError(f"No row of {name} has both a label and a picture that can be read. {cause}")
    notes = [*table.notes, *(f"Skipped {count:,} of the rows, with {lack}." for lack, count in skipped.items())]
    if not any(row.text.strip() for row in rows.values()):
        notes.append("No captions were found, so the pictures go alone. If there are some, head their column 'text'.")
    kept = leak_free(name, splits["train"], splits["validation"] or None, splits["test"])
    if repeats := len(splits["train"]) + len(splits["validation"]) - len(kept.train) - len(kept.validation):
        notes.append(f"Left {repeats:,} of the rows out of training for repeating another row.")
    train, validation, test = (
        PictureRows(map(rows.__getitem__, part)) for part in (kept.train, kept.validation, kept.test)
    )
    return Dataset(name, train, validation, test, kept.sha256, (*notes, *problems[:3]))


def _read(
    table: tables.Table,
    folders: Sequence[Path],
    zips: Sequence[_Zip],
    for_training: bool,
    skipped: Counter[str],
    problems: list[str],
) -> Iterator[tuple[str, PictureRow, str | None]]:
    """Each picture is decoded once now, so that a bad one is named before any work starts."""
    if (column := picture_column(table)) is None:
        raise InputError(f"{table.path.name} has no column of picture files. Head one 'image'.")
    label_column, split_column = tables.find_label_column(table), tables.find_column(table, ["split"])
    text_column = _caption_column(table, {column, label_column, split_column})
    for number, record in enumerate(table.records(), 1):
        progress.report(f"Reading {table.path.name}", number, table.row_count)
        text = tables.cell_text(record[text_column]) if text_column else ""
        try:
            label = tables.parse_label(record[label_column])
            if label is None:
                skipped["no label"] += 1
                continue
            split = labelled.parse_split(record[split_column]) if split_column else "train" if for_training else "test"
        except InputError as error:
            raise InputError(f"{table.path.name}, row {number:,} of the data: {error}") from None
        try:
            loader = _loader(record[column], folders, zips)
            sha256 = loader().sha256 if loader else None
        except InputError as error:
            skipped["a picture that cannot be read"] += 1
            problems.append(f"Row {number:,}: {error}")
            continue
        if loader or text.strip():
            yield split, PictureRow(text, label, loader), sha256
        else:
            skipped["no text and no picture"] += 1


def _caption_column(table: tables.Table, taken: set[str | None]) -> str | None:
    """Pictures may come with no captions at all."""
    if named := tables.find_column(table, ["text", "caption", *sorted(TEXT_NAMES)]):
        return named
    try:
        found = tables.find_text_column(table)
    except InputError:
        return None
    return None if found in taken else found
