"""Finds the columns that hold a row's picture and its annotator."""

from contextlib import suppress

from sarcdemo.data.columns.headings import first_cells, last_name
from sarcdemo.data.pictures.bundles import Bundle, is_picture
from sarcdemo.data.tables import Table, find_column
from sarcdemo.data.tables.columns import plain_name
from sarcdemo.errors import InputError

PICTURE_NAMES = ("image", "picture", "img", "photo", "meme", "image_path", "image_file", "image_name")
FILE_NAMES = ("file_name", "file", "path")  # may only say where a post was copied from
ANNOTATOR_NAMES = (
    *("annotator", "annotator_name", "rater", "coder", "reviewer", "labeler", "labeller"),
    *("annotator_id", "rater_id", "coder_id", "worker_id", "worker", "completed_by"),
    *("prolific_pid", "prolific_id", "participant_id", "participant"),
)


def find_picture_column(table: Table, bundle: Bundle) -> str | None:
    """Find a column of pictures. Under a heading such as `file`, at least one of them must be there."""
    for name in (*PICTURE_NAMES, *FILE_NAMES):
        if column := find_column(table, [name]):
            cells = [cell for row in table.sample if is_picture(cell := row[table.columns.index(column)])]
            if cells and (name in PICTURE_NAMES or any(_is_there(bundle, cell) for cell in cells)):
                return column
    # An export's first picture may come after the sampled rows.
    column = find_column(table, ["picture", "image"]) if bundle.untrusted else None
    return column if column and not first_cells(table, column) else None


def absent_pictures(table: Table) -> list[str]:
    """List the columns such as `file` that name pictures, for a table in which no picture was found."""
    named = filter(None, (find_column(table, [name]) for name in FILE_NAMES))
    return [column for column in named if any(map(is_picture, first_cells(table, column)))]


def _is_there(bundle: Bundle, cell: object) -> bool:
    with suppress(InputError):
        return bool(bundle.loader(cell))
    return False


def find_annotator_column(table: Table) -> str | None:
    by_name = {last_name(table, column): column for column in reversed(table.columns)}
    return next((by_name[name] for name in map(plain_name, ANNOTATOR_NAMES) if name in by_name), None)
