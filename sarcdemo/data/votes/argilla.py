"""Reads Argilla's records, as its Python client and its Hub datasets give them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from typing import Any

from sarcdemo.data.tables import Table, cell_text
from sarcdemo.data.votes.layout import Layout, Record, Vote, chosen, items, objects

TOOL = "Argilla"
UNFINISHED = ("draft", "discarded")
OWN_NAMES = {"responses", "suggestion", "suggestions", "vectors", "status", "_server_id", "inserted_at", "updated_at"}
FIRST_VERSIONS = {"annotation", "annotation_agent", "prediction", "prediction_agent", "multi_label", "explanation"}


def recognise(table: Table) -> Layout | None:
    columns = table.columns
    fields = [column for column in columns if not OWN_NAMES & set(column.split("."))]
    if {"annotation", "annotation_agent"} <= set(columns):
        repeated = {"inputs.text"} if "text" in columns else set()
        return Layout(
            TOOL, [each for each in fields if each not in FIRST_VERSIONS | repeated], _annotation, "annotation_agent"
        )
    nested = any(each.startswith("fields.") for each in columns) and any(
        each.startswith("responses") for each in columns
    )
    if nested or any(column.endswith(".responses.users") for column in columns):
        return Layout(TOOL, fields, _votes, "user_id")
    # A feedback dataset on the Hub has a column of responses for each question, beside that of its suggestion.
    if questions := [column for column in columns if f"{column}-suggestion" in columns]:
        fields = [each for each in fields if each not in questions and "-suggestion" not in each]
        return Layout(TOOL, fields, partial(_feedback, questions), "user_id")
    return None


def _annotation(record: Record) -> Iterator[Vote]:
    discarded = cell_text(record.get("status")).casefold() in UNFINISHED
    yield Vote(record["annotation_agent"], {} if discarded else {"annotation": chosen(record["annotation"])})


def _feedback(questions: list[str], record: Record) -> Iterator[Vote]:
    return _votes({f"responses.{question}": record[question] for question in questions})


def _votes(record: Record) -> Iterator[Vote]:
    answers: defaultdict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    for question, person, value, status in _responses(record):
        name, number = cell_text(person), 0
        while not name and question in answers[name, number]:  # responses with no user are not one person's
            number += 1
        answers[name, number][question] = "" if status in UNFINISHED else chosen(value)
    return (Vote(name, each) for (name, _), each in answers.items())


def _responses(record: Record) -> Iterator[tuple[str, Any, Any, Any]]:
    """Yield each response's question, user, value and status."""
    for column, cell in record.items():
        if column.endswith(".responses"):
            lists = (items(record.get(column + part)) for part in (".users", "", ".status"))
            yield from ((column, user, value, status) for user, value, status in zip_longest(*lists))
        elif column.partition(".")[0] == "responses":
            for each in objects(cell):
                values = each["values"] if isinstance(each.get("values"), dict) else {column: each}
                for question, answer in values.items():
                    value = answer.get("value") if isinstance(answer, dict) else answer
                    yield question, each.get("user_id"), value, each.get("status")
