"""Finds the header in a grid of cells: below any title, and above a survey's further header rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest
from statistics import median_high

from sarcdemo.data.tables.columns import LABEL_NAMES, TEXT_NAMES, is_label, plain_name
from sarcdemo.data.tables.table import MAX_ROWS, SAMPLE_ROWS, Row, cell_text
from sarcdemo.errors import InputError

MAX_TITLE_ROWS = 20
VERDICT_HEADING = "sarcasm_score"  # marks the sheet and the header of a file that `label` wrote
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ T-]*(?:[AP]M|Z)?")
_ID = re.compile(r"(?=\S*\d)(?=\S*[^\W\d])\S{4,}|(?:@|https?://)\S+")
_SURVEY_CELL = re.compile(r'\{"ImportId".*|Response ?ID|Open-Ended Response')
_SURVEY_STARTS = ("StartDate", "EndDate", "RecordedDate", "Respondent ID", "RespondentID", "respondent_id")

Sample = dict[int, list[str]]  # the first rows that are not empty, by their number from 1


@dataclass(frozen=True)
class Header:
    headings: tuple[str, ...]  # all blank when the file has no header
    row: int  # its number from 1, or 0 when there is none
    start: int  # how many rows come before the data
    notes: tuple[str, ...]

    @property
    def known(self) -> bool:
        """Whether a heading is a usual name for the text or the label."""
        return _has_known_name(self.headings)


def is_empty(row: Row) -> bool:
    return not any(cell_text(cell).strip() for cell in row)


def take_sample(rows: Iterable[Row], header_row: int | None = None) -> Sample:
    sample: Sample = {}
    for number, row in enumerate(islice(rows, MAX_ROWS), 1):
        if number >= (header_row or 0) and not is_empty(row):
            sample[number] = [cell_text(cell) for cell in row]
            if len(sample) == SAMPLE_ROWS:
                break
    return sample


def find_header(sample: Sample, header_row: int | None = None) -> Header:
    """Returns the header in the row that was asked for, or else the one that the sample shows."""
    if header_row and header_row not in sample:
        raise InputError(f"Row {header_row:,} is empty, so it is not the header. Set --header-row to another row.")
    numbers, rows = list(sample), list(sample.values())
    ours = (at for at, row in enumerate(rows) if VERDICT_HEADING in row)
    top = next(ours, _count_titles(rows)) if header_row is None else 0
    number, first, below = numbers[top], rows[top], rows[top + 1 :]
    notes = [f"Skipped {_rows(top, 'title')} above the table. If that is wrong, set --header-row."] if top else []
    if header_row == 0 or (header_row is None and _is_data(first, below)):
        if header_row is None:
            notes.append(f"Found no header, so the first row is read as data. If it is one, set --header-row {number}.")
        return Header(("",) * len(first), 0, number - 1 if top else 0, tuple(notes))
    if further := _count_survey_rows(first, below):
        notes.append(f"Skipped {_rows(further, 'more header')} below the first, as survey tools write them.")
        first = [upper or lower for upper, lower in zip_longest(first, below[0], fillvalue="")]
    elif header_row is None and not _has_known_name(first) and (len(first) == 1 or _words(first) > 2):
        notes.append(f"Took {max(first, key=len)[:40]!r} as the heading. If it is a post, set --header-row 0.")
    return Header(tuple(first), number, numbers[top + further], tuple(notes))


def _rows(count: int, kind: str) -> str:
    return f"{count} {kind} row{'s' * (count > 1)}"


def _words(row: Sequence[str]) -> int:
    return max((len(cell.split()) for cell in row), default=0)


def _count_titles(rows: Sequence[Sequence[str]]) -> int:
    """Counts the rows above the header: titles, comments, and headings for groups of columns."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    width, margin = median_high(map(len, filled)), min(row.index(next(filter(str.strip, row))) for row in rows)
    for at, (cells, below) in enumerate(pairwise([*filled[: MAX_TITLE_ROWS + 1], []])):
        narrow = 2 * len(cells) <= width and rows[at][margin].strip()  # pandas leaves its first heading blank
        title = (narrow or cells[0].startswith("# ")) and not (len(cells) > 1 and _names_columns(cells))
        title = title or (cells[0].endswith(":") and len(cells) <= 2)
        groups = len(below) > len(cells) and _names_columns(below)
        if not (title or groups) or (len(cells) > 1 and _count_survey_rows(rows[at], rows[at + 1 :])):
            return at
    return 0


def _has_known_name(row: Sequence[str]) -> bool:
    beside_a_post = any(len(cell.split()) > 2 for cell in row)  # there, "sarcastic" is a label and not a heading
    headings = [cell for cell in row if not cell.rstrip().endswith((".", "!", "…"))]
    names = (plain_name(cell) for cell in headings if not (beside_a_post and is_label(cell)))
    return any(name in TEXT_NAMES or name in LABEL_NAMES for name in names)


def _names_columns(row: Sequence[str]) -> bool:
    """Whether a row has a usual heading and, unlike a row of data with the value "comment", no number or sentence."""
    return _has_known_name(row) and _words(row) <= 4 and not any(map(_NUMBER.fullmatch, row))


def _count_survey_rows(headings: Sequence[str], below: Sequence[Sequence[str]]) -> int:
    """Counts Qualtrics' rows of questions and of import ids, or SurveyMonkey's row of answer types."""
    marked = [count for count, row in enumerate(below[:2], 1) if any(map(_SURVEY_CELL.fullmatch, row))]
    # In any language, such a row has no date or id where the answers below it have one.
    undated = headings[0] in _SURVEY_STARTS and [any(map(str.isdigit, row[0])) for row in below[:2]] == [False, True]
    return max(marked, default=int(undated))


def _is_data(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    if _has_known_name(cells) or cells == [str(number) for number in range(max(len(cells), 2))]:  # pandas' headings
        return False
    if len(cells) == 1:
        return _words(cells) > 2 or cells[0].endswith((".", "!", "。", "！"))
    kinds = (_NUMBER.fullmatch, _ID.fullmatch, is_label)
    columns = [[cell.strip() for cell in column] for column in zip(row, *below, strict=False)]
    # For each column of numbers, ids or labels: whether its first cell is one too.
    alike = [bool(kind(top)) for top, *rest in columns for kind in kinds if all(map(kind, rest or [top]))]
    if alike:
        return any(alike) and (_words(cells) > 1 or not all(map(str.isascii, cells)))
    return any(len(cell.split()) > 4 and not cell.endswith(("?", ":")) for cell in cells)
