"""Deletes a post's or a person's annotations for good: from the whole home and from the backup."""

from sarcdemo.annotation import leftovers
from sarcdemo.annotation.study import people
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import log, queue, quotes, views

REPLIES_NAMED = 5


def erase_post(post_key: str) -> int:
    """Erase a post's events, and return how many there were."""
    backup.sync()
    if not (erasable := quotes.erasable(post_key=post_key)).post_keys:
        raise InputError(f"No post has the id {post_key!r}. It is the post_key column of an export.")
    leftovers.remove(erasable)
    count = log.erase(post_key=post_key)
    _finish()
    return count


def note_on_replies(post_key: str) -> str:
    """Name the posts that have this one as an earlier turn. Erasing leaves them whole, since people judged them so."""
    backup.restore()
    if not (post := queue.task(post_key)) or not (replies := quotes.replies_to(post.text)):
        return ""
    listed = ", ".join(replies[:REPLIES_NAMED]) + ", ..." * (len(replies) > REPLIES_NAMED)
    return (
        f"Other posts that still quote it as an earlier turn: {len(replies):,} ({listed}). Erase them to remove that."
    )


def erase_person(id_or_name: str) -> int:
    """Erase a person's events, and return how many there were. Other people's annotations of the same posts stay."""
    backup.sync()
    participant = people.find(id_or_name)
    if not (matches := [participant.id] if participant else views.ids_of(id_or_name)):
        raise InputError(f"Nobody has the id or name {id_or_name!r}. `sarcdemo annotations stats` lists the people.")
    if len(matches) > 1:
        raise InputError(f"{len(matches)} people are called {id_or_name!r}. Give one id: {', '.join(matches)}.")
    leftovers.remove(quotes.erasable(annotator_id=matches[0]))
    count = log.erase(annotator_id=matches[0])
    _finish()
    return count


def _finish() -> None:
    log.scrub()
    if error := backup.sync().error:
        raise SarcdemoError(f"Erased here, but perhaps not yet in the backup, which will be tried again. {error}")
