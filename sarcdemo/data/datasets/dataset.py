"""A dataset, and the rules that keep its test rows out of its other splits."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from sarcdemo.core import LABELS, Example, digest, text_key
from sarcdemo.data.cleaning import CLEANERS
from sarcdemo.data.datasets.sampling import hash_rank

GIVEAWAY_TAG = re.compile(r"#(?:sarcas\w*|iron(?:y|ic)\w*|not)\b", re.IGNORECASE)
VALIDATION_SHARE = 0.1
MAX_VALIDATION_ROWS = 2_000

Keyed = dict[str, Example]  # examples by their `row_key`
Files = Mapping[str, Path]  # downloaded for a dataset, by their role in sources.toml


@dataclass(frozen=True)
class Dataset:
    name: str
    train: Sequence[Example]
    validation: Sequence[Example]
    test: Sequence[Example]
    sha256: str  # of the rows and their splits
    notes: tuple[str, ...] = ()  # what was left out of a user's file, to be shown to them


def dataset_of(
    name: str,
    train: Iterable[Example],
    validation: Iterable[Example],
    test: Iterable[Example],
    notes: Iterable[str] = (),
) -> Dataset:
    splits = tuple(train), tuple(validation), tuple(test)
    sha256 = digest([[_identity(example) for example in split] for split in splits])
    return Dataset(name, *splits, sha256, tuple(notes))


def _identity(example: Example) -> list[str | None]:
    picture = example.post.image
    return [
        example.post.text,
        picture.sha256 if picture else None,
        example.label,
        example.reasoning,
        *example.post.context,
    ]


def strip_tags(text: str) -> str:
    """Without the hashtags that give the label away, and without the gaps that they would leave."""
    return " ".join(GIVEAWAY_TAG.sub(" ", text).split())


def row_key(text: str) -> str:
    """What two texts share when they differ only in case, punctuation, spacing and the giveaway hashtags."""
    return text_key(GIVEAWAY_TAG.sub(" ", text))


def cleaned_key(text: str) -> str:
    """What two sources' copies of a post share, when they also spell its links and user names differently."""
    return text_key(CLEANERS["social"](text).replace("@user", "").replace("http", ""))


def _key(example: Example) -> str:
    picture = example.post.image
    return row_key(example.post.text) + (picture.sha256 if picture else "")


def distinct(examples: Iterable[Example], without: Set[str] = frozenset()) -> Keyed:
    """The first of each text, leaving out the empty ones and those whose key is in `without`."""
    kept: Keyed = {}
    for example in examples:
        key = _key(example)
        if key and key not in without:
            kept.setdefault(key, example)
    return kept


def without_keys(dataset: Dataset, keys: Set[str]) -> Dataset:
    """Drop the training and validation rows whose `cleaned_key` is in `keys`."""
    train, validation = (
        [row for row in split if cleaned_key(row.post.text) not in keys]
        for split in (dataset.train, dataset.validation)
    )
    return dataset_of(dataset.name, train, validation, dataset.test, dataset.notes)


def cut(rows: Keyed, size: int) -> tuple[Keyed, Keyed]:
    """The rest, and a stratified part of `size` rows chosen by hash. Both keep the original order."""
    chosen: set[str] = set()
    counted = 0
    for label in LABELS:
        keys = sorted((key for key, example in rows.items() if example.label == label), key=hash_rank)
        counted += len(keys)
        chosen.update(keys[: round(size * counted / max(len(rows), 1)) - len(chosen)])
    rest = {key: example for key, example in rows.items() if key not in chosen}
    return rest, {key: example for key, example in rows.items() if key in chosen}


def leak_free(
    name: str,
    train: Iterable[Example],
    validation: Iterable[Example] | None,
    test: Sequence[Example],
    notes: Iterable[str] = (),
) -> Dataset:
    """Keep `test` whole, and every other text once. With no validation split, cut one from train."""
    tested = set(map(_key, test))
    if validation is None:
        pool = distinct(train, without=tested)
        learn, check = cut(pool, min(round(len(pool) * VALIDATION_SHARE), MAX_VALIDATION_ROWS))
    else:
        check = distinct(validation, without=tested)
        learn = distinct(train, without=tested | check.keys())
    return dataset_of(name, learn.values(), check.values(), test, notes)
