"""Reads the fields of an annotation that only our own records have, such as its source and its verdicts."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Any

from sarcdemo.annotation.checks import MAX_NOTE_CHARACTERS, check_words
from sarcdemo.annotation.flags import KINDS
from sarcdemo.core import LABELS, SARCASTIC, Verdict
from sarcdemo.data import posts
from sarcdemo.data.tables.columns import LABEL_WORDS, label_word
from sarcdemo.errors import InputError, unknown
from sarcdemo.storage.annotations.events import LABELLING_SOURCES
from sarcdemo.storage.annotations.sampling import OTHER, SAMPLINGS

SOURCES = (*LABELLING_SOURCES, "undo")


def _source(cell: str) -> str:
    if (source := cell.strip().casefold() or "flag") not in SOURCES:
        raise unknown("source", cell[:40], LABELLING_SOURCES)
    return source


def _kind(cell: str) -> str:
    if (kind := cell.strip()) and kind not in KINDS:
        raise unknown("kind", kind[:40], KINDS)
    return kind


def _sampling(cell: str) -> str:
    """Read how a post was chosen. Any word but ours, such as "keyword", says that it was not at random."""
    word = cell.strip().casefold()
    return word if word in (*SAMPLINGS, "") else OTHER


def _rating(cell: str) -> str:
    if not (found := re.fullmatch(r"([1-5])([.,]0+)?", cell.strip())):
        raise InputError(f"study_rating is {cell[:40]!r}. Write a whole number from 1 to 5, or leave it empty.")
    return found[1]


def _is_true(cell: str) -> bool:
    return LABEL_WORDS.get(label_word(cell)) == SARCASTIC  # which knows TRUE in a spreadsheet's own language


def utc_time(cell: str) -> str:
    if not cell.strip():
        return ""
    try:
        time = datetime.fromisoformat(cell.strip())
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")
    except (ValueError, OverflowError):
        raise InputError(f"created_at is {cell[:40]!r}. Write it as 2026-03-31T14:05:00Z, or leave it empty.") from None


def _predictions(cell: str) -> list[dict[str, Any]]:
    try:
        records = json.loads(cell.strip() or "[]")
        verdicts = [Verdict.from_record(record) for record in records]
        if isinstance(records, list) and all(
            isinstance(each.detector, str) and each.prediction.label in (*LABELS, None) for each in verdicts
        ):
            return records
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    raise InputError("Its predictions are not as an export writes them. Empty that cell, or remove the column.")


PARSERS: dict[str, Callable[[str], Any]] = {
    "source": _source,
    "created_at": utc_time,
    "kind": _kind,
    "note": lambda cell: check_words("note", cell, MAX_NOTE_CHARACTERS),
    "wrote_it": _is_true,
    "flagged": str,
    "origin": str,
    "predictions": _predictions,
    "undoes": str.strip,
    "undone": _is_true,
    "sampling": _sampling,
    **dict.fromkeys(("study_position", "study_seconds", "study_reason"), str.strip),
    "study_rating": _rating,
    "study_rewording": lambda cell: check_words("rewording", cell, MAX_NOTE_CHARACTERS),
}
_IN_ANY_RECORD = ("kind", "note", "wrote_it", "sampling")


def own_columns(file: posts.PostFile) -> dict[str, str]:
    """Find the columns of plain records that mean what an export's do. A name alone does not make a column ours.

    `source` must hold our sources, and not a platform's name. Only beside it is `created_at` the time of the vote.
    """
    taken = vars(file.reading.columns).values()
    found = {name: column for name in PARSERS if (column := file.column(name)) and column not in taken}
    cells: dict[str, set[str]] = {name: set() for name in found}
    for row in file.rows() if found else ():
        for name, column in found.items():
            cells[name].add(row.text_in(column))
    sources = {cell.strip().casefold() for cell in cells.get("source", ())} - {""}
    # A slip such as "reviw" among our sources is an error in that row.
    if sources & set(SOURCES) and all(get_close_matches(each, SOURCES, cutoff=0.8) for each in sources):
        return {name: column for name, column in found.items() if name == "source" or _all_parse(name, cells[name])}
    return {name: column for name, column in found.items() if name in _IN_ANY_RECORD and _all_parse(name, cells[name])}


def _all_parse(name: str, cells: set[str]) -> bool:
    try:
        for cell in cells:
            PARSERS[name](cell)
    except InputError:
        return False
    return True
