"""Finds the columns that hold the text and the label, and reads labels."""

import re
from collections.abc import Iterable
from typing import Any

from sarcdemo.core import NON_SARCASTIC, SARCASTIC, Label
from sarcdemo.data.tables.table import Table, cell_text
from sarcdemo.errors import InputError, unknown


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_TEXT_NOUNS = _words(
    "text tweet post comment review body message content headline sentence utterance caption response reply feedback"
)
TEXT_NAMES = (
    _TEXT_NOUNS
    | {f"{noun}{ending}" for noun in _TEXT_NOUNS for ending in ("s", "text", "body", "content")}
    | _words("fulltext rawtext texte texto testo tekst kommentar commentaire comentario 文本 内容 评论")
)
LABEL_NAMES = _words("label labels goldlabel sarcastic issarcastic sarcasm issarcasm ironic isironic irony")
WEAK_LABEL_NAMES = _words("gold class target y truth")  # count only when no column has one of the names above

_SARCASTIC_WORDS = _words("sarc sarcasm sarcastic irony ironic")
_LABELS: dict[str, Label | None] = {
    **dict.fromkeys(_SARCASTIC_WORDS | _words("1 yes y true t"), SARCASTIC),
    **dict.fromkeys(_words("0 no n false f sincere literal"), NON_SARCASTIC),
    **dict.fromkeys((no + word for no in ("not", "non", "no") for word in _SARCASTIC_WORDS), NON_SARCASTIC),
    **dict.fromkeys(["", "?", "unsure", "unknown", "na", "n/a", "#n/a", "nan", "null"]),
}
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
CLEAR_LEAD = 2  # how many times more prose a column must hold than the next, to be chosen without being named


def plain_name(heading: Any) -> str:
    """Strip a column's name of its case, spacing and punctuation."""
    return "".join(filter(str.isalnum, cell_text(heading).casefold()))


def _label_word(cell: Any) -> str:
    word = cell_text(cell).strip().casefold()
    return re.sub(r"(?<=[a-z])[\s_-]+|(?<=^[01])[.,]0+$", "", word)


def is_label(cell: Any) -> bool:
    return _LABELS.get(_label_word(cell)) is not None


def parse_label(cell: Any) -> Label | None:
    """Read a cell as a label: None if it is blank or says "unsure", and an InputError if it is anything else."""
    word = _label_word(cell)
    if word not in _LABELS:
        raise InputError(
            f"{cell_text(cell)[:40]!r} is not a label. Use 1/0, yes/no, true/false or sarcastic/non-sarcastic."
        )
    return _LABELS[word]


def find_column(table: Table, names: Iterable[str]) -> str | None:
    """Find the column with the first of these names that the table has, in any case."""
    by_name = {plain_name(column): column for column in reversed(table.columns)}
    return next((by_name[plain_name(name)] for name in names if plain_name(name) in by_name), None)


def find_text_column(table: Table, name: str | None = None) -> str:
    """Find the named column, or else the one that its heading, or failing that its content, marks as the posts."""
    if name:
        if found := name if name in table.columns else find_column(table, [name]):
            return found
        raise unknown("column", name, table.columns)
    if len(table.columns) == 1:
        return table.columns[0]
    headed = {column: plain_name(heading) for column, heading in zip(table.columns, table.headings, strict=True)}
    worded = [column for column in table.columns if any(map(_has_letters, _cells(table, column)))]
    prose = {column: sum(map(_prose_length, _cells(table, column))) for column in worded}
    candidates = (
        [column for column in table.columns if headed[column] == "text"]
        or [column for column in worded if headed[column] in TEXT_NAMES and prose[column]]
        or [column for column in worded if prose[column]]
        or [column for column in worded if headed[column] in TEXT_NAMES]
    )
    ranked = sorted(candidates, key=lambda column: -prose.get(column, 0))
    rivals = [column for column in ranked if prose.get(column, 0) * CLEAR_LEAD >= prose.get(ranked[0], 0)]
    if len(rivals) == 1:
        return rivals[0]
    cause = f"could be in {' or '.join(map(repr, rivals[:4]))}" if rivals else f"is in none of {_listed(table)}"
    raise InputError(
        f"The text of {table.path.name} {cause}. Head one column 'text', or choose it (label has --text-column)."
    )


def find_label_column(table: Table) -> str:
    named = [column for column in table.columns if plain_name(column) in LABEL_NAMES]
    labelled = [column for column in table.columns if _holds_labels(table, column)]
    found = (
        [column for column in named if plain_name(column) == "label"]
        or [column for column in named if plain_name(column) == "sarcastic"]
        or [column for column in named if column in labelled]
        or named
        or [column for column in labelled if plain_name(column) in WEAK_LABEL_NAMES]
        # Under any other heading, 1 and 0 could mean anything.
        or [column for column in labelled if not any(table.headings)]
    )
    if len(found) == 1:
        return found[0]
    cause = f"could be in {' or '.join(map(repr, found))}" if found else f"are in none of {_listed(table)}"
    raise InputError(f"The labels of {table.path.name} {cause}. Head the right column 'label'.")


def _listed(table: Table) -> str:
    return f"its columns ({', '.join(column[:30] for column in table.columns[:12])})"


def _cells(table: Table, column: str) -> list[str]:
    position = table.columns.index(column)
    return [text for row in table.sample if (text := cell_text(row[position]).strip())]


def _holds_labels(table: Table, column: str) -> bool:
    cells = _cells(table, column)
    return any(map(is_label, cells)) and all(_label_word(cell) in _LABELS for cell in cells)


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _prose_length(text: str) -> int:
    """Count the letters in a cell of several words. An id, a link or a number has none."""
    several_words = len(text.split(maxsplit=1)) > 1 or _UNSPACED_SCRIPT.search(text)
    return sum(map(str.isalpha, text)) if several_words and not text.startswith(('{"', '["', "[{")) else 0
