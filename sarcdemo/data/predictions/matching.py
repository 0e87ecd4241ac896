"""Matches the rows of a predictions file to test rows, by id or by text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from sarcdemo.core import Label, Post, Prediction, text_key
from sarcdemo.data.columns.ids import ID_NAMES, id_key
from sarcdemo.errors import InputError

SAME_SCORE = 0.01  # a model's scores for one text differ a little from batch to batch


@dataclass(frozen=True)
class Rows:
    """The rows on one side of the join."""

    name: str
    numbers: Sequence[int]  # as messages give them
    posts: Sequence[Post] | None  # without pictures; None for a file that has only ids
    ids: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by their column's plain name
    labels: Sequence[Label] | None = None
    has_pictures: bool = False


@dataclass(frozen=True)
class Group:
    """The positions of the test rows, and of the file's rows, that have one id or one text."""

    tested: list[int]
    given: list[int]


@dataclass(frozen=True)
class Match:
    by: str  # such as "text and context"
    groups: list[Group]
    loosely: int = 0  # test rows whose text is the same only without its case, punctuation and spacing

    @property
    def size(self) -> int:
        return sum(len(group.tested) for group in self.groups)

    @property
    def given(self) -> set[int]:
        """The positions of the file's rows that match."""
        return {at for group in self.groups for at in group.given}

    @property
    def is_in_order(self) -> bool:
        """Whether the file keeps the test set's order, so that the same order tells repeated texts apart."""
        pairs = [pair for each in self.groups for pair in zip(each.tested, each.given, strict=False) if _is_even(each)]
        return all(first[1] < second[1] for first, second in pairwise(sorted(pairs)))


def exact_key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def match(test: Rows, file: Rows) -> Match:
    """Match by id, or by text where that finds more rows. The two must not contradict each other."""
    by_id, by_text = _by_id(test, file), _by_text(test, file)
    if by_id and by_text:
        _check_agreement(test, file, by_id)
    if not (found := [each for each in (by_id, by_text) if each]):
        cure = "Add a column 'text' with each post, as `sarcdemo datasets export` writes it."
        raise InputError(f"{file.name} has no texts, and {test.name} has no such ids as it has. {cure}")
    return max(found, key=lambda each: each.size)


def _grouped(tested: Mapping[int, Hashable], given: Mapping[int, Hashable]) -> list[Group]:
    groups: defaultdict[Hashable, Group] = defaultdict(lambda: Group([], []))
    for position, key in tested.items():
        groups[key].tested.append(position)
    for position, key in given.items():
        if key in groups:
            groups[key].given.append(position)
    return [group for group in groups.values() if group.given]


def _by_id(test: Rows, file: Rows) -> Match | None:
    keys = {name: list(map(id_key, ids)) for name, ids in test.ids.items()}
    unique = [name for name, ids in keys.items() if len(set(ids) - {""}) == len(ids)]
    pairs = [(name, name) for name in unique if name in file.ids]
    pairs += [(ours, theirs) for ours in unique for theirs in file.ids if "id" in (ours, theirs)]
    for ours, theirs in pairs:
        if ours == theirs or {ours, theirs} <= set(ID_NAMES):
            return Match("id", _grouped(dict(enumerate(keys[ours])), dict(enumerate(map(id_key, file.ids[theirs])))))
    return None


def _by_text(test: Rows, file: Rows) -> Match | None:
    if test.posts is None or file.posts is None:
        return None
    sides = test.posts, file.posts

    def grouped(key: Callable[[str], str], with_context: bool, taken: Sequence[Group] = ()) -> list[Group]:
        done = {at for each in taken for at in each.tested}, {at for each in taken for at in each.given}
        tested, given = (
            {
                at: (key(post.text), *map(text_key, post.context if with_context else ()))
                for at, post in enumerate(posts)
                if at not in skipped
            }
            for posts, skipped in zip(sides, done, strict=True)
        )
        return _grouped(tested, given)

    # A context that was saved in another form, such as its turns joined, is no help.
    in_context = [post for post in file.posts if post.context]
    whole = {tuple(map(text_key, (post.text, *post.context))) for post in test.posts} if in_context else set()
    with_context = any(tuple(map(text_key, (post.text, *post.context))) in whole for post in in_context)
    exact = grouped(exact_key, with_context)
    loose = [  # "Great." and "Great!" are two posts, and a cleaned text could be either
        group
        for group in grouped(text_key, with_context, exact)
        if len({exact_key(sides[0][at].text) for at in group.tested}) == 1 or _is_even(group)
    ]
    return Match("text and context" if with_context else "text", [*exact, *loose], Match("", loose).size)


def _check_agreement(test: Rows, file: Rows, by_id: Match) -> None:
    """Refuse ids that point at other posts. A text may have been cleaned, so it need not be the same."""
    assert test.posts is not None and file.posts is not None
    known = {text_key(post.text) for post in test.posts} - {""}
    pairs = [
        (at, test.posts[group.tested[0]].text, file.posts[at].text) for group in by_id.groups for at in group.given
    ]
    changed = [
        (at, ours, theirs) for at, ours, theirs in pairs if theirs.strip() and text_key(ours) != text_key(theirs)
    ]
    unlike = [pair for pair in changed if not _are_alike(*pair[1:])]
    if wrong := [pair for pair in changed if text_key(pair[2]) in known] or unlike * (2 * len(unlike) > len(pairs)):
        at, ours, theirs = wrong[0]
        raise InputError(
            f"The ids and the texts of {file.name} disagree: row {file.numbers[at]:,} of its data is {theirs[:40]!r}, "
            f"but in {test.name} that id is {ours[:40]!r}. Remove the column that is wrong."
        )


def _are_alike(first: str, second: str) -> bool:
    ours, theirs = (set(re.findall(r"\w+", text.casefold())) for text in (first, second))
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def _is_even(group: Group) -> bool:
    return len(group.tested) == len(group.given)


def pair_up(
    test: Rows, file: Rows, found: Match, answers: Sequence[Prediction], gold: Sequence[Label | None] | None
) -> dict[int, Prediction]:
    """Give each matched test row its answer. `gold` is the file's own copy of the true labels, if it has one."""
    in_order = found.is_in_order
    paired: dict[int, Prediction] = {}
    for group in found.groups:
        parts = [group]
        if gold and test.labels and len(group.tested) > 1 and not (in_order and _is_even(group)):
            parts = _grouped({at: test.labels[at] for at in group.tested}, {at: gold[at] for at in group.given})
        for part in parts:
            given = [answers[at] for at in part.given]
            agree = all(_are_same(given[0], other) for other in given)
            posts = {test.posts[at] for at in part.tested} if test.posts else set()
            is_one_post = len(part.tested) == 1 or (len(posts) == 1 and not test.has_pictures)
            is_one_label = len({test.labels[at] for at in part.tested} if test.labels else ()) <= 1
            if _is_even(part) and (in_order or agree or (is_one_post and is_one_label)):
                paired.update(zip(part.tested, given, strict=True))
            elif agree and is_one_post:
                paired.update(dict.fromkeys(part.tested, given[0]))
            else:
                raise _ambiguous(test, file, found, part)
    return paired


def _are_same(first: Prediction, second: Prediction) -> bool:
    return first.label == second.label and abs((first.score or 0) - (second.score or 0)) < SAME_SCORE


def _ambiguous(test: Rows, file: Rows, found: Match, group: Group) -> InputError:
    assert test.posts is not None
    numbers = ", ".join(f"{file.numbers[at]:,}" for at in group.given[:5])
    post = f"{test.posts[group.tested[0]].text[:40]!r}"
    if len(group.tested) == 1:
        cause = f"{file.name} has different predictions for {post}, in rows {numbers} of its data."
        return InputError(f"{cause} Keep one, or tell them apart in a column 'system', 'seed' or 'split'.")
    has_contexts = len({test.posts[at].context for at in group.tested}) > 1
    lacking = " Or add the column 'context'." if has_contexts and found.by == "text" else ""
    return InputError(
        f"{post} is in {len(group.tested):,} rows of {test.name}, and it is unclear which of them "
        f"{'rows' if group.given[1:] else 'row'} {numbers} of {file.name} {'are' if group.given[1:] else 'is'} for. "
        f"Give every test row a row, in the same order.{lacking}"
    )
