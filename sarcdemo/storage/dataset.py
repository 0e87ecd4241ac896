"""The annotations as a labelled dataset."""

from typing import Any

from sarcdemo.core import Example, Post
from sarcdemo.storage import backup, pictures
from sarcdemo.storage.annotations.consensus import consensus_rows
from sarcdemo.storage.annotations.events import turns_of


def examples() -> list[Example]:
    """Restore the backup, then list the posts that have a consensus, in an order that every copy shares."""
    backup.require_restored()
    return [Example(_post(row), row["label"]) for row in sorted(consensus_rows(), key=lambda row: row["id"])]


def _post(row: dict[str, Any]) -> Post:
    return Post(row["text"], pictures.load(row["picture"]) if row["picture"] else None, turns_of(row["context"]))
