"""The usual headings of a table of posts, and the usual words for its labels."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from sarcdemo.core import NON_SARCASTIC, SARCASTIC, Label
from sarcdemo.data.tables.table import Table, cell_text
from sarcdemo.errors import InputError


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


TEXT_NOUNS = _words(
    "text tweet post comment review body message content headline sentence utterance caption response reply feedback"
)
TEXT_NAMES = (
    TEXT_NOUNS
    | {f"{noun}{ending}" for noun in TEXT_NOUNS for ending in ("s", "text", "body", "content")}
    | _words("fulltext rawtext texte texto testo tekst kommentar commentaire comentario 文本 内容 评论")
)
LABEL_NAMES = _words("label labels goldlabel sarcastic issarcastic sarcasm issarcasm ironic isironic irony")

SARCASTIC_WORDS = _words("sarc sarcasm sarcastic irony ironic")
SINCERE_WORDS = _words("sincere literal") | {no + word for no in ("not", "non", "no") for word in SARCASTIC_WORDS}
# With TRUE and FALSE as a spreadsheet saves them in each of its languages.
_YES = _words(
    """1 yes y true t oui ja sí sì sim 是 vrai wahr verdadero verdadeiro vero waar prawda pravda sant sand sann tosi
    igaz doğru истина істина αληθεσ adevărat"""
)
_NO = _words(
    """0 no n false f non nein nee não 否 faux falsch falso onwaar fałsz nepravda falskt falsk usann epätosi hamis
    yanliş yanlış ложь хибність ψευδεσ fals"""
)
UNSURE_WORDS = _words("? unsure")
LABEL_WORDS: dict[str, Label | None] = {
    **dict.fromkeys(SARCASTIC_WORDS | _YES, SARCASTIC),
    **dict.fromkeys(SINCERE_WORDS | _NO, NON_SARCASTIC),
    **dict.fromkeys(["", *UNSURE_WORDS, "unknown", "na", "n/a", "#n/a", "nan", "null"]),
}
_ONE_ITEM_LIST = re.compile(r"""\[\s*(["']?)([^"',]*)\1\s*\]""")


def plain_name(heading: Any) -> str:
    """Strip a column's name of its case, spacing and punctuation."""
    return "".join(filter(str.isalnum, cell_text(heading).casefold()))


def label_value(cell: Any) -> str:
    """Return a label as it is written, or the one item of a list."""
    text = cell_text(cell).strip()
    return item[2].strip() if (item := _ONE_ITEM_LIST.fullmatch(text)) else text


def label_word(cell: Any) -> str:
    """Reduce a label to one spelling, so that "Not sarcastic" is "notsarcastic" and "1.0" is "1"."""
    word = unicodedata.normalize("NFKC", label_value(cell)).casefold().replace("\u2212", "-")
    word = re.sub(r"(?<=[a-z])[\s_-]+", "", word)
    return re.sub(r"^\+?(-?\d+)(?:[.,]0+)?(?:e\+?0+)?$", r"\1", word)


def is_label(cell: Any) -> bool:
    return LABEL_WORDS.get(label_word(cell)) is not None


def parse_label(cell: Any) -> Label | None:
    """Read a cell as a label: None if it is blank or says "unsure", and an InputError if it is anything else."""
    word = label_word(cell)
    if word not in LABEL_WORDS:
        raise InputError(
            f"{cell_text(cell)[:40]!r} is not a label. Use 1/0, yes/no, true/false or sarcastic/non-sarcastic."
        )
    return LABEL_WORDS[word]


def find_column(table: Table, names: Iterable[str]) -> str | None:
    """Find the column with the first of these names that the table has, in any case."""
    by_name = {plain_name(column): column for column in reversed(table.columns)}
    return next((by_name[plain_name(name)] for name in names if plain_name(name) in by_name), None)
