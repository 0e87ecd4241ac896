"""Datasets with pictures: MMSD2.0 and MSD from the Hub, a folder of such Parquet files, or a user's own."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from sarcdemo.core import digest
from sarcdemo.data.datasets import picture_tables
from sarcdemo.data.datasets.benchmarks import MSD_GIVEAWAY_WORDS
from sarcdemo.data.datasets.dataset import Dataset, row_key
from sarcdemo.data.datasets.picture_rows import PictureRow, PictureRows
from sarcdemo.data.pictures.shards import RemoteFile, Shard, from_the_hub
from sarcdemo.errors import UnavailableError
from sarcdemo.files import replacing, sha256_of
from sarcdemo.settings import home

REPOSITORY = "coderchen01/MMSD2.0"
REVISION = "5b39e5b844accf2331d1738a3d91d4cb59005a50"
CONFIGURATIONS = {"mmsd2": "mmsd-v2", "msd": "mmsd-v1"}
SHARD_NAME = re.compile(r"(train|val|dev|test)[a-z]*([-_.].*)?\.parquet")
SPLIT_OF = {"train": "train", "val": "validation", "dev": "validation", "test": "test"}


def load(name: str) -> Dataset:
    """Fetches the texts and labels now, and each row group of pictures when one of them is first asked for."""
    sizes = _kept_listing(name) or _listing(name)
    splits = _splits(_hub_shards(name, sizes))
    if name == "msd":
        splits["train"] = [row for row in splits["train"] if MSD_GIVEAWAY_WORDS.isdisjoint(row.text.split())]
    return _leak_free(name, splits, digest([REVISION, sizes]))


def is_cached(name: str) -> bool:
    sizes = _kept_listing(name)
    return bool(sizes) and all(shard.is_whole() for shard in _hub_shards(name, sizes))


def from_bundle(path: Path, for_training: bool = False) -> Dataset:
    """A folder of Parquet files named as on the Hub; or a folder or zip that holds a table and its pictures."""
    files = [file for file in sorted(path.glob("*.parquet")) if SHARD_NAME.fullmatch(file.name)]
    if not files:
        return picture_tables.from_bundle(path, for_training)
    splits = _splits(Shard(file.name, partial(file.open, "rb")) for file in files)
    return _leak_free(path.resolve().name, splits, digest({file.name: sha256_of(file) for file in files}))


def _cache(name: str) -> Path:
    return home("datasets") / REPOSITORY / REVISION / CONFIGURATIONS[name]


def _kept_listing(name: str) -> dict[str, int]:
    with suppress(OSError, ValueError):
        return json.loads((_cache(name) / "files.json").read_text(encoding="utf-8"))
    return {}


def _listing(name: str) -> dict[str, int]:
    """Each file's size, by its path."""
    from huggingface_hub import HfApi

    with from_the_hub(f"{name} from {REPOSITORY}"):
        found = list(HfApi().list_repo_tree(REPOSITORY, CONFIGURATIONS[name], revision=REVISION, repo_type="dataset"))
    sizes = {file.path: file.size for file in found if SHARD_NAME.fullmatch(Path(file.path).name)}
    if not sizes:
        raise UnavailableError(f"{REPOSITORY} lists no Parquet files for {name}. Give a folder of them as the dataset.")
    with replacing(_cache(name) / "files.json") as draft:
        draft.write_text(json.dumps(sizes), encoding="utf-8")
    return sizes


def _hub_shards(name: str, sizes: Mapping[str, int]) -> Iterable[Shard]:
    from huggingface_hub import hf_hub_url

    for path, size in sorted(sizes.items()):
        url = hf_hub_url(REPOSITORY, path, repo_type="dataset", revision=REVISION)
        yield Shard(Path(path).name, partial(RemoteFile, url, size), _cache(name) / Path(path).stem)


def _splits(shards: Iterable[Shard]) -> dict[str, list[PictureRow]]:
    splits: dict[str, list[PictureRow]] = {split: [] for split in SPLIT_OF.values()}
    for shard in shards:
        splits[next(split for start, split in SPLIT_OF.items() if shard.name.startswith(start))] += shard.rows()
    return splits


def _leak_free(name: str, splits: Mapping[str, list[PictureRow]], sha256: str) -> Dataset:
    """By text alone, since comparing the pictures would mean fetching them all."""
    kept, held = {}, set[str]()
    for split in ("test", "validation", "train"):
        kept[split] = PictureRows(row for row in splits[split] if row_key(row.text) not in held)
        held |= {row_key(row.text) for row in splits[split]} - {""}
    return Dataset(name, kept["train"], kept["validation"], kept["test"], sha256)
