"""Every rule for what counts as a duplicate, and for keeping test rows out of the other splits.

A row repeats another when their `row_key` and their picture are the same. Different sources also spell links and user
names differently, so `cleaned_key` and `training_keys` compare across them. The hashes of datasets and of checkpoints'
training data depend on all three, so none may change without a new dataset version.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from hashlib import sha256

from sarcdemo.core import LABELS, Example, Post, digest, text_key
from sarcdemo.data.cleaning import CLEANERS
from sarcdemo.data.datasets.dataset import GIVEAWAY_TAG, Dataset, dataset_of
from sarcdemo.data.datasets.picture_rows import PictureRow, PictureRows, rows_of
from sarcdemo.data.datasets.sampling import hash_rank

VALIDATION_SHARE = 0.1
MAX_VALIDATION_ROWS = 2_000

Keyed = dict[str, Example]  # examples by their `row_key` and picture
Grouped = tuple[str, Example]  # the rows of one group, such as a thread or a pair of twins, share a split


def row_key(text: str) -> str:
    """Reduce a text to what is left without case, punctuation, spacing and the giveaway hashtags."""
    return text_key(GIVEAWAY_TAG.sub(" ", text))


def cleaned_key(text: str) -> str:
    """Reduce a text as `row_key` does, and drop its links and user names too."""
    return text_key(CLEANERS["social"](text).replace("@user", "").replace("http", ""))


def training_keys(post: Post) -> set[str]:
    """Return the keys by which a training mix knows a held-out post: of its text as written, and as cleaned."""
    return {text_key(post.text), text_key(CLEANERS["social"](post.text))} - {""}


def row_keys(split: Sequence[Example]) -> frozenset[str]:
    """Collect the `row_key` of each row, without fetching a picture."""
    return frozenset(row_key(row.text) for row in rows_of(split))


def _key(example: Example) -> str:
    picture = example.post.image
    return row_key(example.post.text) + (picture.sha256 if picture else "")


def distinct(examples: Iterable[Example], without: Set[str] = frozenset()) -> Keyed:
    """Keep the first copy of each post, leaving out the empty ones and those whose key is in `without`."""
    kept: Keyed = {}
    for example in examples:
        key = _key(example)
        if key and key not in without:
            kept.setdefault(key, example)
    return kept


def split_off(rows: Keyed, size: int) -> tuple[Keyed, Keyed]:
    """Split rows into the rest and a stratified part of `size`, chosen by hash. Both keep the original order."""
    chosen: set[str] = set()
    counted = 0
    for label in LABELS:
        keys = sorted((key for key, example in rows.items() if example.label == label), key=hash_rank)
        counted += len(keys)
        chosen.update(keys[: round(size * counted / max(len(rows), 1)) - len(chosen)])
    rest = {key: example for key, example in rows.items() if key not in chosen}
    return rest, {key: example for key, example in rows.items() if key in chosen}


def leak_free(
    name: str, train: Iterable[Example], validation: Iterable[Example] | None, test: Sequence[Example]
) -> Dataset:
    """Keep `test` whole, and every other post once. With no validation rows, split some off from `train`."""
    tested = set(map(_key, test))
    if validation is None:
        pool = distinct(train, without=tested)
        learn, check = split_off(pool, min(round(len(pool) * VALIDATION_SHARE), MAX_VALIDATION_ROWS))
    else:
        check = distinct(validation, without=tested)
        learn = distinct(train, without=tested | check.keys())
    return dataset_of(name, learn.values(), check.values(), test)


def leak_free_replies(
    name: str, train: Sequence[Example], validation: Sequence[Example] | None, test: Sequence[Example]
) -> Dataset:
    """Apply `leak_free` to a user's rows, but keep the same words once for each context, all in one split."""

    def in_each_context(kept: Iterable[Example], offered: Sequence[Example]) -> Iterable[Example]:
        keys, posts = set(map(_key, kept)), dict[tuple[str, ...], Example]()
        for example in offered:
            if (key := _key(example)) in keys:
                posts.setdefault((key, *map(text_key, example.post.context)), example)
        return posts.values()

    once = leak_free(name, train, validation, test)
    if not any(example.post.context for example in (*train, *(validation or ()))):
        return once
    return dataset_of(
        name, in_each_context(once.train, train), in_each_context(once.validation, validation or train), test
    )


def leak_free_pictures(name: str, splits: Sequence[Sequence[tuple[PictureRow, str | None]]]) -> Dataset:
    """Apply `leak_free` to the train, validation and test rows, each given with its picture's hash.

    The pictures stay in their files, so each row is compared through a stand-in that hashes its caption and picture.
    """
    rows: dict[Example, PictureRow] = {}

    def stand_in(row: PictureRow, picture_sha256: str | None) -> Example:
        example = Example(replace(row.post, text=digest([row_key(row.text), picture_sha256])), row.label, row.text)
        rows[example] = row
        return example

    train, validation, test = ([stand_in(*each) for each in split] for split in splits)
    kept = leak_free_replies(name, train, validation or None, test)
    learn, check, tested = (
        PictureRows(map(rows.__getitem__, part)) for part in (kept.train, kept.validation, kept.test)
    )
    return Dataset(name, learn, check, tested, kept.sha256)


def leak_free_by_caption(name: str, splits: Mapping[str, list[PictureRow]], files_sha256: str) -> Dataset:
    """Drop rows whose caption is in a held-out split. Comparing their pictures would mean fetching them all."""
    kept, held = {}, set[str]()
    for split in ("test", "validation", "train"):
        kept[split] = PictureRows(row for row in splits[split] if row_key(row.text) not in held)
        held |= {row_key(row.text) for row in splits[split]} - {""}
    return Dataset(name, kept["train"], kept["validation"], kept["test"], files_sha256)


def leak_free_by_group(name: str, rows: Iterable[Grouped], test: Sequence[Example] = ()) -> Dataset:
    """Keep the first copy of each text that is no test row, and hold out a tenth of the groups by their hash."""
    taken = {"", *(cleaned_key(row.post.text) for row in test)}
    train: list[Example] = []
    validation: list[Example] = []
    for group, row in rows:
        if (key := cleaned_key(row.post.text)) not in taken:
            taken.add(key)
            (train if sha256(group.encode()).digest()[0] % 10 else validation).append(row)
    return dataset_of(name, train, validation, test)


def without_rows(dataset: Dataset, others: Iterable[Example]) -> Dataset:
    """Drop the training and validation rows that repeat any of `others`, which come from other sources."""
    keys = {cleaned_key(row.post.text) for row in others}
    train, validation = (
        [row for row in split if cleaned_key(row.post.text) not in keys]
        for split in (dataset.train, dataset.validation)
    )
    return dataset_of(dataset.name, train, validation, dataset.test)
