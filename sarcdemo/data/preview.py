"""Tries a user's options on a table, so that what would be read can be shown before any work starts."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sarcdemo.data import posts, tables
from sarcdemo.data.columns.labels import LabelValues
from sarcdemo.data.datasets import labelled
from sarcdemo.data.read_options import ReadOptions
from sarcdemo.errors import InputError, SarcdemoError

# To be labelled, queued, imported, or tested or trained on.
Purpose = Literal["texts", "posts", "votes", "dataset"]
TEXT_PARTS = ("text_column", "context_column")
PARTS: dict[Purpose, tuple[str, ...]] = {
    "texts": TEXT_PARTS,
    "posts": (*TEXT_PARTS, "picture_column"),
    "votes": (*TEXT_PARTS, "label_column", "annotator_column", "picture_column"),
    "dataset": (*TEXT_PARTS, "label_column", "annotator_column", "picture_column"),
}
MAX_GROUPS = 10  # values in a column that rows can be chosen by


@dataclass
class Preview:
    """As much as could be settled. `problem` stands in the way of the rest."""

    table: tables.Table | None = None
    columns: dict[str, str | None] = field(default_factory=dict)  # by option; an unsettled one is missing
    values: LabelValues | None = None
    groups: list[tuple[str, str]] = field(default_factory=list)  # the columns and values that `where` could take
    lines: list[str] = field(default_factory=list)
    problem: SarcdemoError | None = None


def preview(path: Path, options: ReadOptions, purpose: Purpose) -> Preview:
    seen = Preview()
    try:
        with _opened(path, options, purpose) as file:
            seen.table, seen.lines = file.table, list(file.table.notes)
            for part in PARTS[purpose]:
                with suppress(InputError):  # raised again below
                    seen.columns[part] = getattr(file, part)
            if purpose != "texts":
                seen.groups = _groups(file.table, set(seen.columns.values()))
            if seen.columns.get("label_column"):
                seen.values = file.label_values
            reading = file.reading
            if purpose == "dataset":
                labelled.labelled_rows(file)
            seen.lines = reading.lines()
    except SarcdemoError as error:
        seen.problem = error
    return seen


@contextmanager
def _opened(path: Path, options: ReadOptions, purpose: Purpose) -> Iterator[posts.PostFile]:
    if purpose == "texts":
        yield posts.read(path, options)
    elif purpose == "dataset":
        with labelled.opened(path, options) as file:
            yield file
    else:
        with posts.read_with_pictures(path, options, labelled=purpose == "votes", untrusted=True) as file:
            yield file


def _groups(table: tables.Table, taken: set[str | None]) -> list[tuple[str, str]]:
    values = {at: set[str]() for at, column in enumerate(table.columns) if column not in taken}
    for row in table.rows:
        for at, found in values.items():
            found.add(tables.cell_text(row[at]).strip())
        if not (values := {at: found for at, found in values.items() if len(found) <= MAX_GROUPS}):
            break
    return [(table.columns[at], value) for at, found in values.items() if len(found) > 1 for value in sorted(found)]
