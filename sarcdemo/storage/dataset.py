"""The annotations as a labelled dataset."""

from sarcdemo.core import Example, Post
from sarcdemo.storage import backup, pictures
from sarcdemo.storage.annotations.consensus import consensus_rows


def examples() -> list[Example]:
    """Restore the backup, then list the posts that have a consensus, in an order that every copy shares."""
    backup.require_restored()
    return [
        Example(Post(row["text"], pictures.load(row["picture"]) if row["picture"] else None), row["label"])
        for row in sorted(consensus_rows(), key=lambda row: row["id"])
    ]
