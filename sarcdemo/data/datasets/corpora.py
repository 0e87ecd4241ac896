"""Reads the corpora of conversations, twins and sincere posts. docs/data.md says what they are."""

import json
import zipfile
from collections.abc import Iterable, Iterator

from sarcdemo.core import Example, Post, label_of
from sarcdemo.data.datasets.benchmarks import read_lines, read_records
from sarcdemo.data.datasets.dataset import Dataset, Files, dataset_of
from sarcdemo.data.datasets.duplicates import Grouped, cleaned_key, leak_free_by_group

# GoEmotions' admiration, caring, disappointment, excitement, fear, gratitude, grief, joy, love, pride, relief,
# remorse and sadness, which people seldom voice sarcastically.
SINCERE_EMOTIONS = frozenset(["0", "5", "9", "13", "14", "15", "16", "17", "18", "21", "23", "24", "25"])


def _example(text: str, sarcastic: bool, context: Iterable[str] = ()) -> Example:
    return Example(Post(text, context=tuple(context)), label_of(sarcastic))


def _ungrouped(rows: Iterable[Example]) -> Iterator[Grouped]:
    return ((row.post.text, row) for row in rows)


def figlang(name: str, files: Files) -> Dataset:
    train, test = (
        [
            _example(row["response"], row["label"] == "SARCASM", row["context"])
            for row in map(json.loads, read_lines(files[role]))
        ]
        for role in ("train", "test")
    )
    return leak_free_by_group(name, _ungrouped(train), test)


def mustard(name: str, files: Files) -> Dataset:
    lines = json.loads(files["test"].read_bytes()).values()
    return dataset_of(name, (), (), (_example(row["utterance"], row["sarcasm"], row["context"]) for row in lines))


def sarc(name: str, files: Files) -> Dataset:
    rows = read_records(files["train"], delimiter="\t")
    return leak_free_by_group(
        name, ((row["post_id"], _example(row["reply"], row["sarcasm"] == "1", [row["post"]])) for row in rows)
    )


def iac_rhetoric(name: str, files: Files) -> Dataset:
    rows = (row for role in ("questions", "hyperbole") for row in read_records(files[role]))
    return leak_free_by_group(name, _ungrouped(_example(row["text"], row["class"] == "sarc") for row in rows))


def flute(name: str, files: Files) -> Dataset:
    """Read each premise as sincere, and its hypothesis as sarcastic where the two contradict each other."""
    rows = [
        (pair["premise"], row)
        for pair in map(json.loads, read_lines(files["train"]))
        for row in (_example(pair["hypothesis"], pair["label"] == "Contradiction"), _example(pair["premise"], False))
    ]
    return leak_free_by_group(name, rows)


def sign(name: str, files: Files) -> Dataset:
    """Read each tweet with the first of its five rewordings that differs from it."""
    reworded: dict[str, str] = {}
    for line in read_lines(files["train"]):
        tweet, _, sincere = map(str.strip, line.partition(","))
        if sincere and cleaned_key(sincere) != cleaned_key(tweet):
            reworded.setdefault(tweet, sincere)
    rows = [
        (tweet, row) for tweet, sincere in reworded.items() for row in (_example(tweet, True), _example(sincere, False))
    ]
    return leak_free_by_group(name, rows)


def reviews(name: str, files: Files) -> Dataset:
    rows = json.loads(zipfile.Path(files["train"], "CEBaB-v1.1/train_exclusive.json").read_bytes())
    return leak_free_by_group(name, ((row["original_id"], _example(row["description"], False)) for row in rows))


def feelings(name: str, files: Files) -> Dataset:
    """Read the comments whose every emotion is a sincere one, but for those with a mask such as [NAME]."""
    rows = (line.split("\t") for line in read_lines(files["train"]))
    texts = (text for text, emotions, _ in rows if "[" not in text and SINCERE_EMOTIONS.issuperset(emotions.split(",")))
    return leak_free_by_group(name, _ungrouped(_example(text, False) for text in texts))


def questions(name: str, files: Files) -> Dataset:
    return leak_free_by_group(name, _ungrouped(_example(row["text"], False) for row in read_records(files["train"])))
