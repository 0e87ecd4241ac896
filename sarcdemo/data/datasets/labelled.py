"""Turns a user's labelled table, or the annotations stored here, into a dataset."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from sarcdemo import progress
from sarcdemo.core import Example, digest
from sarcdemo.data import posts, tables
from sarcdemo.data.columns.ids import id_columns
from sarcdemo.data.datasets.dataset import Dataset, dataset_of
from sarcdemo.data.datasets.duplicates import leak_free_pictures, leak_free_replies, row_key
from sarcdemo.data.datasets.picture_rows import PictureRow
from sarcdemo.data.datasets.repeats import LabelledRow, settle_repeats
from sarcdemo.data.datasets.sampling import hash_rank
from sarcdemo.data.read_options import Question, options_for
from sarcdemo.data.tables.columns import is_label
from sarcdemo.errors import InputError

Hashed = tuple[PictureRow, str | None]  # a row, and the hash of its picture


def from_file(path: Path, for_training: bool = False) -> Dataset:
    """Read a table, or a folder or zip that holds one with its pictures."""
    splits: dict[str, list[Hashed]] = {split: [] for split in posts.SPLITS.values()}
    problems: list[str] = []
    tested: list[posts.PostRow] = []
    with opened(path, options_for(path)) as file:
        for each, row in _with_pictures(file, labelled_rows(file), problems):
            split = each.split or ("train" if for_training else "test")
            splits[split].append(row)
            if split == "test":
                tested.append(each.row)
    name = file.table.path.name if path.is_dir() else path.name
    if file.reading.columns.picture:
        if not any(sha256 for rows in splits.values() for _, sha256 in rows):
            cause = f"No row of {name} has both a label and a picture that can be read. {' '.join(problems[:1])}"
            raise Question(cause.strip(), "To read the text alone, add --picture-column none.", "picture_column")
        dataset = leak_free_pictures(name, list(splits.values()))
    else:
        train, validation, test = ([Example(row.post, row.label) for row, _ in rows] for rows in splits.values())
        dataset = leak_free_replies(name, train, validation or None, test)
    repeats = _note_on_repeats(dataset, len(splits["train"]) + len(splits["validation"]))
    ids = {key: [row.text_in(column) for row in tested] for key, column in id_columns(file.table).items()}
    return replace(dataset, notes=(*file.reading.lines(), *repeats, *problems[:3]), test_ids=ids)


@contextmanager
def opened(path: Path, options: posts.ReadOptions) -> Iterator[posts.PostFile]:
    with posts.read_with_pictures(path, options, labelled=True) as file:
        is_export = {"post_key", "undone", "label"} <= set(file.table.columns)
        yield replace(file, table=_standing_votes(file.table, options)) if is_export else file


def labelled_rows(file: posts.PostFile) -> list[LabelledRow]:
    """List the rows that have a post and a label, with several votes on a post made one. No picture is decoded."""
    columns, skipped = file.reading.columns, file.reading.skipped
    rows, has_posts = [], False
    for row in file.rows():
        post, picture = row.post(), row.text_in(columns.picture).strip()
        has_posts |= (is_post := bool(picture or post.text.strip()))
        if (label := row.label()) is None:
            skipped["the label unsure" if row.meaning() == "unsure" else "no label"] += 1
        elif not is_post:
            skipped["no text and no picture" if columns.picture else "no text"] += 1
        else:
            with row.named_in_errors():
                rows.append(LabelledRow(row, post, label, row.split(), digest(picture) if picture else ""))
    if not rows:
        part, column = ("label", columns.label) if has_posts else ("text", columns.text)
        cause = f"No row of {file.table.path.name} has both a text and a label: the column {column!r} is empty."
        raise Question(cause, f"Fill it in, or choose another with --{part}-column.", f"{part}_column")
    return settle_repeats(file, rows)


def _with_pictures(
    file: posts.PostFile, rows: Sequence[LabelledRow], problems: list[str]
) -> Iterator[tuple[LabelledRow, Hashed]]:
    """Yield each usable row. Pictures are decoded now, to name a bad one before any work starts."""
    for done, each in enumerate(rows):
        picture = sha256 = None
        if each.picture_key:
            progress.report(f"Reading {file.table.path.name}", done, len(rows))
            try:
                sha256 = picture().sha256 if (picture := each.row.picture()) else None
            except InputError as error:
                file.reading.skipped["a picture that cannot be read"] += 1
                problems.append(f"Row {each.row.number:,}: {error}")
                continue
        if picture or each.post.text.strip():
            yield each, (PictureRow(each.post, each.label, picture), sha256)


def _standing_votes(table: tables.Table, options: posts.ReadOptions) -> tables.Table:
    """Reduce an export of every event to the votes that were not undone."""
    key, undone, label = (table.columns.index(name) for name in ("post_key", "undone", "label"))
    standing = [
        row for row in table.rows if is_label(row[label]) and tables.cell_text(row[undone]).casefold() != "true"
    ]
    if not options.repeats and len({(row[key], row[label]) for row in standing}) > len({row[key] for row in standing}):
        raise Question(
            f"{table.path.name} lists every vote, and some disagree.",
            "Export the consensus instead (--consensus), use the dataset `annotations`, or add --repeats majority.",
            "repeats",
        )
    return replace(table, walk=standing.__iter__)


def from_annotations(for_training: bool = False) -> Dataset:
    examples = _consensus()
    if not for_training:
        return dataset_of("annotations", (), (), examples)
    dataset = leak_free_replies("annotations", examples, None, ())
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
