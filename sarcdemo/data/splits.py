"""Gives a dataset's splits as plain rows, for use with other tools."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sarcdemo import progress
from sarcdemo.core import Example
from sarcdemo.data import catalog, tables
from sarcdemo.data.datasets.dataset import Dataset
from sarcdemo.data.datasets.picture_rows import rows_of
from sarcdemo.data.read_options import ReadOptions, reading_files
from sarcdemo.data.tables.formulas import disarm
from sarcdemo.errors import InputError


def load(name: str, options: ReadOptions) -> Dataset:
    if name in catalog.DATASETS and (chosen := options.chosen()):
        raise InputError(f"{next(iter(chosen))} says how to read a file of yours, and {name} is none. Leave it out.")
    with reading_files({name: options}):
        return catalog.load(name)


def splits_of(dataset: Dataset) -> dict[str, Sequence[Example]]:
    return {"train": dataset.train, "validation": dataset.validation, "test": dataset.test}


def has_pictures(dataset: Dataset) -> bool:
    return any(row.picture for split in splits_of(dataset).values() for row in rows_of(split))


def records(dataset: Dataset, split: str) -> Iterator[dict[str, Any]]:
    """Yield the rows of one split, in order. A picture is the bytes of its file."""
    examples, with_pictures = splits_of(dataset)[split], has_pictures(dataset)
    for done, example in enumerate(examples):
        post = example.post
        record = {"text": post.text, "context": list(post.context), "label": example.label, "split": split}
        if with_pictures:
            progress.report(f"Reading the pictures of the {split} split", done, len(examples))
        yield record | {"image": post.image and post.image.data} if with_pictures else record


def export(dataset: Dataset, path: Path) -> list[str]:
    """Write every split to one table, and say what was written."""
    import pyarrow as pa

    columns, suffix = ["text", "context", "label", "split"], path.suffix.lower()
    if has_pictures(dataset):
        if suffix != ".parquet":
            raise InputError(f"{dataset.name} has pictures, which only Parquet can hold. End the name with .parquet.")
        columns.append("image")
    splits = splits_of(dataset)
    rows = ([record[name] for name in columns] for split in splits for record in records(dataset, split))
    tables.write(path, columns, rows, types={"context": pa.list_(pa.string())}, bom=False)
    lines = [f"Wrote {path}: {', '.join(f'{len(examples):,} {split}' for split, examples in splits.items())} rows."]
    texts = (row.text for split in splits.values() for row in rows_of(split))
    if suffix in (".csv", ".tsv") and (count := sum(disarm(text) != text for text in texts)):
        lines.append(
            f"An apostrophe is before {count:,} of the texts, so that no spreadsheet runs them as formulas. "
            "sarcdemo takes it off again. For other programs, .jsonl and .parquet hold the exact texts."
        )
    return lines
