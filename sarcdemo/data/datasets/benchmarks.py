"""Reads the published benchmarks. docs/data.md describes each one's files and their faults."""

import ast
import csv
import json
from collections.abc import Callable, Iterable
from pathlib import Path

from sarcdemo.core import LABELS, NON_SARCASTIC, Example, Post, label_of
from sarcdemo.data.datasets.dataset import Dataset, Files, dataset_of, strip_tags
from sarcdemo.data.datasets.duplicates import distinct, leak_free, row_keys, split_off
from sarcdemo.data.datasets.sampling import hash_rank

RILOFF_VALIDATION_ROWS, RILOFF_TEST_ROWS = 100, 113
MSD_GIVEAWAY_WORDS = frozenset(
    ["exgag", "sarcasm", "sarcastic", "reposting", "<url>", "joke", "jokes", "humour", "humor", "irony", "ironic"]
)


def _example(text: str, sarcastic: bool) -> Example:
    return Example(Post(text.strip()), label_of(sarcastic))


def read_lines(path: Path) -> list[str]:
    # Not `splitlines`, which also breaks at characters that tweets contain.
    return [line for line in path.read_text(encoding="utf-8-sig").split("\n") if line]


def _tab_rows(path: Path, columns: int) -> list[list[str]]:
    """Split each line at its tabs. Quotes mean nothing in these files, so a CSV reader would merge rows."""
    return [line.split("\t", columns - 1) for line in read_lines(path)]


def read_records(path: Path, encoding: str = "utf-8-sig", delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def _published_splits(name: str, files: Files, read: Callable[[Path], Iterable[Example]]) -> Dataset:
    splits = {role: list(read(path)) for role, path in files.items()}
    return leak_free(name, splits["train"], splits.get("validation"), splits["test"])


def semeval(name: str, files: Files, tagged: bool = False) -> Dataset:
    train = [_example(text, label == "1") for _, label, text in _tab_rows(files["train"], 3)[1:]]
    untagged = dict(_tab_rows(files["test"], 2)[1:])
    gold = _tab_rows(files["gold"], 3)[1:]
    test = [_example(text if tagged else untagged[index], label == "1") for index, label, text in gold]
    return leak_free(name, train, None, test)


def ghosh(name: str, files: Files, tagged: bool = False) -> Dataset:
    def read(path: Path) -> Iterable[Example]:
        return (_example(text if tagged else strip_tags(text), label == "1") for _, label, text in _tab_rows(path, 3))

    return _published_splits(name, files, read)


def isarcasm(name: str, files: Files) -> Dataset:
    def read(path: Path) -> Iterable[Example]:
        return (_example(row.get("tweet", row.get("text", "")), row["sarcastic"] == "1") for row in read_records(path))

    return _published_splits(name, files, read)


def isarcasm_rephrases(name: str, files: Files) -> Dataset:
    """Read each author's sincere version of their sarcastic post, in the split that the post is in."""
    posts = isarcasm(name, files)
    rephrases = {row["tweet"].strip(): row["rephrase"] for row in read_records(files["train"])}
    taken = set(row_keys([*posts.train, *posts.validation, *posts.test]))
    splits = []
    for split in (posts.validation, posts.train):
        sincere = (Example(Post(rephrases[example.post.text].strip()), NON_SARCASTIC) for example in split)
        splits.append(distinct(sincere, without=taken))
        taken |= splits[-1].keys()
    validation, train = splits
    return dataset_of(name, train.values(), validation.values(), ())


def iac(name: str, files: Files) -> Dataset:
    def read(path: Path) -> Iterable[Example]:
        return (_example(row["text"], row["label"] == "sarc") for row in read_records(path))

    return _published_splits(name, files, read)


def riloff(name: str, files: Files) -> Dataset:
    tweets = distinct(
        _example(strip_tags(text), label == "1")
        for role in ("train", "test")
        for text, label in zip(read_lines(files[role]), read_lines(files[f"{role}-labels"]), strict=True)
    )
    rest, test = split_off(tweets, RILOFF_TEST_ROWS)
    train, validation = split_off(rest, RILOFF_VALIDATION_ROWS)
    return dataset_of(name, train.values(), validation.values(), test.values())


def headlines(name: str, files: Files) -> Dataset:
    """Undersample the headlines to 1:1 and split them 80:10:10, as the LoRA paper does."""
    rows = distinct(
        _example(row["headline"], row["is_sarcastic"] == 1) for row in map(json.loads, read_lines(files["all"]))
    )
    by_label = [[key for key, example in rows.items() if example.label == label] for label in LABELS]
    each = min(map(len, by_label))
    kept = {key for keys in by_label for key in sorted(keys, key=hash_rank)[:each]}
    tenth = 2 * round(each / 10)
    rest, test = split_off({key: example for key, example in rows.items() if key in kept}, tenth)
    train, validation = split_off(rest, tenth)
    return dataset_of(name, train.values(), validation.values(), test.values())


def cmma(name: str, files: Files) -> Dataset:
    def read(path: Path) -> Iterable[Example]:
        rows = read_records(path, "gb18030")
        return (_example(row["Utterance"], row["Sarcasm"] == "sarcastic") for row in rows if row["Sarcasm"])

    return _published_splits(name, files, read)


def mmsd2_text(name: str, files: Files) -> Dataset:
    def read(path: Path) -> Iterable[Example]:
        return (_example(row["text"], row["label"] == 1) for row in json.loads(path.read_bytes()))

    return _published_splits(name, files, read)


def msd_text(name: str, files: Files) -> Dataset:
    def read(path: Path) -> Iterable[Example]:
        for _, text, *labels in map(ast.literal_eval, read_lines(path)):
            if path != files["train"] or MSD_GIVEAWAY_WORDS.isdisjoint(text.split()):
                yield _example(text, labels[-1] == 1)

    return _published_splits(name, files, read)
