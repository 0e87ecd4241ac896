"""The failures that a user is told about. Each message is one line that names the cause and the cure."""

from collections.abc import Iterable
from difflib import get_close_matches


class SarcdemoError(Exception):
    """The work failed. The command line exits with status 1."""


class InputError(SarcdemoError, ValueError):
    """The request was wrong. The command line exits with status 2."""


class UnavailableError(SarcdemoError):
    """A model or dataset cannot be used at all (no key, no download), so trying further posts is pointless."""


class Cancelled(BaseException):
    """The user stopped the work. Not an Exception, so that no handler turns it into a failed prediction."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = list(known)
    nearest = get_close_matches(name, choices, n=1)
    cure = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(choices)}."
    return InputError(f"Unknown {kind} {name!r}. {cure}")


def one_line(error: BaseException) -> str:
    """Any error as a line fit to show."""
    text = " ".join(str(error).split())
    return text if isinstance(error, SarcdemoError) else f"{type(error).__name__}: {text}"[:400]
