"""Reads doccano's exports, which have one file for each person."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from sarcdemo.data import tables
from sarcdemo.data.columns.headings import first_cells
from sarcdemo.data.columns.others import find_annotator_column
from sarcdemo.data.votes.layout import Layout, Record, Vote, chosen, objects, parsed
from sarcdemo.errors import InputError

TOOL = "doccano"
PERSON = "doccano.user"  # the column that `read_zip` adds
OWN_COLUMNS = ("label", "annotations", "Comments", "annotation_approver", PERSON)


def recognise(table: tables.Table) -> Layout | None:
    def holds_lists(column: str) -> bool:
        return column in table.columns and all(cell.startswith("[") for cell in first_cells(table, column))

    columns = set(table.columns)
    current = "label" in columns and (holds_lists("Comments") or (holds_lists("label") and "data" in columns))
    early = "annotation_approver" in columns and holds_lists("annotations")
    if "id" not in columns or not (current or early) or find_annotator_column(table):
        return None
    return Layout(
        TOOL, [column for column in table.columns if column not in OWN_COLUMNS], _votes, PERSON, local_names=True
    )


def _votes(row: Record) -> Iterator[Vote]:
    if "label" in row:
        labels = cell.split("#") if isinstance(cell := parsed(row["label"]), str) and cell else cell
        yield Vote(row.get(PERSON), {"label": chosen(labels)})
    # Early versions give only a label's number, of which 1 need not mean yes.
    for each in objects(row.get("annotations")):
        yield Vote(each.get("user"), {"label": f"label {each.get('label')}"})


def read_zip(path: Path) -> tables.Table | None:
    """Join the files of doccano's zip into one table that names their people. Any other file gives None."""
    if path.suffix.lower() != ".zip":
        return None
    parts = {}
    try:
        with zipfile.ZipFile(path) as archive:
            files = [PurePosixPath(name) for name in sorted(archive.namelist()) if not name.endswith("/")]
        for file in (file for file in files if not file.name.startswith(".")):
            parts[file] = tables.read(path, str(file))
            if not recognise(parts[file]):
                return None
    except (OSError, zipfile.BadZipFile, InputError):  # the usual reader says what is wrong
        return None
    columns = list(dict.fromkeys(column for part in parts.values() for column in part.columns))

    def rows() -> Iterator[tables.Row]:
        for file, part in parts.items():
            yield from ([*map(record.get, columns), str(file.with_suffix(""))] for record in part.records())

    first = next(iter(parts.values()), None)
    return first and replace(first, headings=(*columns, PERSON), walk=rows, notes=(), sheets=())
