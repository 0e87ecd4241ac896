"""Parquet files with `image`, `text` and `label` columns, read one row group at a time, on disk or on the Hub."""

import io
import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from sarcdemo import progress
from sarcdemo.core import Picture
from sarcdemo.data.datasets.picture_rows import PictureRow
from sarcdemo.data.pictures.loading import load_picture
from sarcdemo.data.tables import cell_text, parse_label
from sarcdemo.errors import InputError, SarcdemoError, UnavailableError, one_line
from sarcdemo.files import replacing

COLUMNS = ("image", "text", "label")
REQUESTS_AT_ONCE = 8
TIMEOUT_SECONDS = 60


class Shard:
    """With a `cache` folder, what has been read once is read from there."""

    def __init__(self, name: str, opener: Callable[[], Any], cache: Path | None = None) -> None:
        self.name, self._opener, self._cache = name, opener, cache

    def rows(self) -> Iterator[PictureRow]:
        """Reads the texts and labels only."""
        for group, cells in enumerate(self._index()):
            for position, (text, cell) in enumerate(cells):
                try:
                    label = parse_label(cell)
                except InputError as error:
                    raise InputError(f"{self.name}: {error}") from None
                if label:
                    yield PictureRow(text, label, partial(self._picture, group, position), (self.name, group))

    def is_whole(self) -> bool:
        """Whether all of it is in the cache."""
        if self._cache is None or not (self._cache / "texts.json").is_file():
            return False
        return all((self._cache / f"{group}.parquet").is_file() for group in range(len(self._index())))

    def pictures(self, group: int) -> pa.Table:
        if self._cache is None:
            return self._read(group, ["image"])
        kept = self._cache / f"{group}.parquet"
        with suppress(OSError, pa.ArrowException):
            return pq.ParquetFile(kept).read(use_threads=False)
        table = self._read(group, ["image"])
        with replacing(kept) as draft:
            pq.write_table(table, draft, compression="none", use_dictionary=False, write_statistics=False)
        return table

    def _picture(self, group: int, position: int) -> Picture:
        cell = _recent_pictures(self, group).column("image")[position].as_py()
        return load_picture(picture_bytes(cell) or b"", f"{position + 1} of row group {group + 1} in {self.name}")

    def _index(self) -> list[list[list[str]]]:
        if self._cache:
            with suppress(OSError, ValueError):
                return json.loads((self._cache / "texts.json").read_text(encoding="utf-8"))
        groups, index = self._metadata.num_row_groups, []
        pool = ThreadPoolExecutor(REQUESTS_AT_ONCE)
        try:
            for table in pool.map(partial(self._read, columns=["text", "label"]), range(groups)):
                index.append([[cell_text(row["text"]), cell_text(row["label"])] for row in table.to_pylist()])
                progress.report(f"Reading the texts of {self.name}", len(index), groups)
        finally:
            pool.shutdown(cancel_futures=True)
        if self._cache:
            with replacing(self._cache / "texts.json") as draft:
                draft.write_text(json.dumps(index), encoding="utf-8")
        return index

    @cached_property
    def _metadata(self) -> pq.FileMetaData:
        with self._file() as file:
            metadata = pq.ParquetFile(file, pre_buffer=False).metadata
        if missing := [column for column in COLUMNS if column not in metadata.schema.to_arrow_schema().names]:
            raise InputError(f"{self.name} has no column {missing[0]!r}. It needs {', '.join(COLUMNS)}.")
        return metadata

    def _read(self, group: int, columns: list[str]) -> pa.Table:
        metadata = self._metadata
        with self._file() as file:  # on this thread, since Arrow's own can hang at exit while they hold a Python file
            parquet = pq.ParquetFile(file, metadata=metadata, pre_buffer=False)
            return parquet.read_row_group(group, columns, use_threads=False)

    @contextmanager
    def _file(self) -> Iterator[BinaryIO]:
        try:
            with self._opener() as file:
                yield file
        except (OSError, pa.ArrowException) as error:
            raise SarcdemoError(f"Cannot read {self.name} ({one_line(error)[:120]}). Fetch the file again.") from error


def picture_bytes(cell: Any) -> bytes | None:
    """Of a Parquet cell: the bytes themselves, or the Hub's {bytes, path}."""
    data = cell.get("bytes") if isinstance(cell, dict) else cell
    return data if isinstance(data, bytes) else None


@lru_cache(maxsize=2)
def _recent_pictures(shard: Shard, group: int) -> pa.Table:
    return shard.pictures(group)


class RemoteFile(io.RawIOBase):
    """A file on the Hub. Each read fetches those bytes and no others."""

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size, self._position = url, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        from huggingface_hub.utils import build_hf_headers, http_backoff

        start, end = self._position, self._size if size < 0 else min(self._position + size, self._size)
        if start >= end:
            return b""
        headers = build_hf_headers() | {"Range": f"bytes={start}-{end - 1}"}
        with from_the_hub(self._url.rpartition("/")[2]):
            response = http_backoff("GET", self._url, headers=headers, timeout=TIMEOUT_SECONDS, max_retries=3)
            response.raise_for_status()
            if len(response.content) != end - start:
                raise OSError("the server did not send the part of the file that was asked for")
        self._position = end
        return response.content


@contextmanager
def from_the_hub(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the Hub's client raises many kinds for a network that fails
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise UnavailableError(
            f"Cannot download {what} ({f'the Hub answered {status}' if status else one_line(error)[:120]}). "
            "Try again, which goes on from here; or give a folder of the dataset's Parquet files as the dataset."
        ) from error
