"""Opens a table's bytes, inside a gzip or zip file if need be, and turns them into text."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, TextIO, cast

import chardet

from sarcdemo.data.tables.table import MAX_BYTES
from sarcdemo.errors import InputError, one_line

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
JSON = (".json", ".jsonl", ".ndjson", ".js")
WORKBOOK = (".xlsx", ".xlsm", ".xls", ".ods")
READABLE = (*DELIMITED, *JSON, *WORKBOOK, ".parquet", ".gz", ".zip")
# What spreadsheets save. With its rarer encodings too, chardet misreads short English files.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (437, 850, 852, 866, 874, 932, 949, *range(1250, 1259))),
    *("iso-8859-1", "iso-8859-2", "iso-8859-15", "mac-roman", "koi8-r", "gb18030", "big5", "euc-jp"),
)
_BLOCK = chardet.DEFAULT_MAX_BYTES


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
            members = _tables_in(path, member)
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


def _tables_in(path: Path, wanted: str | None) -> list[str]:
    """Lists a zip file's tables, starting with the one to read."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "/." not in f"/{name}"]
    suffixes = {name: PurePosixPath(name.lower()).suffix for name in names}
    texts = [name for name in names if suffixes[name] in (".txt", "")]  # beside a table, a read-me or a licence
    found = [name for name in names if suffixes[name] in READABLE[:-2] and name not in texts] or texts
    if wanted in names:
        return [wanted, *(name for name in found if name != wanted)]
    if len(found) != 1:
        choice = f" ({', '.join(found[:8])}). Choose one with --sheet" if found else ". Zip a CSV, xlsx or JSON file"
        raise InputError(f"{path.name} holds {len(found)} tables{choice}.")
    return found


def find_encoding(source: Source) -> str:
    # ASCII says nothing, and a file's first accent may be far down.
    sample = next((block for block in source.blocks() if not block.isascii()), None) or next(source.blocks())
    found = chardet.detect(sample, include_encodings=ENCODINGS, prefer_superset=False, compat_names=False)
    if not found["encoding"]:
        raise InputError(
            f"{source.name} is not a text file: its content is {found['mime_type']}. "
            "Save the table as CSV or xlsx, or if it is text, name its encoding with --encoding."
        )
    return found["encoding"]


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
    """Returns the name that people know a codec by. All but the first can be given to --encoding."""
    names = {"utf-8-sig": "UTF-8 with a BOM", "big5hkscs": "Big5-HKSCS", "mac-roman": "MacRoman"}
    return names.get(codec) or codec.upper().replace("CP125", "Windows-125")
