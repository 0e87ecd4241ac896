"""Finds the columns that identify a row, by which one table is joined to another."""

import re
from typing import Any

from sarcdemo.data.columns.headings import last_name
from sarcdemo.data.tables import Table, cell_text
from sarcdemo.data.tables.columns import TEXT_NOUNS

_NOUNS = sorted(TEXT_NOUNS | {"example", "sample", "item", "doc", "row"})
ID_NAMES = ("id", "idstr", "uid", "guid", "postkey", *(f"{noun}id" for noun in _NOUNS))
COUNTER_NAMES = ("idx", "index", "tweetindex")  # these may count from 0 or from 1, so each matches only its own name


def id_columns(table: Table) -> dict[str, str]:
    """Find the columns of ids by their plain names, the likeliest first. Of `id` and `user.id`, it takes the first."""
    outermost_last = sorted(table.columns, key=lambda column: column.count("."), reverse=True)
    by_name = {last_name(table, column): column for column in outermost_last}
    return {name: by_name[name] for name in (*ID_NAMES, *COUNTER_NAMES) if name in by_name}


def id_key(cell: Any) -> str:
    """Reduce an id to one spelling, since a spreadsheet saves "007" as 7 and pandas saves 7 as "7.0"."""
    return re.sub(r"^0*(\d+?)(?:[.,]0{1,2})?$", r"\1", cell_text(cell).strip())
