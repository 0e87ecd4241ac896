"""A dataset: its three splits and their hash."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sarcdemo.core import Example, digest

GIVEAWAY_TAG = re.compile(r"#(?:sarcas\w*|iron(?:y|ic)\w*|not)\b", re.IGNORECASE)

Files = Mapping[str, Path]  # downloaded for a dataset, by their role in sources.toml


@dataclass(frozen=True)
class Dataset:
    name: str
    train: Sequence[Example]
    validation: Sequence[Example]
    test: Sequence[Example]
    sha256: str  # of the rows and their splits
    notes: tuple[str, ...] = ()  # what was left out of a user's file, to be shown to them
    test_ids: Mapping[str, Sequence[str]] = field(default_factory=dict)  # in a user's file, by their column's name


def dataset_of(name: str, train: Iterable[Example], validation: Iterable[Example], test: Iterable[Example]) -> Dataset:
    splits = tuple(train), tuple(validation), tuple(test)
    sha256 = digest([[_identity(example) for example in split] for split in splits])
    return Dataset(name, *splits, sha256)


def _identity(example: Example) -> list[object]:
    post = example.post
    return [post.text, post.image.sha256 if post.image else None, example.label, example.reasoning, *post.details]


def strip_tags(text: str) -> str:
    """Remove the hashtags that give the label away, and the gaps that they would leave."""
    return " ".join(GIVEAWAY_TAG.sub(" ", text).split())
