"""Datasets with pictures: MMSD2.0 and MSD from the Hub, or a folder of such Parquet files."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sarcdemo.core import digest
from sarcdemo.data.datasets.benchmarks import MSD_GIVEAWAY_WORDS
from sarcdemo.data.datasets.dataset import Dataset
from sarcdemo.data.datasets.duplicates import leak_free_by_caption
from sarcdemo.data.datasets.picture_rows import PictureRow
from sarcdemo.data.datasets.shards import Shard
from sarcdemo.errors import UnavailableError, one_line
from sarcdemo.files import replacing, sha256_of
from sarcdemo.settings import home

REPOSITORY = "coderchen01/MMSD2.0"
REVISION = "5b39e5b844accf2331d1738a3d91d4cb59005a50"
CONFIGURATIONS = {"mmsd2": "mmsd-v2", "msd": "mmsd-v1"}
SHARD_NAME = re.compile(r"(train|val|dev|test)[a-z]*([-_.].*)?\.parquet")
SPLIT_OF = {"train": "train", "val": "validation", "dev": "validation", "test": "test"}


def load(name: str) -> Dataset:
    """Fetch the texts and labels now, and each row group of pictures when one of them is first asked for."""
    sizes = _kept_listing(name) or _listing(name)
    splits = _splits(_hub_shards(name, sizes))
    if name == "msd":
        splits["train"] = [row for row in splits["train"] if MSD_GIVEAWAY_WORDS.isdisjoint(row.text.split())]
    return leak_free_by_caption(name, splits, digest([REVISION, sizes]))


def is_cached(name: str) -> bool:
    sizes = _kept_listing(name)
    return bool(sizes) and all(shard.is_whole() for shard in _hub_shards(name, sizes))


def from_folder(path: Path) -> Dataset | None:
    """Read a folder of Parquet files that are named as on the Hub. Return None if it has none."""
    files = [file for file in sorted(path.glob("*.parquet")) if SHARD_NAME.fullmatch(file.name)]
    if not files:
        return None
    splits = _splits(Shard(file.name, partial(file.open, "rb")) for file in files)
    return leak_free_by_caption(path.resolve().name, splits, digest({file.name: sha256_of(file) for file in files}))


def _cache(name: str) -> Path:
    return home("datasets") / REPOSITORY / REVISION / CONFIGURATIONS[name]


def _kept_listing(name: str) -> dict[str, int]:
    with suppress(OSError, ValueError):
        return json.loads((_cache(name) / "files.json").read_text(encoding="utf-8"))
    return {}


def _listing(name: str) -> dict[str, int]:
    """Ask the Hub for each file's size, by its path."""
    from huggingface_hub import HfApi

    with _from_the_hub(f"{name} from {REPOSITORY}"):
        found = list(HfApi().list_repo_tree(REPOSITORY, CONFIGURATIONS[name], revision=REVISION, repo_type="dataset"))
    sizes = {file.path: file.size for file in found if SHARD_NAME.fullmatch(Path(file.path).name)}
    if not sizes:
        raise UnavailableError(f"{REPOSITORY} lists no Parquet files for {name}. Give a folder of them as the dataset.")
    with replacing(_cache(name) / "files.json") as draft:
        draft.write_text(json.dumps(sizes), encoding="utf-8")
    return sizes


def _hub_shards(name: str, sizes: Mapping[str, int]) -> Iterable[Shard]:
    from huggingface_hub import HfFileSystem

    hub = HfFileSystem(skip_instance_cache=True)  # a shared one would remember a refusal

    @contextmanager
    def opened(path: str) -> Iterator[Any]:
        address = f"datasets/{REPOSITORY}@{REVISION}/{path}"
        # With no cache there is no reading ahead, so only the row groups that are asked for are downloaded.
        with _from_the_hub(Path(path).name), hub.open(address, size=sizes[path], cache_type="none") as file:
            yield file

    return [Shard(Path(path).name, partial(opened, path), _cache(name) / Path(path).stem) for path in sorted(sizes)]


def _splits(shards: Iterable[Shard]) -> dict[str, list[PictureRow]]:
    splits: dict[str, list[PictureRow]] = {split: [] for split in SPLIT_OF.values()}
    for shard in shards:
        splits[next(split for start, split in SPLIT_OF.items() if shard.name.startswith(start))] += shard.rows()
    return splits


@contextmanager
def _from_the_hub(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the Hub's client raises many kinds for a network that fails
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise UnavailableError(
            f"Cannot download {what} ({f'the Hub answered {status}' if status else one_line(error)[:120]}). "
            "Try again, which goes on from here; or give a folder of the dataset's Parquet files as the dataset."
        ) from error
