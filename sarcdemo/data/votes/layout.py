"""Describes where an annotation tool's export keeps its posts and its votes."""

import ast
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sarcdemo.data.columns.headings import words_of
from sarcdemo.data.tables import cell_text
from sarcdemo.data.tables.columns import SARCASTIC_WORDS, SINCERE_WORDS, is_label, label_word

Record = Mapping[str, Any]  # a row, by column

VOTE_ID, VOTE_TIME = "annotation.id", "annotation.time"


@dataclass(frozen=True)
class Vote:
    """What one person did with one post. A post that they skipped has no answers."""

    annotator: Any = None
    answers: Mapping[str, Any] = field(default_factory=dict)  # by question
    details: Mapping[str, Any] = field(default_factory=dict)  # further columns, such as VOTE_TIME
    rejected: bool = False  # by the study's lead


@dataclass(frozen=True)
class Layout:
    tool: str
    fields: Sequence[str]  # the columns that were uploaded to the tool: the post, its id and the like
    votes: Callable[[Record], Iterable[Vote]]
    person: str = "annotator"  # the tool's heading for who voted
    local_names: bool = False  # a name such as "admin" may be someone else's in another file


def parsed(cell: Any) -> Any:
    """Turn the text of a list or an object, as a CSV file holds it, back into one."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return parse(cell)
    return cell


def items(cell: Any) -> list[Any]:
    """Read a cell as a list, of which a single value is the one item."""
    return value if isinstance(value := parsed(cell), list) else [] if value in (None, "") else [value]


def objects(cell: Any) -> list[dict[str, Any]]:
    return [each for each in items(cell) if isinstance(each, dict)]


def chosen(cell: Any) -> str:
    """Reduce the choices that a person ticked to one value. Beside "sarcastic", a tick on "funny" does not count."""
    choices = [cell_text(each).strip() for each in items(cell)]
    return " + ".join(dict.fromkeys([each for each in choices if is_label(each)] or choices))


def is_about_sarcasm(question: str, answers: Iterable[Any]) -> bool:
    """Whether a question's name or its answers speak of sarcasm, as "yes" and "no" alone do not."""
    words = words_of(question) | set(map(label_word, answers))
    return bool(words & (SARCASTIC_WORDS | SINCERE_WORDS))
