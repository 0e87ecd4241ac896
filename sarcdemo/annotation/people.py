"""Links a person's ids, so that they keep one vote after signing in or after a restore into a new home."""

from sarcdemo.storage import backup
from sarcdemo.storage.annotations import identity


def note_sign_in(browser_id: str, account_id: str) -> None:
    """Link a browser to the first account that it signs in to, so that what it annotates counts for that account."""
    if identity.person_of(browser_id) == browser_id:
        with backup.backed_up_write():
            identity.link(browser_id, account_id)


def note_owner(own_id: str, since: str) -> None:
    """Link the owner of a restored home to the owner of its backup. `since` is when the id was made."""
    backup.restore()
    if identity.person_of(own_id) == own_id and (earlier := identity.earlier_owner(own_id, since)):
        with backup.backed_up_write():
            identity.link(own_id, earlier)
