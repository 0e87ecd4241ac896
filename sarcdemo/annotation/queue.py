"""Blind review: each queued post goes to a set number of different people."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from typing import NamedTuple

from sarcdemo.annotation.checks import check_annotator, check_label, check_words
from sarcdemo.core import Post, Verdict, check_post
from sarcdemo.errors import InputError
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import log
from sarcdemo.storage.annotations import queue as storage
from sarcdemo.storage.annotations.events import Annotator, Event, EventSource, derived_id
from sarcdemo.storage.annotations.queue import Study as Study
from sarcdemo.storage.annotations.queue import Task as Task
from sarcdemo.storage.annotations.queue import last_answer as last_answer
from sarcdemo.storage.annotations.queue import progress as progress
from sarcdemo.storage.annotations.queue import study as study

MAX_GUIDELINE_CHARACTERS = 10_000
MAX_VOTES_PER_POST = 100
POSTS_A_TRANSACTION = 1_000  # so that reviewers are not kept waiting while a large file is queued


class Entry(NamedTuple):
    post: Post
    verdicts: Sequence[Verdict]
    cells: Mapping[str, str] = {}  # the rest of its row in a file, which exports give back


def enqueue(items: Iterable[Entry | tuple[Post, Sequence[Verdict]]], origin: str, whole_file: bool = False) -> int:
    """Queue posts, ranked by how far their verdicts disagree. Returns how many were not in the queue before.

    `whole_file` says that the verdicts only order the posts, and did not choose them.
    """
    added, remaining = 0, (Entry(*item) for item in items)
    with backup.backed_up_write():
        while batch := list(islice(remaining, POSTS_A_TRANSACTION)):
            events = [_queueing(entry, origin, whole_file) for entry in batch]
            added += storage.add(events, [entry.post.image for entry in batch if entry.post.image])
    return added


def _queueing(entry: Entry, origin: str, whole_file: bool) -> Event:
    post, verdicts, cells = check_post(entry.post), entry.verdicts, dict(entry.cells)
    judges = [[each.detector, each.mode, each.fingerprint] for each in verdicts]
    event_id = derived_id("enqueue", post.key, judges, *sorted(cells.items()))  # rows that share a text keep their ids
    records = [each.record() for each in verdicts]
    details = {"whole_file": True} if whole_file else {}
    return Event.about(post, "enqueue", id=event_id, origin=origin, predictions=records, columns=cells, details=details)


def approve(post_key: str) -> None:
    """Queue a post that a visitor flagged. It may be private, so until then no reviewer is shown it."""
    with backup.backed_up_write():
        if not storage.task(post_key):
            raise InputError("There is no such post. It may have been erased; search again.")
        storage.approve(post_key)


def set_votes_per_post(votes: int) -> None:
    backup.restore()
    set_study(study().guidelines, votes)


def set_study(guidelines: str, votes_per_post: int) -> None:
    if votes_per_post not in range(1, MAX_VOTES_PER_POST + 1):
        raise InputError(f"The number of reviews for each post must be a whole number from 1 to {MAX_VOTES_PER_POST}.")
    wanted = Study(check_words("guidelines text", guidelines, MAX_GUIDELINE_CHARACTERS), int(votes_per_post))
    with backup.backed_up_write():
        if wanted != study():
            log.append([Event(source="study", details=asdict(wanted))])


def next_post(annotator: Annotator) -> Task | None:
    """Give the person their next post to review. Asking again before voting gives the same post."""
    backup.restore()
    return storage.lease(check_annotator(annotator).id)


def vote(annotator: Annotator, post_key: str, label: str) -> str:
    return _answer(annotator, post_key, "review", check_label(label))


def skip(annotator: Annotator, post_key: str) -> str:
    return _answer(annotator, post_key, "skip", "")


def _answer(annotator: Annotator, post_key: str, source: EventSource, label: str) -> str:
    with backup.backed_up_write():
        event_id = storage.answer(check_annotator(annotator), check_words("post's id", post_key, 64), source, label)
    if not event_id:
        raise InputError("That was not counted: you have already answered or flagged the post, or it left the queue.")
    return event_id


def undo_last(annotator: Annotator, answer_id: str = "") -> None:
    """Take back their last vote or skip, whose post is then their next. With its id, asking twice undoes only it."""
    with backup.backed_up_write():
        storage.take_back(annotator.id, answer_id)
