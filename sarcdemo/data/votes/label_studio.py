"""Reads Label Studio's exports: JSON, which has a task a record, and JSON-MIN and CSV, which have a vote a row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from sarcdemo.data.columns.text import prose_columns
from sarcdemo.data.tables import Table, cell_text
from sarcdemo.data.tables.columns import LABEL_NAMES, is_label, plain_name
from sarcdemo.data.votes.layout import (
    VOTE_ID,
    VOTE_TIME,
    Layout,
    Record,
    Vote,
    chosen,
    is_about_sarcasm,
    objects,
    parsed,
)

TOOL = "Label Studio"
OWN = "sarcdemo"  # the key in a result's `meta` under which our export keeps the event
BOOKKEEPING = ("annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement", "was_cancelled")


def recognise(table: Table) -> Layout | None:
    columns = table.columns
    data = [column for column in columns if column.startswith(("data.", "meta."))]
    if data and {"annotations", "completions"} & set(columns):
        return Layout(TOOL, [column for column in columns if column in ("id", *data)], _annotations, "completed_by")
    if "annotator" in columns and {"annotation_id", "lead_time"} & set(columns):
        answered, unclear = _questions(table)
        others = {*BOOKKEEPING, *answered, *(f"{question}.choices" for question in (*answered, *unclear))}
        return Layout(TOOL, [each for each in columns if each not in others], partial(_row, [*answered, *unclear]))
    return None


def _annotations(task: Record) -> Iterator[Vote]:
    for annotation in objects(task.get("annotations") or task.get("completions")):
        person, answers, details = annotation.get("completed_by"), {}, _details(annotation, "id")
        if isinstance(person, dict):
            person = person.get("id", person.get("email"))  # the id, which is all that the other formats give
        for result in [] if annotation.get("was_cancelled") else objects(annotation.get("result")):
            if (answer := _answer(result.get("value"))) is None:
                continue
            answers[cell_text(result.get("from_name")) or "label"] = answer
            event = meta.get(OWN) if isinstance(meta := result.get("meta"), dict) else None
            if isinstance(event, dict) and event.get("label") == answer:  # or else someone has changed it since
                person = event.get("annotator_id")
                details |= {f"{OWN}.{name}": value for name, value in event.items() if name != "label"}
        reviews = objects(annotation.get("reviews"))
        yield Vote(
            person, answers, details, rejected=bool(reviews) and not any(each.get("accepted") for each in reviews)
        )


def _answer(value: Any) -> str | None:
    """Read a choice or a rating of the whole post. A span of its text, or a comment, is no answer."""
    if not isinstance(value, dict) or "start" in value:
        return None
    if paths := value.get("taxonomy"):
        return chosen([path[0] for path in paths if isinstance(path, list) and path])
    return next((chosen(value[key]) for key in ("choices", "rating") if key in value), None)


def _details(record: Record, id_key: str) -> dict[str, Any]:
    return {VOTE_ID: record.get(id_key), VOTE_TIME: record.get("updated_at") or record.get("created_at")}


def _row(questions: Sequence[str], row: Record) -> Iterator[Vote]:
    answers = {question: _cell(row, question) for question in questions}
    is_vote = _is_annotated(row) and cell_text(row.get("was_cancelled")).casefold() != "true"
    yield Vote(row["annotator"], answers if is_vote else {}, _details(row, "annotation_id"))


def _cell(row: Record, question: str) -> str:
    cell = parsed(row.get(f"{question}.choices") or row.get(question))
    return chosen(cell.get("choices") if isinstance(cell, dict) else cell)


def _is_annotated(row: Record) -> bool:
    return any(cell_text(row.get(column)) for column in ("annotator", "annotation_id"))


def _questions(table: Table) -> tuple[list[str], list[str]]:
    """List the columns that hold answers, and those that hold either answers or labels that were uploaded.

    Nothing marks either in these formats. But what was uploaded is the same in every row of its task, and is there
    even if nobody has answered.
    """
    others = {*BOOKKEEPING, "id", *prose_columns(table, table.columns)}
    names = list(dict.fromkeys(each.removesuffix(".choices") for each in table.columns if each not in others))
    values: defaultdict[str, set[str]] = defaultdict(set)
    first: dict[tuple[str, str], str] = {}
    varying, uploaded = set(), set()
    for number, row in enumerate(table.records()):
        for name in names:
            if value := _cell(row, name):
                values[name].add(value)
                if not _is_annotated(row):
                    uploaded.add(name)
                elif first.setdefault((cell_text(row.get("id", number)), name), value) != value:
                    varying.add(name)

    def is_headed(name: str) -> bool:
        return plain_name(name) in LABEL_NAMES or is_about_sarcasm(name, values[name])

    answered = [name for name in names if name in varying]
    if any(map(is_headed, answered)):
        return answered, []
    rest = [name for name in names if name not in varying | uploaded and values[name]]
    return answered, [name for name in rest if is_headed(name) or all(map(is_label, values[name]))]
