"""Takes a post's text from a row: the whole of it, and nothing that only stands in for one."""

import re
from collections.abc import Callable

from sarcdemo.data.tables.columns import plain_name
from sarcdemo.data.tables.table import Row, Table, cell_text

_REMOVED = ("[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]", "[ Removed by moderator ]")
# As spreadsheets save them in English, German, French, Spanish, Italian, Portuguese, Dutch, Polish and Russian.
_ERROR_CELLS = """#N/A #NAME? #VALUE! #REF! #DIV/0! #NUM! #NULL! #SPILL! #CALC! #FIELD! #ERROR! #BLOCKED! #GETTING_DATA
    #NV #WERT! #BEZUG! #ZAHL! #NOM? #VALEUR! #NOMBRE! #N/D #¿NOMBRE? #¡VALOR! #¡REF! #¡DIV/0! #NOME? #VALORE! #RIF!
    #VALOR! #N/B #NAAM? #WAARDE! #N/D! #NAZWA? #ARG! #ADR! #Н/Д #ИМЯ? #ЗНАЧ! #ССЫЛКА!"""
NO_TEXT = frozenset((*_REMOVED, *_ERROR_CELLS.split()))
_FULL = ("note_tweet.text", "extended_tweet.full_text", "full_text", "text_full")
FULL_TEXT_NAMES = (*_FULL, *(f"retweeted_status.{name}" for name in (*_FULL, "text")))  # beside a truncated `text`
SAME_START = 20  # characters that a full text shares with the truncated one
_RETWEET = re.compile(r"RT @\w+: ")


def full_text_columns(table: Table, column: str) -> list[str]:
    """Lists the columns that may hold the whole of a post that is truncated in `column`."""
    parent = column[: column.rfind(".") + 1]
    if plain_name(column[len(parent) :]) not in ("text", "fulltext"):
        return []
    wanted = {plain_name(parent + name) for name in FULL_TEXT_NAMES}
    return [name for name in table.columns if name != column and plain_name(name) in wanted]


def text_reader(table: Table, column: str) -> Callable[[Row], str]:
    """Returns a function that gives a row's post, or "" for a deleted post, an error cell or a JSON object or list."""
    position, *fuller = map(table.columns.index, (column, *full_text_columns(table, column)))

    def text_of(row: Row) -> str:
        if not isinstance(text := row[position], str):
            text = "" if isinstance(text, dict | list) else cell_text(text)
        if fuller:
            text = _in_full(text, [cell_text(row[other]) for other in fuller])
        return "" if text.strip() in NO_TEXT else text

    return text_of


def _in_full(text: str, others: list[str]) -> str:
    """Returns the other text that starts as this one does. Often only the truncated rows have one."""
    credit = found[0] if (found := _RETWEET.match(text)) else ""
    start = text[len(credit) :][:SAME_START].rstrip(".… ")
    fuller = (credit + other.removeprefix(credit) for other in others if other)
    return max((full for full in fuller if full.startswith(credit + start)), key=len, default=text)
