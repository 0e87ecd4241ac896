"""Reads what Prodigy's `db-out` writes."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from sarcdemo.core import SARCASTIC, label_of
from sarcdemo.data.tables import Table, cell_text
from sarcdemo.data.tables.columns import is_label, parse_label
from sarcdemo.data.votes.layout import VOTE_TIME, Layout, Record, Vote, chosen, items, objects

ANSWERS = {"accept", "reject", "ignore"}
OWN_KEYS = {"answer", "label", "accept", "options", "config", "spans", "tokens", "score", "priority", "versions"}


def recognise(table: Table) -> Layout | None:
    if "answer" not in table.columns or not {"label", "accept"} & set(table.columns):
        return None
    answers = {cell_text(row[table.columns.index("answer")]).strip().casefold() for row in table.sample} - {""}
    if not answers or answers - ANSWERS:
        return None
    fields = [each for each in table.columns if each.partition(".")[0] not in OWN_KEYS and not each.startswith("_")]
    return Layout("Prodigy", [each for each in fields if each != "annotator"], _votes, "_annotator_id")


def _votes(task: Record) -> Iterator[Vote]:
    time = None
    with suppress(TypeError, ValueError, OverflowError, OSError):
        time = datetime.fromtimestamp(float(task.get("_timestamp", "")), UTC)
    person = task.get("_annotator_id") or task.get("_session_id") or task.get("annotator")
    yield Vote(person, {"label": _label(task)}, {VOTE_TIME: time})


def _label(task: Record) -> str:
    answer = cell_text(task["answer"]).strip().casefold()
    if task.get("options") or items(task.get("accept")):
        return _choice(task) if answer == "accept" else ""
    # The person was shown one label, and asked whether it is right.
    shown = cell_text(task.get("label")).strip()
    if answer == "reject" and shown:
        return label_of(parse_label(shown) != SARCASTIC) if is_label(shown) else f"not {shown}"
    return shown if answer == "accept" else ""


def _choice(task: Record) -> str:
    # An option's id may be its position, where 0 and 1 do not mean no and yes.
    names = {
        cell_text(key := each.get("id")): key if isinstance(key, str) and not key.isdigit() else each.get("text", key)
        for each in objects(task.get("options"))
    }
    names |= {
        cell_text(each.get("id")): each["text"] for each in objects(task.get("options")) if is_label(each.get("text"))
    }
    ticked = [names.get(cell_text(each), each) for each in items(task.get("accept"))]
    offered = {parse_label(name) for name in names.values() if is_label(name)}
    if offered == {SARCASTIC} and task.get("config.choice_style") != "single" and not any(map(is_label, ticked)):
        return label_of(False)  # its box was left empty
    return chosen(ticked)
