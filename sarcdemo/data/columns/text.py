"""Finds the column of posts, and the column of what they reply to."""

import ast
import json
import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from sarcdemo.data.columns.headings import first_cells, is_verdict, last_name, words_in, words_of
from sarcdemo.data.read_options import Question, listed
from sarcdemo.data.tables import Table, cell_text
from sarcdemo.data.tables.columns import TEXT_NAMES, TEXT_NOUNS, is_label, plain_name
from sarcdemo.data.tables.texts import NO_TEXT, full_text_columns

SENTENCE_WORDS = 3  # a name or a category has fewer
EARLIER_WORDS = {"context", "parent", "previous", "prior", "preceding", "quoted", "question", "prompt", "to"}
REPLY_WORDS = {"reply", "response", "answer", "child"}
_UNSPACED_LETTER = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile(r"[^\W\d_]\S*")
_DATA = ('{"', "{'", '["', "['", "[{", "<a href")  # how JSON and links start


def find_text_column(table: Table, taken: Collection[str | None] = ()) -> str | None:
    """Find the one column, among those not `taken`, that its heading or else its content marks as the posts."""
    columns = [column for column in table.columns if column not in taken and not is_verdict(column)]
    if len(columns) == 1 and not any(taken):
        return columns[0]
    columns = [column for column in columns if plain_name(column) == "text" or not _holds_labels(table, column)]
    headed = [column for column in columns if last_name(table, column) in TEXT_NAMES]
    prose = prose_columns(table, columns)
    worded = [column for column in columns if _most_words(table, column) > 1 and not _is_constant(table, column)]
    usual = [column for column in headed if column in worded]
    found = (
        _headed_text(table, headed, prose)
        or (usual and _with_rivals(table, usual, prose))
        or prose
        or [column for column in headed if _most_words(table, column)]
        or worded
        or [column for column in headed if not first_cells(table, column)]
    )
    # Some exports hold the post twice.
    found = list({tuple(first_cells(table, column)): column for column in reversed(found)}.values())[::-1]
    if len(found) > 1:
        raise _which_of(table, found)
    return found[0] if found else None


def prose_columns(table: Table, columns: Sequence[str]) -> list[str]:
    """List those of the columns that hold sentences, and not the same one in every row."""
    return [each for each in columns if _most_words(table, each) >= SENTENCE_WORDS and not _is_constant(table, each)]


def other_prose(table: Table, text: str) -> list[str]:
    """List the columns of sentences that are not read, and that could be the posts or their context."""
    read = {text, *full_text_columns(table, text)}
    unread = [column for column in table.columns if column not in read and not is_verdict(column)]
    return prose_columns(table, [each for each in unread if words_of(each) & {*TEXT_NOUNS, *EARLIER_WORDS, "title"}])


def _headed_text(table: Table, headed: Sequence[str], prose: Sequence[str]) -> list[str]:
    """List the columns called `text` or `full_text`, unless another usual heading is less deeply nested."""
    exact = [column for column in headed if last_name(table, column) in ("text", "fulltext")]
    exact = [column for column in exact if not (prose and _is_constant(table, column))]
    depth = min((column.count(".") for column in headed if column in (*exact, *prose)), default=0)
    outermost = [column for column in exact if column.count(".") == depth]
    # `text` is read with the `full_text` beside it.
    return [column for column in outermost if last_name(table, column) == "text"] or [
        column for column in outermost if column in prose
    ]


def _with_rivals(table: Table, usual: Sequence[str], prose: Sequence[str]) -> list[str]:
    """Add the columns of sentences whose heading, such as `owner_response`, could also mean the post."""
    cells = [first_cells(table, column) for column in usual if column not in prose]
    if len(cells) == len(usual) and all(len(set(each)) < len(each) for each in cells):
        return [*usual, *prose]  # short answers that repeat, such as "Very good", may be a rating
    rivals = [each for each in prose if words_of(each) & REPLY_WORDS or TEXT_NOUNS & set(words_in(each)[-1:])]
    rivals = [column for column in rivals if column not in usual and not words_of(column) & EARLIER_WORDS]
    return [*usual, *rivals]


def _which_of(table: Table, found: Sequence[str]) -> Question:
    found = sorted(found, key=table.columns.index)
    earlier, *_, reply = sorted(
        found, key=lambda each: (not words_of(each) & EARLIER_WORDS, bool(words_of(each) & {*REPLY_WORDS, "comment"}))
    )
    return Question(
        f"The text of {table.path.name} could be in {listed(found, 'or')}. Which is to be judged?",
        "Choose it with --text-column. If it replies to another column, add --context-column, as in: "
        f"--text-column {shlex.quote(reply)} --context-column {shlex.quote(earlier)}",
        "text_column",
    )


def find_context_column(table: Table) -> str | None:
    """Find a column headed `context` that holds turns, as an export's does. One that holds topics is not taken."""
    for column in table.columns:
        if last_name(table, column) == "context":
            cells = first_cells(table, column)
            if all(cell.startswith("[") for cell in cells) or prose_columns(table, [column]):
                return column
    return None


def turns_of(cell: Any) -> tuple[str, ...]:
    """Read a cell as earlier turns: a list, a list as JSON or pandas writes it, or one turn."""
    if isinstance(cell, str) and cell.startswith(("[]", *_DATA)):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                cell = parse(cell)
                break
    if isinstance(cell, list | tuple):
        return tuple(map(_turn, cell))
    return () if (turn := _turn(cell)).strip() in NO_TEXT else (turn,)


def _turn(item: Any) -> str:
    if isinstance(item, dict):  # such as {"role": "user", "content": "..."}
        item = next((value for key, value in item.items() if plain_name(key) in TEXT_NAMES), None)
    return cell_text(item)


def _holds_labels(table: Table, column: str) -> bool:
    cells = first_cells(table, column)
    return bool(cells) and all(map(is_label, cells))


def _is_constant(table: Table, column: str) -> bool:
    cells = first_cells(table, column)
    return len(set(cells)) == 1 and len(cells) > 1


def _most_words(table: Table, column: str) -> int:
    """Count the words in the column's longer cells, leaving out the longest tenth. JSON and numbers have none."""
    counts = sorted(
        0 if cell.startswith(_DATA) else len(_WORD.findall(cell)) + len(_UNSPACED_LETTER.findall(cell)) // 2
        for cell in first_cells(table, column)
        if cell not in NO_TEXT
    )
    return counts[len(counts) * 9 // 10] if counts else 0
