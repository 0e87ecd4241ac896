"""Writes annotations out for a spreadsheet or for `datasets.load_dataset`."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sarcdemo.annotation import label_studio
from sarcdemo.annotation.columns import CONSENSUS_COLUMNS, EVENT_COLUMNS, FileRows
from sarcdemo.annotation.study_answers import StudyAnswers
from sarcdemo.data import tables
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.files import replacing
from sarcdemo.storage import backup, pictures
from sarcdemo.storage.annotations import consensus, participants, sampling

LABEL_STUDIO = ".json"
SUFFIXES = (*tables.WRITABLE, LABEL_STUDIO)
XLSX_CELL_CHARACTERS = 32_767
LONG_EVIDENCE = ("prompt", "demonstrations", "reasoning", "reply", "picture_words", "extras")
ROW_GROUP_BYTES = 50_000_000

Rows = Iterable[dict[str, Any]]


@dataclass
class Exported:
    rows: int = 0
    pictures: set[str] = field(default_factory=set)
    note: str = ""  # about the posts that a consensus leaves out or repeats
    picture_folder: Path | None = None  # beside the file; Parquet holds its pictures itself


def export(path: Path, *, only_consensus: bool = False) -> Exported:
    """Write every event, or the consensus, in the format that the path's extension names."""
    path, suffix = path.expanduser(), path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot tell how to write {path.name}. End its name with one of: {', '.join(SUFFIXES)}.")
    tables.check_output(path.with_suffix(".jsonl") if suffix == LABEL_STUDIO else path)
    backup.require_restored(path)
    exported, files = Exported(note=_left_out(only_consensus)), FileRows()
    rows: Rows = consensus.consensus_rows() if only_consensus else consensus.event_rows()
    sampled, answers = sampling.of_posts(), StudyAnswers(only_consensus)
    rows = (row | {"sampling": sampled.get(row.get("post_key") or row["id"], "")} | answers.of_row(row) for row in rows)
    if suffix == LABEL_STUDIO:  # which has no place for what was taken back
        rows = (row for row in rows if row.get("source") != "undo" and not row.get("undone"))
    else:
        rows = _with_file_columns(rows, files, exported) if files.names else rows
    rows = _counted(rows, exported)
    columns = (CONSENSUS_COLUMNS if only_consensus else EVENT_COLUMNS) | dict.fromkeys(
        [*answers.names, *files.names], str
    )
    if suffix == ".parquet":
        _write_parquet(path, columns, rows)
        return exported
    folder = path.with_name(f"{path.name}.pictures")
    rows = _for_file(rows, folder, for_xlsx=suffix == ".xlsx")
    if suffix == LABEL_STUDIO:
        label_studio.write(path, rows, files.of_post)
    else:
        tables.write(path, list(columns), ([row[name] for name in columns] for row in rows))
    _copy_pictures(exported.pictures, folder)
    exported.picture_folder = folder if exported.pictures else None
    return exported


def _left_out(only_consensus: bool) -> str:
    notes = [consensus.left_out()] if only_consensus else []
    if uncounted := participants.uncounted_reviews():
        notes.append(f"Reviews left out because their participant is set aside or has not finished: {uncounted:,}.")
    return " ".join(notes).strip()


def _with_file_columns(rows: Rows, files: FileRows, exported: Exported) -> Rows:
    """Add the columns that each post came with. A consensus has a row for each row that its post was queued in."""
    blank, shared = dict.fromkeys(files.names, ""), 0
    for row in rows:
        if "post_key" in row:
            own = json.loads(row.pop("columns") or "{}")
            yield row | blank | files.of_event(row["post_key"], own)
        else:
            queued = files.each_of_post(row["id"])
            yield from (row | blank | cells for cells in queued)
            shared += len(queued) > 1
    if shared:
        repeated = f"Posts that were queued in several rows, and so have a row for each: {shared:,}."
        exported.note = f"{exported.note} {repeated}".strip()


def _counted(rows: Rows, exported: Exported) -> Rows:
    for row in rows:
        exported.rows += 1
        if row["picture"]:
            exported.pictures.add(row["picture"])
        yield row


def _for_file(rows: Rows, folder: Path, for_xlsx: bool) -> Rows:
    for row in rows:
        if row["picture"]:
            row["picture"] = f"{folder.name}/{row['picture']}"
        if for_xlsx and len(row.get("predictions", "")) > XLSX_CELL_CHARACTERS:
            verdicts = json.loads(row["predictions"])
            row["predictions"] = json.dumps(
                [{k: v for k, v in each.items() if k not in LONG_EVIDENCE} for each in verdicts]
            )
        yield row


def _copy_pictures(names: set[str], folder: Path) -> None:
    for left in folder.glob("*"):  # by an earlier export to the same name, perhaps of a post since erased
        if left.name not in names and re.fullmatch(pictures.NAME_PATTERN, left.name):
            left.unlink()
    try:
        for name in names:
            folder.mkdir(exist_ok=True)
            (folder / name).write_bytes(pictures.load(name).data)
    except OSError as error:
        raise SarcdemoError(f"Cannot write the pictures to {folder}: {error.strerror}. Export elsewhere.") from None


def _write_parquet(path: Path, columns: dict[str, type], rows: Rows) -> None:
    """Write Parquet with the metadata that makes `datasets` decode the pictures, which `tables.write` leaves out."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {str: pa.string(), bool: pa.bool_(), int: pa.int64()}
    image = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
    schema = pa.schema(
        [(name, image if name == "picture" else types[kind]) for name, kind in columns.items()],
        metadata={"huggingface": json.dumps({"info": {"features": {"picture": {"_type": "Image"}}}})},
    )
    with replacing(path) as draft, pq.ParquetWriter(draft, schema) as writer:
        for group in _row_groups(rows):
            writer.write_table(pa.Table.from_pylist(group, schema))


def _row_groups(rows: Rows) -> Iterator[list[dict[str, Any]]]:
    group, size = [], 0
    for row in rows:
        data = pictures.load(row["picture"]).data if row["picture"] else b""
        group.append(row | {"picture": {"bytes": data, "path": row["picture"]} if data else None})
        size += 2_000 + len(data) + len(row["text"]) + len(row.get("predictions", ""))
        if size > ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
