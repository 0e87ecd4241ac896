"""The failures that a user is told about. Each message is one line that names the cause and the cure."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches


class SarcdemoError(Exception):
    """The work failed. The command line exits with status 1."""


class InputError(SarcdemoError, ValueError):
    """The request was wrong. The command line exits with status 2."""


class UnavailableError(SarcdemoError):
    """A model or dataset cannot be used at all (no key, no download), so trying further posts is pointless."""


class NoRoomError(SarcdemoError):
    """A disk is full. What was stored before is whole, and the same work succeeds once there is room."""


class Cancelled(BaseException):
    """The user stopped the work. Not an Exception, so that no handler turns it into a failed prediction."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Make the error for a name that does not exist, suggesting the nearest one that does."""
    choices = list(known)
    nearest = get_close_matches(name, choices, n=1)
    cure = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(choices)}."
    return InputError(f"Unknown {kind} {name!r}. {cure}")


def no_room(place: object, reason: object) -> NoRoomError:
    return NoRoomError(f"Cannot write {place}: {reason}. Free some space on that disk, then try again.")


def is_out_of_room(error: OSError) -> bool:
    """Say whether the error is a full disk, a used-up quota, or a limit on a file's size."""
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def one_line(error: BaseException) -> str:
    """Describe any error in one line that is fit to show."""
    if isinstance(error, OSError) and is_out_of_room(error):
        error = no_room(error.filename or "to the disk", error.strerror)
    text = " ".join(str(error).split())
    return text if isinstance(error, SarcdemoError) else f"{type(error).__name__}: {text}"[:400]
