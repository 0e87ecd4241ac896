"""A user's own labelled posts as a dataset."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sarcdemo.core import Example, Post
from sarcdemo.data import tables
from sarcdemo.data.datasets.dataset import Dataset, dataset_of, leak_free, row_key
from sarcdemo.data.datasets.sampling import hash_rank
from sarcdemo.errors import InputError

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def from_file(path: Path, for_training: bool = False) -> Dataset:
    from sarcdemo.data.datasets import picture_tables

    table = tables.read(path)
    if {"post_key", "undone", "label"} <= set(table.columns):
        table = _standing_votes(table)
    if picture_tables.picture_column(table):
        return picture_tables.from_table(table, for_training)
    text_column, label_column = tables.find_text_column(table), tables.find_label_column(table)
    split_column = tables.find_column(table, ["split"])
    splits: dict[str, list[Example]] = {split: [] for split in SPLITS.values()}
    skipped: Counter[str] = Counter()
    for number, record in enumerate(table.records(), 1):
        text = tables.cell_text(record[text_column])
        try:
            label = tables.parse_label(record[label_column])
            if label is None or not text.strip():
                skipped["no label" if label is None else "no text"] += 1
                continue
            split = parse_split(record[split_column]) if split_column else "train" if for_training else "test"
        except InputError as error:
            raise InputError(f"{path.name}, row {number:,} of the data: {error}") from None
        splits[split].append(Example(Post(text), label))
    if not any(splits.values()):
        raise InputError(f"No row of {path.name} has both a text and a label. Fill in the column {label_column!r}.")
    notes = [*table.notes, *(f"Skipped {_rows(count)} with {lack}." for lack, count in skipped.items())]
    return _without_leaks(path.name, splits["train"], splits["validation"], splits["test"], notes)


def _standing_votes(table: tables.Table) -> tables.Table:
    """An export of every event as a row a post, without what was undone."""
    key, undone, label = (table.columns.index(name) for name in ("post_key", "undone", "label"))
    standing: dict[str, tables.Row] = {}
    for row in table.rows:
        counts = tables.parse_label(row[label]) and tables.cell_text(row[undone]).casefold() != "true"
        if counts and standing.setdefault(row[key], row)[label] != row[label]:
            raise InputError(
                f"{table.path.name} lists every vote, and some disagree. "
                "Export the consensus instead (--consensus), or use the dataset `annotations`."
            )
    return replace(table, walk=standing.values)


def from_annotations(for_training: bool = False) -> Dataset:
    if for_training:
        return _without_leaks("annotations", _consensus(), (), (), ())
    return dataset_of("annotations", (), (), _consensus())


def from_corrections() -> Dataset:
    """70:10:20 by each text's hash alone, so that a held-out post stays held out as the annotations grow."""
    splits: tuple[list[Example], list[Example], list[Example]] = [], [], []
    train, validation, test = splits
    for example in _consensus():
        key = row_key(example.post.text) or example.post.key
        tenth = int.from_bytes(hash_rank(key)) % 10
        (test if tenth < 2 else validation if tenth == 2 else train).append(example)
    return dataset_of("corrections", *splits)


def _consensus() -> list[Example]:
    from sarcdemo.storage.annotations import consensus

    if not (examples := consensus.examples()):
        cure = consensus.left_out() or "Flag or annotate some posts first."
        raise InputError(f"There are no agreed annotations yet. {cure}")
    return examples


def parse_split(cell: object) -> str:
    name = tables.cell_text(cell).strip()
    if name.casefold() not in SPLITS:
        raise InputError(f"{name[:40]!r} is not a split. Use train, validation or test.")
    return SPLITS[name.casefold()]


def _without_leaks(
    name: str, train: Sequence[Example], validation: Sequence[Example], test: Sequence[Example], notes: Sequence[str]
) -> Dataset:
    dataset = leak_free(name, train, validation or None, test, notes)
    dropped = len(train) + len(validation) - len(dataset.train) - len(dataset.validation)
    repeats = [f"Left {_rows(dropped)} out of training for repeating another row."] if dropped else []
    return replace(dataset, notes=(*notes, *repeats))


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
