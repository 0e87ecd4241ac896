"""Turns a user's labelled table, or the annotations stored here, into a dataset."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sarcdemo import progress
from sarcdemo.core import Example
from sarcdemo.data import posts, tables
from sarcdemo.data.datasets.dataset import Dataset, dataset_of
from sarcdemo.data.datasets.duplicates import leak_free, leak_free_pictures, row_key
from sarcdemo.data.datasets.picture_rows import PictureRow
from sarcdemo.data.datasets.sampling import hash_rank
from sarcdemo.errors import InputError

Hashed = tuple[PictureRow, str | None]  # a row, and the hash of its picture


def from_file(path: Path, for_training: bool = False) -> Dataset:
    """Read a table, or a folder or zip that holds one with its pictures."""
    splits: dict[str, list[Hashed]] = {split: [] for split in posts.SPLITS.values()}
    problems: list[str] = []
    with posts.read_with_pictures(path, labelled=True) as file:
        if {"post_key", "undone", "label"} <= set(file.table.columns):
            file = replace(file, table=_standing_votes(file.table))
        for split, row in _usable_rows(file, problems):
            splits[split or ("train" if for_training else "test")].append(row)
    name, columns = file.table.path.name if path.is_dir() else path.name, file.reading.columns
    if columns.picture:
        if not any(sha256 for rows in splits.values() for _, sha256 in rows):
            cause = problems[0] if problems else "Fill in the labels."
            raise InputError(f"No row of {name} has both a label and a picture that can be read. {cause}")
        dataset = leak_free_pictures(name, list(splits.values()))
    elif any(splits.values()):
        train, validation, test = ([Example(row.post, row.label) for row, _ in rows] for rows in splits.values())
        dataset = leak_free(name, train, validation or None, test)
    else:
        raise InputError(f"No row of {name} has both a text and a label. Fill in the column {columns.label!r}.")
    repeats = _note_on_repeats(dataset, len(splits["train"]) + len(splits["validation"]))
    return replace(dataset, notes=(*file.reading.lines(), *repeats, *problems[:3]))


def _usable_rows(file: posts.PostFile, problems: list[str]) -> Iterator[tuple[str | None, Hashed]]:
    """Yield each usable row with its split. Pictures are decoded now, to name a bad one before any work starts."""
    skipped = file.reading.skipped
    for row in file.rows():
        post, picture, sha256 = row.post(), None, None
        with row.named_in_errors():
            if (label := row.label()) is None:
                skipped["no label"] += 1
                continue
            if row.columns.picture:
                progress.report(f"Reading {file.table.path.name}", row.number, file.table.row_count)
                try:
                    sha256 = picture().sha256 if (picture := row.picture()) else None
                except InputError as error:
                    skipped["a picture that cannot be read"] += 1
                    problems.append(f"Row {row.number:,}: {error}")
                    continue
            if picture or post.text.strip():
                yield row.split(), (PictureRow(post, label, picture), sha256)
            else:
                skipped["no text and no picture" if row.columns.picture else "no text"] += 1


def _standing_votes(table: tables.Table) -> tables.Table:
    """Reduce an export of every event to one row a post, without what was undone."""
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
    examples = _consensus()
    if not for_training:
        return dataset_of("annotations", (), (), examples)
    dataset = leak_free("annotations", examples, None, ())
    return replace(dataset, notes=_note_on_repeats(dataset, len(examples)))


def from_corrections() -> Dataset:
    """Split the consensus 70:10:20 by each text's hash, so that a held-out post stays held out as annotations grow."""
    splits: tuple[list[Example], list[Example], list[Example]] = [], [], []
    train, validation, test = splits
    for example in _consensus():
        key = row_key(example.post.text) or example.post.key
        tenth = int.from_bytes(hash_rank(key)) % 10
        (test if tenth < 2 else validation if tenth == 2 else train).append(example)
    return dataset_of("corrections", *splits)


def _consensus() -> list[Example]:
    from sarcdemo.storage.annotations import consensus
    from sarcdemo.storage.dataset import examples

    if not (agreed := examples()):
        cure = consensus.left_out() or "Flag or annotate some posts first."
        raise InputError(f"There are no agreed annotations yet. {cure}")
    return agreed


def _note_on_repeats(dataset: Dataset, offered: int) -> tuple[str, ...]:
    count = offered - len(dataset.train) - len(dataset.validation)
    return (f"Left {count:,} row{'s' * (count != 1)} out of training for repeating another row.",) if count else ()
