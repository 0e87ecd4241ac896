"""Sorts the posts of a labelled table into groups by one column: by its values, or by the period of its dates."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from pydantic import BaseModel

from sarcdemo.errors import InputError
from sarcdemo.labelling import dates
from sarcdemo.labelling.formatting import counted
from sarcdemo.labelling.share import MIN_REVIEWED

DEFAULT_TOP = 60  # room for a year's week numbers
MAX_GROUPS = 1_000
MAX_CHOSEN_PERIODS = 31
BLANK, NOT_A_DATE = "(blank)", "(not a date)"
NUMBER = re.compile(r"-?\d+(\.\d+)?")
TIME_HEADING = re.compile(r"time|date|created|posted|utc|epoch", re.I)


class Grouping(BaseModel, frozen=True):
    """How to group. What is left out is worked out from the column."""

    column: str
    period: dates.Period | Literal["none"] | None = None
    order: dates.DateOrder | None = None
    top: int = DEFAULT_TOP  # the largest groups of values that are kept apart

    def value_of(self, cell: str) -> str:
        value = " ".join(cell.split())
        if self.period == "none":
            return value
        return dates.without_time(value, unix_times=bool(self.period or TIME_HEADING.search(self.column)))


@dataclass(frozen=True)
class Groups:
    members: dict[str, list[str]]  # each group's name, in the order to show them, with the values that it holds
    period: dates.Period | None = None
    notes: list[str] = field(default_factory=list)


def group(posts: Mapping[str, int], grouping: Grouping) -> Groups:
    """Group a column's values, given the number of posts with each."""
    filled = {value: count for value, count in posts.items() if value}
    if not filled:
        raise InputError(f"The column {grouping.column!r} is blank beside every post. Choose another.")
    dated = [] if grouping.period == "none" else [value for value in filled if dates.day_of(value)]
    if dated and (grouping.period or 2 * sum(filled[value] for value in dated) > sum(filled.values())):
        groups = _by_period(filled, dated, grouping)
    elif grouping.period in (None, "none"):
        groups = _by_value(filled, grouping.top)
    else:
        raise InputError(
            f"The column {grouping.column!r} has no dates such as 2024-03-18, so it has no {grouping.period}s. "
            "Leave the period out, or choose another column."
        )
    if "" in posts:
        groups.members.setdefault(BLANK, []).append("")
    return groups


def _by_value(posts: Mapping[str, int], top: int) -> Groups:
    spellings = defaultdict(list)
    for value, _ in Counter(posts).most_common():
        spellings[value.casefold()].append(value)
    by_size = sorted(spellings.values(), key=lambda values: (-sum(posts[value] for value in values), values[0]))
    kept, rest = (by_size[:top], by_size[top:]) if len(by_size) > top + 1 else (by_size, [])
    if all(NUMBER.fullmatch(values[0]) for values in kept):
        kept.sort(key=lambda values: float(values[0]))
    members, notes = {values[0]: values for values in kept}, []
    if mixed := next((values for values in kept if len(values) > 1), None):
        notes.append(
            f"Values that differ only in capitals are one group, such as {mixed[0]!r:.42} and {mixed[1]!r:.42}."
        )
    if rest:
        members.setdefault(f"({len(rest):,} others)", []).extend(value for values in rest for value in values)
        notes.append(f"The column has {len(by_size):,} values. All but the commonest {top:,} are counted together.")
    return Groups(members, None, notes)


def _by_period(posts: Mapping[str, int], dated: list[str], grouping: Grouping) -> Groups:
    order = grouping.order or dates.order_of(dated, grouping.column)
    days = {value: day for value in dated if (day := dates.day_of(value, order))}
    period = grouping.period if grouping.period in dates.PERIODS else _fitting_period(days, sum(posts.values()))
    members = defaultdict(list)
    for value in sorted(days, key=days.__getitem__):
        members[dates.PERIODS[period](days[value])].append(value)
    if len(members) > MAX_GROUPS:
        raise InputError(f"That makes {len(members):,} {period}s; the limit is {MAX_GROUPS:,}. Choose a longer period.")
    notes = [f"The dates are grouped by {period}{', from Monday' * (period == 'week')}."]
    if example := next((value for value in days if dates.YEAR_LAST.fullmatch(value)), None):
        notes.append(f"{example} was read as {days[example].day} {days[example]:%B %Y}.")
    if others := [value for value in posts if value not in days]:
        members[NOT_A_DATE] = others
        notes.append(f"No date could be read beside {counted(sum(map(posts.__getitem__, others)), 'post')}.")
    return Groups(dict(members), period, notes)


def _fitting_period(days: Mapping[str, date], posts: int) -> dates.Period:
    """Choose the shortest period that gives few groups of a useful size, or else the longest that gives several."""
    counts = {period: len(set(map(name, days.values()))) for period, name in dates.PERIODS.items()}
    several = [period for period, count in counts.items() if count > 1] or ["day"]
    most = min(MAX_CHOSEN_PERIODS, posts // MIN_REVIEWED)
    return next((period for period in several if counts[period] <= most), several[-1])
