"""Reads Prolific's results: a row for each participant's answer, or numbered columns for each annotator of a row."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from sarcdemo.data.columns.headings import first_cells
from sarcdemo.data.tables import Table, cell_text, find_column
from sarcdemo.data.tables.columns import LABEL_NAMES, is_label, plain_name
from sarcdemo.data.votes.layout import VOTE_TIME, Layout, Record, Vote, chosen

TOOL = "Prolific"
VOID = ("rejected", "returned", "timedout", "screenedout")  # a submission's status
BOOKKEEPING = ("studyid", "sessionid", "submissionid")
PERSON_PARTS, TIME_PARTS = ("id", "participantid", "name"), ("timestamp", "time")
_NUMBERED = re.compile(r"((?:annotator|rater|coder|worker|judge|reviewer)\d+)(.*)")

Parts = Mapping[str, Mapping[str, str]]  # each annotator's columns, by the rest of their heading


def recognise(table: Table) -> Layout | None:
    person, status = find_column(table, ["prolific_pid", "prolific_id"]), find_column(table, ["status"])
    if not person and find_column(table, ["submission_id"]):
        person = find_column(table, ["participant_id"])
    if not person:
        return _side_by_side(table)
    fields = [each for each in table.columns if each not in (person, status) and plain_name(each) not in BOOKKEEPING]

    def votes(row: Record) -> Iterator[Vote]:
        yield Vote(row[person], rejected=status is not None and plain_name(row[status]) in VOID)

    return Layout(TOOL, fields, votes, person)


def _side_by_side(table: Table) -> Layout | None:
    """Recognise `Annotator1_ID`, `Annotator1_Response` and so on, or a spreadsheet's `rater 1`, `rater 2`."""
    people: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for column in table.columns:
        if numbered := _NUMBERED.fullmatch(plain_name(column)):
            people[numbered[1]][numbered[2]] = column
    columns = [column for parts in people.values() for column in parts.values()]
    fields = [column for column in table.columns if column not in columns]
    if any("response" in parts and parts.keys() & set(PERSON_PARTS) for parts in people.values()):
        return Layout(TOOL, fields, partial(_votes, people))
    has_votes = len(people) > 1 and any(is_label(cell) for column in columns for cell in first_cells(table, column))
    if has_votes and not LABEL_NAMES & set(map(plain_name, fields)):  # which would be the label that they settled on
        return Layout("a table with a column for each annotator", fields, partial(_votes, people), local_names=True)
    return None


def _votes(people: Parts, row: Record) -> Iterator[Vote]:
    for heading, parts in people.items():
        cells = {part: row[column] for part, column in parts.items()}
        answers = {
            part or "label": chosen(cell) for part, cell in cells.items() if part not in PERSON_PARTS + TIME_PARTS
        }
        if any(answers.values()):
            person = next((cells[part] for part in PERSON_PARTS if cell_text(cells.get(part))), None)
            time = next((cells[part] for part in TIME_PARTS if part in cells), None)
            yield Vote(person if cells.keys() & set(PERSON_PARTS) else heading, answers, {VOTE_TIME: time})
