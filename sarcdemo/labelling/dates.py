"""Reads a column of dates, and names the day, week, month or year of each."""

import re
from collections.abc import Callable, Collection
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Literal

from dateutil import parser

from sarcdemo.errors import InputError

Period = Literal["day", "week", "month", "year"]
DateOrder = Literal["day-first", "month-first"]

PERIODS: dict[Period, Callable[[date], str]] = {  # each name sorts in order of time
    "day": date.isoformat,
    "week": lambda day: f"week of {day - timedelta(days=day.weekday())}",
    "month": lambda day: day.isoformat()[:7],
    "year": lambda day: day.isoformat()[:4],
}
TIME_OF_DAY = re.compile(
    r"(T|,? )\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([AaPp][Mm])? ?(Z|UTC|[A-Z]{2,3}T)?([+-]\d\d(:?\d\d)?)?"
)
UNIX_TIME = re.compile(r"(1\d{9})(\d{3}|\.\d+)?")  # in seconds or milliseconds
# A two-digit year counts only between slashes, since 1.2.10 is more likely an app's version.
YEAR_LAST = re.compile(r"(\d\d?)(?:[./-] ?(\d\d?)[./-] ?\d{4}|/(\d\d?)/\d\d)")
HAS_YEAR = re.compile(r"\b(19|20)\d\d\b|^\d\d?-[a-z]{3}-\d\d$", re.I)
MAX_DATE_CHARACTERS = 60


class AmbiguousDates(InputError):
    """The day cannot be told from the month."""


def without_time(cell: str, unix_times: bool) -> str:
    """Drop the time of day from a date, which keeps the day as it was written. Anything else comes back as it is."""
    if unix_times and (stamp := UNIX_TIME.fullmatch(cell)):
        return datetime.fromtimestamp(int(stamp[1]), UTC).date().isoformat()
    if len(cell) > MAX_DATE_CHARACTERS or ":" not in cell:
        return cell
    shorter = TIME_OF_DAY.sub(" ", cell).strip()
    return shorter if day_of(shorter) else cell


@lru_cache(maxsize=10_000)
def day_of(cell: str, order: DateOrder = "day-first") -> date | None:
    """Read a whole date. "May" and "2024-05" are none."""
    year_last = YEAR_LAST.fullmatch(cell)
    if len(cell) > MAX_DATE_CHARACTERS or not (year_last or HAS_YEAR.search(cell)):
        return None
    day_first = bool(year_last) and order == "day-first"
    try:  # the parser fills any missing part from its default
        first, second = (
            parser.parse(cell, default=datetime(2000 + n, n, n), dayfirst=day_first, ignoretz=True) for n in (1, 3)
        )
    except (ValueError, OverflowError):
        return None
    return first.date() if first == second else None


def order_of(cells: Collection[str], column: str) -> DateOrder:
    """Tell from the dates themselves whether 03/04/2024 is in April or in March."""
    found = [match for match in map(YEAR_LAST.fullmatch, cells) if match]
    numbers = {match[0]: (int(match[1]), int(match[2] or match[3])) for match in found}
    day_first = any(first > 12 for first, _ in numbers.values())
    month_first = any(second > 12 for _, second in numbers.values())
    unclear = [cell for cell, (first, second) in numbers.items() if first != second and max(first, second) <= 12]
    if day_first == month_first and unclear and (day_first or not all("." in cell for cell in unclear)):
        raise AmbiguousDates(f"In {column!r}, {unclear[0]} could have the day or the month first.")
    return "month-first" if month_first else "day-first"
