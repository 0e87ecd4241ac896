"""The model-labelled sets that ship inside the package and need no download."""

import csv
from collections.abc import Callable, Iterable
from pathlib import Path

from sarcdemo.core import NON_SARCASTIC, SARCASTIC, Example, Post, label_of
from sarcdemo.data.datasets.dataset import Dataset, Files, dataset_of
from sarcdemo.data.datasets.duplicates import VALIDATION_SHARE, leak_free, row_key, row_keys
from sarcdemo.data.datasets.sampling import hash_rank

FOLDER = Path(__file__).with_name("builtin")
REPLY_KINDS = ("dialogue", "everyday", "forum", "hobbies")
SETTINGS = ("home", "work", "threads")
VALIDATION_TOPICS = 3  # of each file
TURN_SEPARATOR = " | "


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
    return _split_by_group(name, _records("pairs"), files)


def replies(name: str, files: Files) -> Dataset:
    rows = [row | {"group": f"{kind}/{row['group']}"} for kind in REPLY_KINDS for row in _records(f"replies/{kind}")]
    return _split_by_group(name, rows, files)


def _split_by_group(name: str, records: list[dict[str, str]], files: Files) -> Dataset:
    """Hold out whole groups for validation, so that a post and its near twin share a split."""
    tested = row_keys(starter("starter", files).test)
    rows = [row for row in records if row_key(row["text"]) not in tested]
    groups = sorted({row["group"] for row in rows}, key=hash_rank)
    held_out = set(groups[: round(len(groups) * VALIDATION_SHARE)])
    validation = [_example(row) for row in rows if row["group"] in held_out]
    checked = row_keys(validation)
    train = [_example(row) for row in rows if row["group"] not in held_out and row_key(row["text"]) not in checked]
    return dataset_of(name, train, validation, ())


def context_pairs(name: str, files: Files) -> Dataset:
    return _split_by_topic(name, [f"conversations/{setting}-pairs" for setting in SETTINGS], _crossed)


def more_context_pairs(name: str, files: Files) -> Dataset:
    return _split_by_topic(name, ["conversations/more-pairs"], _crossed)


def _crossed(row: dict[str, str]) -> Iterable[Example]:
    """Read a record as four rows: two replies under two contexts, so that neither alone tells the label."""
    return (
        Example(Post(row[f"reply_{reply}"], context=(row[f"context_{context}"],)), label_of(reply != context))
        for reply in "ab"
        for context in "ab"
    )


def plain_exchanges(name: str, files: Files) -> Dataset:
    return _split_by_topic(
        name,
        [f"conversations/{setting}-plain" for setting in SETTINGS],
        lambda row: [Example(Post(row["reply"], context=(row["context"],)), NON_SARCASTIC)],
    )


def long_posts(name: str, files: Files) -> Dataset:
    """Read each record as two posts, which differ only in whether one passage is sarcastic."""

    def twins(row: dict[str, str]) -> Iterable[Example]:
        for label in (NON_SARCASTIC, SARCASTIC):
            yield Example(Post(f"{row['before']} {row[label]} {row['after']}".strip()), label)

    return _split_by_topic(name, ["long-posts"], twins)


def reviews(name: str, files: Files) -> Dataset:
    return _split_by_topic(name, ["product-reviews"], lambda row: [_example(row)])


def spoken_replies(name: str, files: Files) -> Dataset:
    def exchange(row: dict[str, str]) -> Iterable[Example]:
        turns = tuple(row["context"].split(TURN_SEPARATOR))
        yield Example(Post(row["reply"], context=turns), label_of(row["label"] == SARCASTIC))

    return _split_by_topic(name, ["spoken-replies"], exchange)


def _split_by_topic(
    name: str, tables: list[str], examples_of: Callable[[dict[str, str]], Iterable[Example]]
) -> Dataset:
    """Hold out whole topics for validation, chosen by their hash."""
    train: list[Example] = []
    validation: list[Example] = []
    for records in map(_records, tables):
        held_out = sorted({row["topic"] for row in records}, key=hash_rank)[:VALIDATION_TOPICS]
        for row in records:
            (validation if row["topic"] in held_out else train).extend(examples_of(row))
    return dataset_of(name, train, validation, ())
