"""The columns of an export: its own, and those that came with the posts from a user's file."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from sarcdemo.data.tables.columns import plain_name
from sarcdemo.storage.annotations import consensus
from sarcdemo.storage.annotations.events import encoded

# A column has one type and no nulls, because `datasets` takes the types from the first rows that it reads.
EVENT_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("id", "text", "label", "annotator", "annotator_id", "source", "created_at"), str),
    **dict.fromkeys(("blind", "undone", "wrote_it"), bool),
    **dict.fromkeys(("undoes", "kind", "note", "flagged", "origin", "post_key", "picture", "predictions"), str),
    **dict.fromkeys(("context", "sampling"), str),
}
CONSENSUS_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("id", "text", "label", "state"), str),
    **dict.fromkeys(("votes_sarcastic", "votes_non_sarcastic", "votes_unsure", "blind_reviews"), int),
    **dict.fromkeys(("picture", "context", "sampling"), str),
}
# What a paid study records beside a label. An export has those that some review has.
STUDY_COLUMNS = ("study_position", "study_seconds", "study_rating", "study_reason", "study_rewording")
OWN_COLUMNS = {*EVENT_COLUMNS, *CONSENSUS_COLUMNS, *STUDY_COLUMNS}

Cells = dict[str, str]  # a row of a user's file, by the names that its columns have in exports


def export_names(columns: Sequence[str]) -> dict[str, str]:
    """Name a file's columns for exports. One with a name of ours, in any case, gets a prefix: `id` is `file_id`."""
    ours, names = set(map(plain_name, OWN_COLUMNS)), dict[str, str]()
    for column in columns:
        name = column
        while plain_name(name) in ours or (name != column and name in (*columns, *names.values())):
            name = f"file_{name}"
        names[column] = name
    return names


class FileRows:
    """The rows of users' files that the posts came in."""

    def __init__(self, post_key: str | None = None) -> None:
        self.names: dict[str, None] = {}
        self._queued: defaultdict[str, list[Cells]] = defaultdict(list)
        self._imported: defaultdict[str, list[Cells]] = defaultdict(list)
        for key, queued, cells in consensus.file_rows(post_key):
            self.names |= dict.fromkeys(cells)
            (self._queued if queued else self._imported)[key].append(cells)

    def of_event(self, post_key: str, own: Cells) -> Cells:
        """Give an annotation the cells that its post was queued with, and those that it was imported with."""
        return own | _joined(self._queued.get(post_key, ()))

    def of_post(self, post_key: str) -> Cells:
        return self.of_event(post_key, _joined(self._imported.get(post_key, ())))

    def each_of_post(self, post_key: str) -> list[Cells]:
        """List one row for each that the post was queued in, so that an export can be joined to the file."""
        imported = _joined(self._imported.get(post_key, ()))
        return [imported | cells for cells in _merged(self._queued.get(post_key, ())) or [{}]]


def _joined(rows: Iterable[Mapping[str, str]]) -> Cells:
    """Make one row of several. Where they differ, the cell is a JSON list of their values."""
    values: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for cells in rows:
        for name, cell in cells.items():
            values[name][cell] = None
    return {name: encoded(list(cells)) if len(cells) > 1 else next(iter(cells)) for name, cells in values.items()}


def _merged(rows: Sequence[Cells]) -> list[Cells]:
    """Merge a row into those that it only adds columns to, as when a file is queued again after it was labelled."""
    merged: list[Cells] = []
    shapes: set[frozenset[str]] = set()
    for cells in {frozenset(each.items()): each for each in rows}.values():
        # Rows with the same columns are different rows, and a common post can have thousands.
        others = merged if shapes - {frozenset(cells)} else []
        same = [each for each in others if all(each.get(name, cell) == cell for name, cell in cells.items())]
        for each in same:
            each.update(cells)
        if not same:
            merged.append(dict(cells))
        shapes.add(frozenset(cells))
    return merged
