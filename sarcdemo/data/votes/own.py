"""Recognises what `sarcdemo annotations export` wrote, whose columns need no guessing."""

from sarcdemo.data.read_options import NO_COLUMN, ReadOptions
from sarcdemo.data.tables import Table


def is_events(table: Table) -> bool:
    columns = set(table.columns)
    return {"text", "label", "annotator_id", "source"} <= columns and bool({"post_key", "undone", "undoes"} & columns)


def is_consensus(table: Table) -> bool:
    return {"text", "label", "state", "votes_sarcastic"} <= set(table.columns)


def prefix_of(table: Table) -> str | None:
    """Return what an export puts before the names of a post's columns, or None for any other table."""
    if {"data.text", "data.post_key", "data.picture"} <= set(table.columns):
        return "data."
    return "" if is_events(table) or is_consensus(table) else None


def with_own_columns(table: Table, options: ReadOptions) -> ReadOptions:
    """Name an export's columns, so that none that came with a queued file is taken for one of them."""
    if (prefix := prefix_of(table)) is None:
        return options
    parts = ["text", "context", *([] if prefix else ["label"])]
    named = {f"{part}_column": prefix + part if prefix + part in table.columns else NO_COLUMN for part in parts}
    if prefix or "picture" in table.columns:
        at = table.columns.index(f"{prefix}picture")
        named["picture_column"] = f"{prefix}picture" if any(row[at] for row in table.rows) else NO_COLUMN
    if not prefix:
        named["annotator_column"] = "annotator_id" if is_events(table) else NO_COLUMN
    return options.model_copy(update=named | options.chosen())
