"""Looks at a column's heading and its first cells."""

import re
from difflib import get_close_matches

from sarcdemo.data.read_options import NO_COLUMN, Question, listed
from sarcdemo.data.tables import Table, cell_text, find_column
from sarcdemo.data.tables.columns import plain_name

VERDICT_COLUMNS = ("sarcasm_label", "sarcasm_score", "sarcasm_status", "sarcasm_unsure", "sarcasm_note")


def named_column(table: Table, name: str, option: str) -> str:
    """Find the column that an option names."""
    if found := name if name in table.columns else find_column(table, [name] if plain_name(name) else []):
        return found
    nested = [column for column in table.columns if last_name(table, column) == plain_name(name)]
    nearest = nested or get_close_matches(name, table.columns, n=1)
    choices = f"Did you mean {listed(nearest, 'or')}?" if nearest else f"It has {listed(table.columns, most=20)}."
    flag = f"--{option.replace('_', '-')}"
    raise Question(f"{table.path.name} has no column {name[:40]!r}. {choices}", f"Correct {flag}.", option)


def optional_column(table: Table, name: str, option: str) -> str | None:
    """Find the column that an option names, or None if it says that there is none."""
    is_none = name.casefold() in ("", NO_COLUMN) and name not in table.columns
    return None if is_none else named_column(table, name, option)


def last_name(table: Table, column: str) -> str:
    """Return a heading's plain name without what it is nested in: "text" for `data.text` and `Input.text`."""
    heading = table.headings[table.columns.index(column)]
    return plain_name(heading.rpartition(".")[2] if re.search(r"\w\.[^\W\d]", heading) else heading)


def words_in(column: str) -> list[str]:
    """Split a heading such as `parent_comment` or `parentComment` into its words."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).casefold())


def words_of(column: str) -> set[str]:
    return set(words_in(column))


def first_cells(table: Table, column: str) -> list[str]:
    """Return the column's cells in the table's sample, but for the blank ones."""
    position = table.columns.index(column)
    return [text for row in table.sample if (text := cell_text(row[position]).strip())]


def is_verdict(column: str) -> bool:
    """Whether `label` writes a column of this name."""
    return plain_name(column).replace("previous", "") in map(plain_name, VERDICT_COLUMNS)
