"""Merges our exports, other tools' and plain records. The whole file is checked before any of it is stored."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sarcdemo import progress
from sarcdemo.annotation import records, sources, voters
from sarcdemo.annotation.checks import check_annotator
from sarcdemo.annotation.columns import STUDY_COLUMNS
from sarcdemo.annotation.voters import LocalVoter
from sarcdemo.data import posts
from sarcdemo.data.read_options import DEFAULTS, Question, ReadOptions
from sarcdemo.data.votes import VoteTable, doccano, own
from sarcdemo.data.votes.label_studio import OWN
from sarcdemo.data.votes.layout import VOTE_ID, VOTE_TIME
from sarcdemo.errors import InputError
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import identity, log
from sarcdemo.storage.annotations.events import Annotator, Event, derived_id
from sarcdemo.storage.annotations.identity import Ballot
from sarcdemo.storage.annotations.sampling import NO_SOURCE

EVENTS_A_TRANSACTION = 5_000
AS_FLAGS = (
    "The records are flags, and only reviews count for agreement and learning. If they are reviews, add a column "
    "'source' that says 'review', and import the file again."
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?")
_EXPORTED = (*records.PARSERS, "id", "annotator", "annotator_id", "post_key")  # an export's columns that are read
_IDENTIFYING = {"source", "created_at", "annotator_id", "text", "picture", "label", "kind", "note", "undoes"}


@dataclass
class Imported(log.Appended):
    notes: tuple[str, ...] = ()  # how the file was read

    def summary(self) -> str:
        erased = f"; {self.erased:,} stay erased" if self.erased else ""
        return f"Added {self.added:,}; {self.known:,} were here already{erased}."


@dataclass(frozen=True)
class _Draft:
    """A checked row. Its event has no annotator's id yet, and has its own id only if it came from an export."""

    event: Event
    voter: Annotator | LocalVoter
    record: str  # what tells this vote from another's of the same post and time, such as the tool's id for it
    has_id: bool
    undone: bool


def import_file(path: Path, options: ReadOptions = DEFAULTS) -> Imported:
    with sources.opened(path, options, labelled=True) as incoming:
        reader = _Reader(incoming)
        drafts = reader.drafts()
        imported = Imported(notes=(*incoming.file.reading.lines(), *_notes(drafts, reader)))
        with backup.backed_up_write():
            events = _events(drafts)
            for start in range(0, len(events), EVENTS_A_TRANSACTION):
                progress.report("Importing", start, len(events))
                batch = events[start : start + EVENTS_A_TRANSACTION]
                images = map(incoming.picture, {event.picture for event in batch if event.picture})
                identity.link_renamed(batch)
                outcome = log.append(batch, images, made_here=False)
                imported.added += outcome.added
                imported.known += outcome.known
                imported.erased += outcome.erased
    return imported


class _Reader:
    """Reads the rows of one file as votes."""

    def __init__(self, incoming: sources.IncomingFile) -> None:
        self.incoming, self.file = incoming, incoming.file
        table = self.file.table
        self.layout = table.layout if isinstance(table, VoteTable) else None
        self.unnamed = Counter[str]()  # votes, by post
        self.columns: dict[str, str] = {}  # the columns that mean what an export's do, by its names for them
        if own.is_events(table):
            self.columns = {name: name for name in _EXPORTED if name in table.columns}
        elif self.layout:
            self.columns = {name: f"{OWN}.{name}" for name in _EXPORTED if f"{OWN}.{name}" in table.columns}
        elif not own.is_consensus(table):
            self.columns = records.own_columns(self.file)
            if self.file.options.annotator_column is None and (ids := self.file.column("annotator_id")):
                self.columns["annotator_id"] = ids
        if "sampling" not in self.columns and (sampling := self.file.column("sampling")):
            self.columns["sampling"] = sampling
        self.others = incoming.other_columns(self.columns.values())

    def drafts(self) -> list[_Draft]:
        drafts = []
        for row in self.incoming.rows():
            with row.named_in_errors(sources.NOTHING_ADDED):
                cells = {name: row.text_in(column) for name, column in self.columns.items()}
                fields = {name: parse(cells[name]) for name, parse in records.PARSERS.items() if cells.get(name)}
                if row.meaning() == "skip" and fields.get("source") != "undo":
                    self.file.reading.skipped["no label"] += 1
                else:
                    drafts.append(self._draft(row, cells, fields))
        if not drafts:
            cause = f"No row of {self.file.table.path.name} has both a text and a label."
            cure = f"Fill in {self.file.label_column!r}, or choose another column with --label-column."
            raise Question(cause, cure, "label_column")
        return drafts

    def _draft(self, row: posts.PostRow, cells: dict[str, str], fields: dict[str, Any]) -> _Draft:
        post, picture = self.incoming.checked(row)
        fields["details"] = {} if self.layout or "source" in fields else {NO_SOURCE: True}
        fields = {"source": "review" if self.layout else "flag", "created_at": _tools_time(row)} | fields
        undone, undoes = fields.pop("undone", False), fields.pop("undoes", "")
        if sampling := fields.pop("sampling", ""):
            fields["details"] |= {"sampling": sampling}
        if answers := {name: fields.pop(name) for name in STUDY_COLUMNS if name in fields}:
            fields["details"] |= {"answers": answers}
        if fields["source"] != "undo":
            fields["label"] = row.meaning()
        elif not undoes:
            raise InputError("An undo needs the id of what it undoes, in the column 'undoes'.")
        else:
            fields["undoes"] = undoes
        if has_id := bool(cells.get("annotator_id") and _UUID.fullmatch(cells.get("id", "").strip())):
            fields["id"] = cells["id"].strip()
        event = Event(text=post.text, context=post.context, picture=picture, columns=self.others(row), **fields)
        if cells.get("post_key", "").strip() not in ("", event.post_key):
            raise InputError(
                "Its text, context or picture was changed after the export. To keep that, remove the post_key column."
            )
        voter = self._voter(row, cells, event.post_key)
        check_annotator(voter if isinstance(voter, Annotator) else Annotator.named(voter.name))
        is_marked = event.created_at or (self.layout and self.layout.tool == doccano.TOOL)
        record = row.under(VOTE_ID) or ("" if is_marked else self.file.table.path.name)
        return _Draft(event, voter, record, has_id, undone)

    def _voter(self, row: posts.PostRow, cells: dict[str, str], post_key: str) -> Annotator | LocalVoter:
        tool = self.layout.tool if self.layout else ""
        name, person = row.annotator(), cells.get("annotator_id", "").strip()
        if person and "id" in cells:  # from an export
            return Annotator(person, cells.get("annotator", "").strip())
        if number := _NUMBER.fullmatch(person or name):
            return LocalVoter(tool, number[1], number[1] if _NUMBER.fullmatch(name) else name)
        if person:
            return Annotator(person, name)
        if not name:
            # A consensus repeats a post only for each row that it was queued in.
            self.unnamed[post_key] = 1 if own.is_consensus(self.file.table) else self.unnamed[post_key] + 1
            owner = self.file.table.path.stem if tool == doccano.TOOL else ""
            return LocalVoter(tool, owner, owner, self.unnamed[post_key])
        if not self.layout:
            return Annotator.named(name)
        return LocalVoter(tool, name, name) if self.layout.local_names else voters.of_tool(tool, name)


def _tools_time(row: posts.PostRow) -> str:
    with suppress(InputError):  # the vote is then as one that has no time
        return records.utc_time(row.under(VOTE_TIME))
    return ""


def _events(drafts: Sequence[_Draft]) -> list[Event]:
    """Give each vote its person, and an id that is the same whenever the file is imported."""
    ballots = defaultdict(list)
    for draft in drafts:
        if isinstance(draft.voter, LocalVoter):
            event = draft.event
            ballots[draft.voter].append(Ballot(event.post_key, event.created_at, draft.record, event.label))
    ids = {voter: voters.identify(voter, theirs) for voter, theirs in ballots.items()}
    events, undoings, repeats = [], [], Counter[str]()
    for draft in drafts:
        voter = draft.voter
        details = draft.event.details | {"imported": True}  # so that no other owner is taken for this one
        if isinstance(voter, LocalVoter):
            voter, details["record"] = Annotator(ids[voter], voter.name), draft.record
        event = draft.event.model_copy(update={"annotator_id": voter.id, "annotator": voter.name, "details": details})
        if not draft.has_id:
            content = derived_id(event.model_dump(include=_IDENTIFYING), *event.context)
            repeats[content] += 1
            event = event.model_copy(update={"id": derived_id(content, repeats[content])})
        events.append(event)
        if draft.undone:  # in case the rows of the undoing were filtered out
            undoings.append(event.undoing().model_copy(update={"created_at": event.created_at, "details": details}))
    known = {event.id for event in events}
    return events + [event for event in undoings if event.id not in known]


def _notes(drafts: Sequence[_Draft], reader: _Reader) -> Iterator[str]:
    everyone = {draft.voter for draft in drafts}
    local = [voter for voter in everyone if isinstance(voter, LocalVoter)]
    yield f"The votes are from {len(everyone):,} {'person' if len(everyone) == 1 else 'people'}."
    if any(voter.number > 1 for voter in local):
        yield "Rows that repeat a post and name no annotator count as different people's. See --annotator-column."
    if local:
        yield "Someone with no name, or only a number, counts as a new person unless their earlier votes are repeated."
    if not reader.layout and "source" not in reader.columns:
        if column := reader.file.column("source"):
            yield f"{column!r} is an ordinary column, since it holds other values than flag, review and adjudication."
        yield AS_FLAGS
