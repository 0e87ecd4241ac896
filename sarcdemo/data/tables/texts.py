"""Takes a post's text from a row: the whole of it, and nothing that only stands in for one."""

from collections.abc import Callable

from sarcdemo.data.tables.table import Row, Table, cell_text

_REMOVED = ("[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]")
# As spreadsheets save them in English, German, French, Spanish, Italian, Portuguese and Dutch.
_ERROR_CELLS = """#N/A #NAME? #VALUE! #REF! #DIV/0! #NUM! #NULL! #SPILL! #CALC! #FIELD! #ERROR! #NV #WERT! #BEZUG!
    #ZAHL! #NOM? #VALEUR! #NOMBRE! #N/D #¿NOMBRE? #¡VALOR! #¡REF! #NOME? #VALORE! #RIF!
    #VALOR! #N/B #NAAM? #WAARDE!"""
NO_TEXT = frozenset((*_REMOVED, *_ERROR_CELLS.split()))
FULL_TEXT_NAMES = ("note_tweet.text", "extended_tweet.full_text", "full_text")  # X's, beside a `text` that is cut
SAME_START = 20  # characters that a full text shares with the cut one


def text_reader(table: Table, column: str) -> Callable[[Row], str]:
    """Returns a function that gives a row's post, or "" for a deleted post, an error cell or a JSON object or list."""
    position, parent = table.columns.index(column), column[: column.rfind(".") + 1]
    names = [parent + name for name in FULL_TEXT_NAMES] if column[len(parent) :] in ("text", "full_text") else []
    fuller = [table.columns.index(name) for name in names if name in table.columns and name != column]

    def text_of(row: Row) -> str:
        if not isinstance(text := row[position], str):
            text = "" if isinstance(text, dict | list) else cell_text(text)
        for other in fuller:  # often filled only in the rows that were cut
            if (full := cell_text(row[other])) and full.startswith(text[:SAME_START].rstrip(".… ")):
                text = full
                break
        return "" if text.strip() in NO_TEXT else text

    return text_of
