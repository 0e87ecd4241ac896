"""Finds the header in a grid of cells, below any title."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from sarcdemo.data.tables.columns import LABEL_NAMES, TEXT_NAMES, is_label, plain_name
from sarcdemo.data.tables.table import Row, cell_text

MAX_TITLE_ROWS = 20
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ T-]*")


@dataclass(frozen=True)
class Header:
    headings: tuple[str, ...]  # all blank when the file has no header
    start: int  # how many rows that are not empty come before the data
    known: bool = False  # one of the headings is a usual name for the text or the label

    @property
    def notes(self) -> tuple[str, ...]:
        titles = self.start - any(self.headings)
        skipped = [f"Skipped {titles} title row{'s' * (titles > 1)} above the table."] if titles else []
        if not any(self.headings):
            return (*skipped, "Found no header, so the first row is read as data.")
        if len(self.headings) == 1 and not self.known:
            return (*skipped, f"Took {self.headings[0][:40]!r} as the heading. If it is a post, put 'text' above it.")
        return tuple(skipped)


def is_empty(row: Row) -> bool:
    return not any(cell_text(cell).strip() for cell in row)


def find_header(sample: Sequence[Row]) -> Header:
    """`sample` holds the first rows that are not empty."""
    rows = [[cell_text(cell) for cell in row] for row in sample]
    filled = [[position for position, cell in enumerate(row) if cell.strip()] for row in rows]
    width, margin = median_high(map(len, filled)), min(cells[0] for cells in filled)
    top = range(min(len(rows), MAX_TITLE_ROWS + 1))

    def is_comment(number: int) -> bool:
        row = rows[number]
        heads_the_table = len(filled[number]) >= width > 1 and _has_known_name(row, first=False)
        return row[filled[number][0]].strip().startswith("# ") and not heads_the_table

    def is_title(number: int) -> bool:
        first = rows[number][filled[number][0]].strip()
        alone = filled[number] == [margin] and width > 1
        return alone or (len(filled[number]) <= 2 and first.endswith(":")) or is_comment(number)

    for number in top:
        above_are_titles = all(
            is_title(each) or len(filled[each]) < max(len(filled[number]), 2) for each in range(number)
        )
        if _has_known_name(rows[number], first=number == 0) and above_are_titles and not is_title(number):
            return Header(tuple(rows[number]), number + 1, known=True)
    number = next((number for number in top if not is_title(number)), 0)
    # A title may fill a few cells, such as a date and an author.
    wide = next((each for each in top[number:] if 2 * len(filled[each]) > width), number)
    if _heads_numbers(rows[wide], rows[wide + 1 :]):
        number = wide
    if _is_data(rows[number], rows[number + 1 :]):
        return Header(("",) * len(rows[number]), number)
    return Header(tuple(rows[number]), number + 1)


def _has_known_name(row: Sequence[str], first: bool) -> bool:
    # Further down, "comment" may as well be a value in a row of data; such a row has numbers or sentences too.
    plausible = first or not any(_NUMBER.fullmatch(cell) or len(cell.split()) > 4 for cell in row)
    beside_a_post = any(len(cell.split()) > 2 for cell in row)  # there, "sarcastic" is a label and not a heading
    headings = [cell for cell in row if not cell.rstrip().endswith((".", "!", "…"))]
    names = (plain_name(cell) for cell in headings if not (beside_a_post and is_label(cell)))
    return plausible and any(name in TEXT_NAMES or name in LABEL_NAMES for name in names)


def _heads_numbers(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row has no number, yet stands above a column of them."""
    columns = ([other[at].strip() for other in below if at < len(other)] for at, cell in enumerate(row) if cell.strip())
    return not any(_NUMBER.fullmatch(cell.strip()) for cell in row) and any(
        column and all(map(_NUMBER.fullmatch, column)) for column in columns
    )


def _is_data(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    if len(cells) == 1:
        return len(cells[0].split()) > 2 or cells[0].endswith((".", "!", "。", "！"))
    if cells == [str(number) for number in range(len(cells))]:  # what pandas heads unnamed columns with
        return False
    has_sentence = any(len(cell.split()) > 1 or not cell.isascii() for cell in cells)
    return has_sentence and any(
        all(alike(other[position].strip()) for other in (row, *below) if position < len(other))
        for position in range(len(row))
        for alike in (_NUMBER.fullmatch, is_label)
    )
