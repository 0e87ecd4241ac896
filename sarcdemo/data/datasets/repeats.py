"""Settles a post that a labelled table has in several rows: as several people's votes, or as several tasks."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from sarcdemo.core import Label, Post
from sarcdemo.data.posts import PostFile, PostRow
from sarcdemo.data.read_options import Question, listed

NOISE_SHARE = 0.02  # of the posts: real benchmarks have a few, such as "Yeah.", with both labels
MAX_TASKS = 10


class LabelledRow(NamedTuple):
    row: PostRow
    post: Post  # without its picture
    label: Label
    split: str | None
    picture_key: str  # a hash of its picture's cell, or ""


Group = list[LabelledRow]  # the rows of one post


def settle_repeats(file: PostFile, rows: list[LabelledRow]) -> list[LabelledRow]:
    """Give each post its majority's label where the rows are votes. Otherwise keep them, or ask if many disagree."""
    by_post: defaultdict[Hashable, Group] = defaultdict(list)
    for each in rows:
        by_post[each.post, each.picture_key, each.split].append(each)
    groups = list(by_post.values())
    torn = [group for group in groups if _disagree(group)]
    rule = file.options.repeats
    if not rule:
        # One person's opposite labels are no votes either.
        unexplained = [group for group in torn if any(map(_disagree, _by(group, file.annotator_column)))]
        if len(unexplained) > NOISE_SHARE * len(groups) and (question := _question(file, rows, unexplained)):
            raise question
        rule = "majority" if file.annotator_column else "keep"
    if rule == "majority" and len(groups) < len(rows):
        return _majorities(file, groups)
    if torn:
        file.reading.notes.append(f"Kept every row, though {_posts(len(torn))} repeated with opposite labels.")
    return rows


def _majorities(file: PostFile, groups: Sequence[Group]) -> list[LabelledRow]:
    settled = []
    for group in groups:
        # A person's last vote stands, and each row without a name is someone's own. Our exports' rulings win.
        rulings = [each for each in group if each.row.under("sarcdemo.source", "source") == "adjudication"]
        votes = {each.row.annotator() or each.row.number: each.label for each in rulings[-1:] or group}
        (label, most), *others = Counter(votes.values()).most_common()
        if others and others[0][1] == most:
            file.reading.skipped["a tied vote"] += len(group)
        else:
            settled.append(group[0]._replace(label=label))
    if not settled:
        cause = f"The votes in {file.table.path.name} are tied on every post, so none has a label."
        raise Question(cause, "Add votes, or count each row by itself with --repeats keep.", "repeats")
    rows = sum(map(len, groups))
    file.reading.notes.append(
        f"Took {rows:,} rows as votes on {len(groups):,} posts. The majority gives each its label."
    )
    return settled


def _question(file: PostFile, rows: Group, torn: Sequence[Group]) -> Question | None:
    """Ask why posts have opposite labels. Among votes, one with no other cause is a change of mind."""
    cause = f"In {file.table.path.name}, {_posts(len(torn))} repeated with opposite labels, such as in rows "
    cause += f"{', '.join(str(each.row.number) for each in torn[0][:3])} of the data."
    votes = "If they are several people's votes, add --annotator-column or --repeats majority."
    if task := _task_column(file, rows, torn):
        values = sorted({each.row.text_in(task) for group in torn for each in group}, key=_about_sarcasm_first)
        cause += f" They differ in {task!r}, which has the values {listed(values)}."
        return Question(cause, f"Keep one with --where {shlex.quote(f'{task}={values[0]}')}. {votes}", "where")
    if file.annotator_column:
        return None
    cure = f"{votes} If they reply to different posts, add --context-column. To count every row, add --repeats keep."
    return Question(cause, cure, "repeats")


def _task_column(file: PostFile, rows: Group, torn: Sequence[Group]) -> str | None:
    """Find a column of a few values that tells the opposite rows apart, as `task` does with Sarcasm and Sentiment."""
    most = min(MAX_TASKS, len(rows) // 2)
    for column in file.table.columns:
        if column not in vars(file.reading.columns).values() and len(_by(rows, column)) <= most:
            parts = (part for group in torn for same in _by(group, column) for part in _by(same, file.annotator_column))
            if not any(map(_disagree, parts)):
                return column
    return None


def _by(group: Group, column: str | None) -> list[Group]:
    parts: defaultdict[str, Group] = defaultdict(list)
    for each in group:
        parts[each.row.text_in(column)].append(each)
    return list(parts.values())


def _disagree(group: Group) -> bool:
    return any(each.label != group[0].label for each in group)


def _about_sarcasm_first(value: str) -> tuple[bool, str]:
    return not any(stem in value.casefold() for stem in ("sarc", "iron")), value


def _posts(count: int) -> str:
    return "1 post is" if count == 1 else f"{count:,} posts are"
