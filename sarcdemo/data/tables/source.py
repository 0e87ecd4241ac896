"""Opens a table's bytes, inside a gzip or zip file if need be, and turns them into text."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path, PurePosixPath
from typing import IO, TextIO, cast

import chardet

from sarcdemo.data.tables.table import MAX_BYTES
from sarcdemo.errors import InputError, one_line

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
JSON = (".json", ".jsonl", ".ndjson", ".js")
WORKBOOK = (".xlsx", ".xlsm", ".xls", ".ods")
READABLE = (*DELIMITED, *JSON, *WORKBOOK, ".parquet", ".gz", ".zip")
USUAL = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")  # chosen before others, such as a dataset's metadata.json
# Spreadsheets do not save these, and short English text can pass for them.
NOT_DETECTED = ("utf-7", "hz", "mac-latin2", "cp856", "cp862")
SAMPLE_LINES = 1_000
_LINE_BYTES = 10_000
_BLOCK = 1 << 18


@dataclass(frozen=True)
class Source:
    path: Path
    member: str | None = None  # the table's name in a zip file
    gzipped: bool = False
    encoding: str = "utf-8"

    @property
    def name(self) -> str:
        return f"{self.member} in {self.path.name}" if self.member else self.path.name

    @property
    def suffix(self) -> str:
        return PurePosixPath((self.member or self.path.name).lower().removesuffix(".gz")).suffix

    def open(self) -> IO[bytes]:
        if self.member:
            with zipfile.ZipFile(self.path) as archive:  # the member keeps the file open
                return archive.open(self.member)
        return cast(IO[bytes], gzip.open(self.path)) if self.gzipped else self.path.open("rb")

    def open_seekable(self) -> IO[bytes]:
        """Opens the file for a reader that jumps about, which a packed stream does too slowly."""
        if not self.member and not self.gzipped:
            return self.open()
        with self.open() as file:
            return io.BytesIO(file.read())

    def open_text(self, newline: str | None = None) -> TextIO:
        return io.TextIOWrapper(self.open(), self.encoding, newline=newline)

    def blocks(self) -> Iterator[bytes]:
        with self.open() as file:
            yield from iter(lambda: file.read(_BLOCK), b"")

    def start(self) -> bytes:
        with self.open() as file:
            return file.read(8)


def unpack(path: Path, member: str | None) -> tuple[Source, list[str]]:
    """Returns the table in a gzip or zip file, or else the file itself, and the names of a zip file's tables."""
    source, members = Source(path), []
    try:
        if source.start().startswith(b"\x1f\x8b"):
            source = Source(path, gzipped=True)
        elif source.start().startswith(b"PK\x03\x04") and source.suffix not in WORKBOOK and not _is_document(path):
            with zipfile.ZipFile(path) as archive:
                members = tables_among(archive.namelist(), path, member)
            source = Source(path, members[0])
        else:
            return source, members
        size = 0
        for block in source.blocks():  # the size that an archive declares may be false
            if (size := size + len(block)) > MAX_BYTES:
                raise too_large(source)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"Cannot unpack {path.name} ({one_line(error)}). Unpack it yourself, or get it again."
        ) from None
    return source, members


def too_large(source: Source) -> InputError:
    return InputError(f"{source.name} unpacks to more than {MAX_BYTES / 1e9:g} GB, the limit. Split it.")


def _is_document(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return bool({"[Content_Types].xml", "mimetype"} & set(archive.namelist()))


def tables_among(files: Iterable[str], holder: Path, wanted: str | None) -> list[str]:
    """Lists the tables in a zip file or a folder, starting with the one to read."""
    paths = {name: PurePosixPath(name.lower()) for name in files if not name.endswith("/")}
    # macOS and Excel leave hidden files beside the real ones.
    suffixes = {name: path.suffix for name, path in paths.items() if not path.name.startswith((".", "~"))}
    usual, others, texts = (
        [name for name, suffix in suffixes.items() if suffix in kinds]
        for kinds in (USUAL, {*DELIMITED, *JSON, *WORKBOOK} - {*USUAL, ".txt"}, (".txt", ""))
    )
    found = [wanted] if wanted and wanted in suffixes else usual or others or texts
    if len(found) != 1:
        choice = f" ({', '.join(found[:8])}). Choose one with --sheet" if found else ". Add a CSV, xlsx or JSON file"
        raise InputError(f"{holder.name} holds {len(found)} tables{choice}.")
    return list(dict.fromkeys(found + (usual + others or texts)))


def find_encoding(source: Source) -> str:
    """Asks chardet about the lines that are not ASCII, since the others would drown them out."""
    with io.TextIOWrapper(source.open(), "latin-1", newline="") as file:  # which keeps every byte
        lines = iter(partial(file.readline, _LINE_BYTES), "")
        start = file.read(8) + next(lines, "")
        telling = "".join(islice(filterfalse(str.isascii, lines), SAMPLE_LINES))
    sample = (start + telling).encode("latin-1") if telling or not start.isascii() else next(source.blocks())
    found = chardet.detect(
        sample,
        max_bytes=len(sample),
        exclude_encodings=NOT_DETECTED,
        prefer_superset=not sample.isascii(),
        compat_names=False,
    )
    if not found["encoding"]:
        raise InputError(
            f"{source.name} is not a text file: its content is {found['mime_type']}. "
            "Save the table as CSV or xlsx, or if it is text, name its encoding with --encoding."
        )
    if not found["encoding"].startswith("utf-8"):
        _refuse_damaged_utf8(source, sample.decode(errors="replace"))
    return found["encoding"]


def _refuse_damaged_utf8(source: Source, text: str) -> None:
    """Refuses text that is UTF-8 but for a few bytes. Read in any other encoding, the rest would be garbled."""
    damaged = text.count("\ufffd")
    if 0 < 4 * damaged < len(text) - len(text.encode("ascii", "ignore")):
        near = text[: text.index("\ufffd") + 1][-30:]
        raise InputError(
            f"{source.name} is UTF-8 with a damaged character, at {near!r}. "
            "Mend that, or if the file is in another encoding, name it with --encoding."
        )


def with_encoding(source: Source, encoding: str) -> Source:
    """Returns the source, to be read in this encoding and without its byte order mark."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"Unknown encoding {encoding!r}. Give --encoding a name such as utf-8 or cp1250.") from None
    codec = codecs.lookup(encoding).name.replace("ascii", "utf-8")
    marked = codec == "utf-8" and source.start().startswith(codecs.BOM_UTF8)
    return replace(source, encoding="utf-8-sig" if marked else codec)


def encoding_name(codec: str) -> str:
    """Returns the name that people know a codec by."""
    names = {"utf-8-sig": "UTF-8 with a BOM", "big5hkscs": "Big5-HKSCS", "mac-roman": "MacRoman"}
    return names.get(codec) or codec.upper().replace("CP125", "Windows-125")
