"""Reads the batch results of Amazon Mechanical Turk."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sarcdemo.core import SARCASTIC
from sarcdemo.data.tables import Table, cell_text
from sarcdemo.data.tables.columns import is_label, parse_label
from sarcdemo.data.votes.layout import Layout, Record, Vote, chosen, objects

PACKED = "Answer.taskAnswers"  # all of a form's answers, as JSON
TICKS = {"true": True, "false": False}


def recognise(table: Table) -> Layout | None:
    inputs = [column for column in table.columns if column.startswith("Input.")]
    if inputs and any(column.startswith("Answer.") for column in table.columns):
        fields = [column for column in table.columns if column in ("HITId", *inputs)]
        return Layout("Mechanical Turk", fields, _votes, "WorkerId")
    return None


def _votes(row: Record) -> Iterator[Vote]:
    cells = {column: cell for column, cell in row.items() if column.startswith("Answer.") and column != PACKED}
    for form in objects(row.get(PACKED)):
        cells |= dict(_flattened("Answer", form))
    # "Reject" is where a requester marks the work before uploading the file again.
    rejected = cell_text(row.get("AssignmentStatus")).casefold() == "rejected" or cell_text(row.get("Reject")).strip()
    yield Vote(row.get("WorkerId"), _answers(cells), rejected=bool(rejected))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _flattened(f"{name}.{key}", part)
    else:
        yield name, value


def _answers(cells: Record) -> dict[str, str]:
    """Join radio buttons, which have a true or false column each, such as `Answer.q.yes`, into one answer."""
    answers = {column: chosen(cell) for column, cell in cells.items()}
    buttons: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for column, answer in answers.items():
        question, _, option = column.removesuffix(".on").rpartition(".")
        if answer.casefold() in (*TICKS, ""):
            buttons[question][option] = column
    for question, options in buttons.items():
        if len({parse_label(option) == SARCASTIC for option in options if is_label(option)}) == 2:
            ticked = [option for option, column in options.items() if TICKS.get(answers.pop(column).casefold())]
            answers[question] = chosen(ticked)
    return answers
