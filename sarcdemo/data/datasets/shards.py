"""Parquet files with `image`, `text` and `label` columns, read one row group at a time, on disk or on the Hub."""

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
from sarcdemo.core import Picture, Post
from sarcdemo.data.datasets.picture_rows import PictureRow
from sarcdemo.data.pictures.bundles import picture_bytes
from sarcdemo.data.pictures.loading import load_picture
from sarcdemo.data.tables import cell_text, parse_label
from sarcdemo.errors import InputError, SarcdemoError, one_line
from sarcdemo.files import replacing

COLUMNS = ("image", "text", "label")
REQUESTS_AT_ONCE = 8


class Shard:
    """One Parquet file of a dataset. With a `cache` folder, each part of it is fetched only once."""

    def __init__(self, name: str, opener: Callable[[], Any], cache: Path | None = None) -> None:
        self.name, self._opener, self._cache = name, opener, cache

    def rows(self) -> Iterator[PictureRow]:
        """Read the texts and labels, but no picture."""
        for group, cells in enumerate(self._index()):
            for position, (text, cell) in enumerate(cells):
                try:
                    label = parse_label(cell)
                except InputError as error:
                    raise InputError(f"{self.name}: {error}") from None
                if label:
                    yield PictureRow(Post(text), label, partial(self._picture, group, position), (self.name, group))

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


@lru_cache(maxsize=2)
def _recent_pictures(shard: Shard, group: int) -> pa.Table:
    return shard.pictures(group)
