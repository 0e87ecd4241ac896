"""The model-labelled sets that ship inside the package and need no download."""

import csv
from pathlib import Path

from sarcdemo.core import SARCASTIC, Example, Post, label_of
from sarcdemo.data.dataset import VALIDATION_SHARE, Dataset, Files, dataset_of, leak_free, row_key
from sarcdemo.data.sampling import hash_rank

FOLDER = Path(__file__).with_name("builtin")
REPLY_KINDS = ("dialogue", "everyday", "forum", "hobbies")


def _records(name: str) -> list[dict[str, str]]:
    with (FOLDER / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _example(row: dict[str, str]) -> Example:
    reasoning = f"Said: {row['said']}. Implied: {row['implied']}." if row.get("said") else None
    return Example(Post(row["text"]), label_of(row["label"] == SARCASTIC), reasoning)


def starter(name: str, files: Files) -> Dataset:
    rows = _records("starter")
    train, test = ([_example(row) for row in rows if row["split"] == split] for split in ("train", "test"))
    return leak_free(name, train, None, test)


def pairs(name: str, files: Files) -> Dataset:
    return _cut_by_group(name, _records("pairs"), files)


def replies(name: str, files: Files) -> Dataset:
    rows = [row | {"group": f"{kind}/{row['group']}"} for kind in REPLY_KINDS for row in _records(f"replies/{kind}")]
    return _cut_by_group(name, rows, files)


def _cut_by_group(name: str, records: list[dict[str, str]], files: Files) -> Dataset:
    """So that a post and its near twin are never on different sides."""
    tested = {row_key(example.post.text) for example in starter("starter", files).test}
    rows = [row for row in records if row_key(row["text"]) not in tested]
    groups = sorted({row["group"] for row in rows}, key=hash_rank)
    held_out = set(groups[: round(len(groups) * VALIDATION_SHARE)])
    validation = [_example(row) for row in rows if row["group"] in held_out]
    checked = {row_key(example.post.text) for example in validation}
    train = [_example(row) for row in rows if row["group"] not in held_out and row_key(row["text"]) not in checked]
    return dataset_of(name, train, validation, ())
