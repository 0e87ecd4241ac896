"""The annotations as a labelled dataset."""

from typing import Any

from sarcdemo.core import Example, Post
from sarcdemo.storage import backup, pictures
from sarcdemo.storage.annotations import sampling
from sarcdemo.storage.annotations.consensus import consensus_rows
from sarcdemo.storage.annotations.events import turns_of


def examples() -> list[Example]:
    """Restore the backup, then list the posts that have a consensus, in an order that every copy shares."""
    return [Example(_post(row), row["label"]) for row in _rows()]


def examples_by_sampling() -> dict[str, list[Example]]:
    """Group the same posts by how they came to be reviewed."""
    rows, sampled = _rows(), sampling.of_posts()
    groups: dict[str, list[Example]] = {way: [] for way in sampling.SAMPLINGS}
    for row in rows:
        groups[sampled.get(row["id"], sampling.OTHER)].append(Example(_post(row), row["label"]))
    return groups


def _rows() -> list[dict[str, Any]]:
    backup.require_restored()
    return sorted(consensus_rows(), key=lambda row: row["id"])


def _post(row: dict[str, Any]) -> Post:
    return Post(row["text"], pictures.load(row["picture"]) if row["picture"] else None, turns_of(row["context"]))
