"""The share of each group of a finished job's posts, with its plot."""

from functools import lru_cache
from math import ceil
from pathlib import Path
from typing import Any

from sarcdemo.data.columns.headings import VERDICT_COLUMNS
from sarcdemo.data.tables.table import Stamp, stamp_of
from sarcdemo.errors import InputError, SarcdemoError, one_line
from sarcdemo.files import validated
from sarcdemo.labelling import review
from sarcdemo.labelling.breakdown import Breakdown, ColumnTally, break_down, tally_column
from sarcdemo.labelling.dates import PERIODS, AmbiguousDates
from sarcdemo.labelling.groups import Grouping
from sarcdemo.labelling.tally import Summary
from sarcdemo.ui import markup


def columns_of(summary: Summary) -> list[str]:
    """List the columns that the job's file can be grouped by."""
    try:
        columns = review.read_output(Path(summary.output), summary.text_column, summary.context_column).table.columns
    except SarcdemoError:  # it was moved, or changed since
        return []
    return [name for name in columns if name not in (*VERDICT_COLUMNS, summary.text_column, summary.context_column)]


def draw(summary: Summary, column: str, period: str, order: str) -> str:
    asked = {"column": column, "period": period or None, "order": order or None}
    grouping, output = validated(Grouping, asked, "The grouping"), Path(summary.output)
    shown: dict[str, Any] = {"periods": PERIODS, "period": period, "order": order, "asks_order": bool(order)}
    try:
        if not output.is_file():
            raise review.changed(output)
        tally = _tallied(output, summary.text_column, summary.context_column, grouping, stamp_of(output))
        review.check_unchanged(summary, tally.summary.sample)
        breakdown = break_down(tally, review.SavedReview(summary).finished_answers())
    except InputError as error:
        shown["asks_order"] |= isinstance(error, AmbiguousDates)
        return str(markup.render("label/groups.html", breakdown=None, problem=one_line(error), **shown))
    return str(markup.render("label/groups.html", breakdown=breakdown, problem="", end=_axis_end(breakdown), **shown))


@lru_cache(maxsize=2)
def _tallied(output: Path, text: str | None, context: str | None, grouping: Grouping, stamp: Stamp) -> ColumnTally:
    """Read the file once for a column. The stamp only ends the caching when the file changes."""
    return tally_column(review.read_output(output, text, context), grouping)


def _axis_end(breakdown: Breakdown) -> float:
    highest = max((rate.high for each in breakdown.groups for rate in (each.raw, each.corrected) if rate), default=1)
    return max(ceil(highest * 5), 1) / 5
