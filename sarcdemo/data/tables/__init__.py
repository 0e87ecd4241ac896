"""Users' tables, as people save them: the one reader and the one writer."""

from sarcdemo.data.tables.columns import find_column, parse_label
from sarcdemo.data.tables.reading import READABLE, read
from sarcdemo.data.tables.table import MAX_BYTES, MAX_ROWS, Row, Table, cell_text
from sarcdemo.data.tables.texts import text_reader
from sarcdemo.data.tables.writing import WRITABLE, check_fits, check_output, write

__all__ = [
    "MAX_BYTES",
    "MAX_ROWS",
    "READABLE",
    "WRITABLE",
    "Row",
    "Table",
    "cell_text",
    "check_fits",
    "check_output",
    "find_column",
    "parse_label",
    "read",
    "text_reader",
    "write",
]
