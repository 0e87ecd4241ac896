"""One person has one vote, also after signing in and after a restore into a new home."""

from sarcdemo.storage import backup
from sarcdemo.storage.annotations import identity


def note_sign_in(browser_id: str, account_id: str) -> None:
    """What this browser annotates without signing in counts for the first account that it signed in to."""
    if identity.person_of(browser_id) == browser_id:
        with backup.backed_up_write():
            identity.link(browser_id, account_id)


def note_owner(own_id: str, since: str) -> None:
    """The owner of a home that was restored from a backup is that backup's owner. `since` is when the id was made."""
    backup.restore()
    if identity.person_of(own_id) == own_id and (earlier := identity.earlier_owner(own_id, since)):
        with backup.backed_up_write():
            identity.link(own_id, earlier)
