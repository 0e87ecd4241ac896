"""Recognises an export after a spreadsheet or a script has changed the case or spacing of its headings."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from sarcdemo.data.tables import Table
from sarcdemo.data.tables.columns import plain_name
from sarcdemo.data.votes.layout import Layout, Record, Vote

_HEADINGS = """id label annotator annotation_id annotations created_at updated_at lead_time was_cancelled answer accept
    options _annotator_id _session_id _timestamp Comments annotation annotation_agent status HITId WorkerId
    AssignmentStatus Reject Answer.taskAnswers"""
_BY_PLAIN_NAME = {plain_name(heading): heading for heading in _HEADINGS.split()}
_PREFIXED = re.compile(r"(input|answer)[._ ]+(.+)", re.IGNORECASE)  # Mechanical Turk's


def in_any_spelling(table: Table, recognise: Callable[[Table], Layout | None]) -> Layout | None:
    """Recognise the table under the tools' own spellings, and return a layout that uses the table's."""
    originals: dict[str, str] = {}
    has_workers = any(plain_name(column) in ("workerid", "hitid") for column in table.columns)
    for column in table.columns:
        name = _BY_PLAIN_NAME.get(plain_name(column), column.strip())
        if has_workers and (prefixed := _PREFIXED.fullmatch(name)):
            name = f"{prefixed[1].capitalize()}.{prefixed[2]}"
        originals[column if name in originals or name in table.columns else name] = column
    if tuple(originals) == table.columns:
        return recognise(table)
    if not (layout := recognise(replace(table, headings=tuple(originals)))):
        return None

    def votes(record: Record) -> Iterator[Vote]:
        for vote in layout.votes({name: record[column] for name, column in originals.items()}):
            yield replace(vote, answers={originals.get(name, name): each for name, each in vote.answers.items()})

    fields = [originals[name] for name in layout.fields]
    return replace(layout, fields=fields, votes=votes, person=originals.get(layout.person, layout.person))
