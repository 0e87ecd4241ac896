"""Settles a post's label. The consensus itself is worked out in storage, where the `annotations` dataset reads it."""

from sarcdemo.annotation.checks import check_annotator, check_label
from sarcdemo.errors import InputError
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import log, queue
from sarcdemo.storage.annotations.events import Annotator
from sarcdemo.storage.dataset import examples

__all__ = ["examples", "settle"]


def settle(post_key: str, label: str, lead: Annotator) -> str:
    """Store a ruling on a post. The latest one overrides every vote, and takes the post out of the queue."""
    lead = check_annotator(lead)
    with backup.backed_up_write():
        if not (post := queue.task(post_key)):
            raise InputError("There is no such post. It may have been erased; search again.")
        event = post.event("adjudication", lead, check_label(label))
        log.append([event])
    return event.id
