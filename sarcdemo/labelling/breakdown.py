"""The sarcastic share of each group of a labelled table.

The reviewed posts that fall in a group are a random sample of it, so each group is corrected from its own alone. No
group borrows another's correction: a detector can be wrong about one brand and right about the next.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sarcdemo.core import SARCASTIC
from sarcdemo.data import posts
from sarcdemo.data.columns.headings import named_column
from sarcdemo.labelling.dates import Period
from sarcdemo.labelling.formatting import counted
from sarcdemo.labelling.groups import Grouping, group
from sarcdemo.labelling.review import Answer, tallied
from sarcdemo.labelling.share import MIN_REVIEWED, Rate, Share, corrected_share
from sarcdemo.labelling.tally import Summary, Tally, signals_of

RAW = (
    "A raw share counts the detector's verdicts, and can be far from the truth. Its 95% interval shows only how much "
    "a group of that size varies by chance, and leaves out the detector's mistakes, which can differ between groups."
)
CORRECTED = (
    "A corrected share comes from the blind review of that group's own posts, and its 95% interval covers the "
    "detector's mistakes. Compare corrected shares only with each other."
)
MANY = "About one interval in twenty misses, so among many groups the highest and the lowest may be so by chance."
MANY_GROUPS = 10


@dataclass(slots=True)
class Counts:
    posts: int = 0
    verdicts: int = 0
    sarcastic: int = 0
    signal: float = 0.0  # summed over the posts


@dataclass(frozen=True)
class GroupShare:
    group: str
    posts: int
    verdicts: int
    sarcastic: int
    raw: Rate | None  # None without a verdict
    reviewed: int
    corrected: Share | None  # None until enough of its posts are reviewed
    review_needed: int | None  # how far down the sample the review must go to correct it; None if it never gets there

    @property
    def is_small(self) -> bool:
        return self.verdicts < MIN_REVIEWED

    def raw_words(self) -> str:
        return f"{self.raw.words()}{', few posts' * self.is_small}" if self.raw else "no verdicts"

    def corrected_words(self) -> str:
        if self.corrected:
            return f"{self.corrected.words()}, {self.reviewed:,} reviewed"
        least = min(MIN_REVIEWED, self.posts)
        return f"not yet, {self.reviewed} of {least} reviewed" if self.reviewed < least else "all undecided"


@dataclass(frozen=True)
class Breakdown:
    column: str
    period: Period | None
    groups: list[GroupShare]
    notes: list[str]
    has_review: bool

    def record(self) -> dict[str, Any]:
        groups = [asdict(each) for each in self.groups]
        return {"column": self.column, "period": self.period, "groups": groups, "notes": self.notes}


@dataclass(frozen=True)
class ColumnTally:
    """A labelled table's counts for each value of one column. It is all that needs a pass over the file."""

    grouping: Grouping
    summary: Summary
    counts: dict[str, Counts]
    sampled_values: list[str]  # of the posts in the summary's sample, in order


def tally_column(file: posts.PostFile, grouping: Grouping) -> ColumnTally:
    grouping = grouping.model_copy(update={"column": named_column(file.table, grouping.column, "by")})
    tally, by_value = Tally(), defaultdict[str, Counts](Counts)
    values: dict[int, str] = {}
    for row, label, signal in tallied(file, tally):
        value = grouping.value_of(row.text_in(grouping.column))
        counts = by_value[value]
        counts.posts += 1
        counts.verdicts += label is not None
        counts.sarcastic += label == SARCASTIC
        counts.signal += signal
        if tally.drew_last:
            values[tally.rows] = value
    summary = tally.summary(str(file.table.path), [], file.reading.columns)
    return ColumnTally(grouping, summary, dict(by_value), [values[drawn.row] for drawn in summary.sample])


def break_down(column: ColumnTally, answers: Sequence[Answer] = ()) -> Breakdown:
    """Give each group's raw share, and its corrected one where the review has reached enough of its posts."""
    groups = group({value: counts.posts for value, counts in column.counts.items()}, column.grouping)
    shares = [_share(name, values, column, answers) for name, values in groups.members.items()]
    notes = [*groups.notes, *_cautions(shares)]
    return Breakdown(column.grouping.column, groups.period, shares, notes, bool(answers))


def _share(name: str, values: Sequence[str], column: ColumnTally, answers: Sequence[Answer]) -> GroupShare:
    each = [column.counts[value] for value in values]
    size, verdicts = sum(counts.posts for counts in each), sum(counts.verdicts for counts in each)
    sarcastic, mean_signal = sum(counts.sarcastic for counts in each), sum(counts.signal for counts in each) / size
    members, least = set(values), min(MIN_REVIEWED, size)
    places = [place for place, value in enumerate(column.sampled_values) if value in members]
    truths = [answers[place] and answers[place] == SARCASTIC for place in places if place < len(answers)]
    corrected = None
    if len(truths) >= least and any(truth is not None for truth in truths):
        signals = signals_of([column.summary.sample[place] for place in places[: len(truths)]])
        corrected = corrected_share(truths, signals, mean_signal, size)
    needed = places[least - 1] + 1 if len(places) >= least else None
    return GroupShare(name, size, verdicts, sarcastic, Rate.of(sarcastic, verdicts), len(truths), corrected, needed)


def _cautions(shares: Sequence[GroupShare]) -> list[str]:
    lacking = [each for each in shares if not each.corrected]
    notes = [RAW, *[CORRECTED] * (len(lacking) < len(shares))]
    if lacking:
        which = "Every group has" if len(lacking) == len(shares) else f"{len(lacking):,} of the groups can show"
        notes.append(f"{which} only a raw share. To be corrected, a group needs {MIN_REVIEWED} of its posts reviewed.")
    if reach := [each.review_needed for each in lacking if each.review_needed]:
        notes[-1] += f" A review of {counted(max(reach), 'post')} in all would correct {len(reach):,} of them."
    if never := Counter(each.review_needed for each in lacking)[None]:
        notes.append(
            f"The sample has too few posts from {counted(never, 'group')}. "
            "To correct such a group, label and review its rows as a file of their own."
        )
    return notes + [MANY] * (len(shares) >= MANY_GROUPS)
