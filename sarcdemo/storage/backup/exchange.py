"""Synchronises the log with a backup. Every step can be interrupted and repeated."""

import json
import re
import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import accumulate, chain, islice

from sqlite_utils import Database

from sarcdemo.core import Picture
from sarcdemo.storage import pictures
from sarcdemo.storage.annotations import log
from sarcdemo.storage.annotations.events import Event, now, sequenced
from sarcdemo.storage.annotations.schema import STORE
from sarcdemo.storage.backup.redactions import reconcile
from sarcdemo.storage.backup.targets import EVENT_FOLDERS, EVENTS, PICTURES, HubDataset, Target

EVENTS_PER_FILE = 10_000
FILES_PER_TRANSACTION = 500
READING_TRIES = 3
SMALL_FILE_EVENTS = 1_000  # a file with fewer is merged with others
MERGE_AT_FILES = 100
FILES_PER_MERGE = 500


def receive(target: Target) -> tuple[set[str], str | None]:
    """Restore what is new. Returns the names of the backup's files, and the reason if a part could not be restored."""
    for _ in range(READING_TRIES - 1):
        with suppress(FileNotFoundError):  # another copy merged or erased a file after it was listed
            return _receive_listed(target)
    return _receive_listed(target)


def update(target: Target, present: set[str]) -> None:
    """Send what is missing, destroy the files that hold anything erased, and merge small ones. Call `receive` first."""
    log.scrub()
    with STORE.reading() as db:
        known = _known_files(db)
        erased = db.execute("SELECT file, picture FROM backup_rows WHERE event_id NOT IN (SELECT id FROM events)")
        erased_from = set(erased)
        wanted = log.picture_names(db)
    stale = {file for file, _ in erased_from}
    _queue_for_resending(destroying=stale & present, gone=known - present)

    present = present | send(target, present)
    target.write(_picture_files(wanted, present))
    if stale:
        target.destroy(stale | {f"{PICTURES}/{name}" for _, name in erased_from if name and name not in wanted})
        with STORE.writing() as db:
            db.conn.executemany("DELETE FROM backup_rows WHERE file = ?", [(name,) for name in stale])
    if isinstance(target, HubDataset):
        with suppress(FileNotFoundError):  # another copy merged them first
            _merge_small_files(target)


def send(target: Target, present: Collection[str] = ()) -> set[str]:
    """Write the unsent events to new files, and return the names of their pictures in the backup."""
    sent: set[str] = set()
    while True:
        with STORE.reading() as db:
            query = "SELECT events.* FROM unsent CROSS JOIN events ON id = event_id ORDER BY +seq LIMIT ?"
            events = [Event.from_row(row) for row in db.query(query, [EVENTS_PER_FILE])]
        if not events:
            return sent
        name, lines = _new_file(events)
        shown = {event.picture for event in events if event.picture}
        # Pictures go first, so that no event is there without its own.
        target.write(chain(_picture_files(shown, present), [(name, lines)]))
        sent |= {f"{PICTURES}/{picture}" for picture in shown}
        with STORE.writing() as db:
            _note_file(db, name, events)
        if len(events) < EVENTS_PER_FILE:
            return sent


def _merge_small_files(target: HubDataset) -> None:
    """Merge small files: the Hub allows 10,000 in a folder, and each is one download at every restore."""
    while True:
        with STORE.reading() as db:
            query = """SELECT file, count(*) FROM backup_rows LEFT JOIN events ON id = event_id
                       GROUP BY file HAVING count(*) < ? AND count(*) = count(id) ORDER BY file LIMIT ?"""
            small = dict(db.execute(query, [SMALL_FILE_EVENTS, FILES_PER_MERGE]))
            if len(small) < MERGE_AT_FILES:
                return
            totals = accumulate(small.values())
            files = [name for name, total in zip(small, totals, strict=True) if total <= EVENTS_PER_FILE]
            query = f"""SELECT * FROM events WHERE id IN
                        (SELECT event_id FROM backup_rows WHERE file IN ({", ".join("?" * len(files))})) ORDER BY seq"""
            events = [Event.from_row(row) for row in db.query(query, files)]
        name, lines = _new_file(events)
        target.replace(files, name, lines)
        with STORE.writing() as db:
            _forget(db, files)
            _note_file(db, name, events)


def _new_file(events: list[Event]) -> tuple[str, bytes]:
    """Make a new file's name and content. The name is random, so no copy can overwrite another's."""
    name = f"{EVENTS}/{re.sub(r'[^0-9T]', '', now()[:-6])}-{uuid.uuid4().hex}.jsonl"
    return name, b"".join(map(_line, events))


def _receive_listed(target: Target) -> tuple[set[str], str | None]:
    present = target.names()
    with STORE.reading() as db:
        known = _known_files(db)
    event_files = {name for name in present if re.fullmatch(r"events-v\d+/[^./][^/]*\.jsonl", name)}
    damaged = _receive(target, sorted(filter(_is_readable, event_files - known)))
    with STORE.reading() as db:
        lacking = log.picture_names(db) - pictures.names()
    damaged += _receive_pictures(target, present & {f"{PICTURES}/{name}" for name in lacking})
    if any(name.startswith("events-v") and not _is_readable(name) for name in present):
        return present, "A newer sarcdemo has written to it, and that part was not restored. Upgrade sarcdemo."
    if damaged:
        return present, f"{damaged[0]} is damaged; all else was restored. Repair it, or move it away."
    return present, None


def _is_readable(name: str) -> bool:
    return name.partition("/")[0] in EVENT_FOLDERS


def _receive(target: Target, names: list[str]) -> list[str]:
    """Append the events in these files, and return the names of those that are damaged."""
    damaged, files = [], target.read(names)
    while batch := list(islice(files, FILES_PER_TRANSACTION)):
        whole, salvaged = {}, []
        for name, content in batch:
            lines = [_parse(line) for line in content.splitlines() if line.strip()]
            events = sequenced(name, [event for event in lines if event])
            if events and len(events) == len(lines):
                whole[name] = events
            else:  # not noted as read: a bucket may yet show the rest of it
                damaged.append(name)
                salvaged += events
        with STORE.writing() as db:
            log.append_in(db, chain(*whole.values(), salvaged), made_here=False)
            for name, events in whole.items():
                _note_file(db, name, events)
    return damaged


def _line(event: Event) -> bytes:
    """Encode an event as a line of JSON. Pydantic's encoder refuses a lone surrogate, which a model may reply with."""
    record = event.model_dump(exclude_defaults=True) | {"created_at": event.created_at}  # even if it is still now
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace") + b"\n"


def _parse(line: bytes) -> Event | None:
    try:
        event = Event.model_validate(json.loads(line))
    except ValueError:
        return None
    return event if {"id", "created_at"} <= event.model_fields_set else None


def _receive_pictures(target: Target, names: Collection[str]) -> list[str]:
    damaged = []
    for name, content in target.read(names):
        picture = Picture(content)
        if name == f"{PICTURES}/{pictures.name_of(picture)}":
            log.append((), [picture])
        else:
            damaged.append(name)
    return damaged


def _picture_files(names: set[str], present: Collection[str]) -> Iterator[tuple[str, bytes]]:
    for name in sorted(names):
        if f"{PICTURES}/{name}" not in present and (path := pictures.path_of(name)).exists():
            yield f"{PICTURES}/{name}", path.read_bytes()


def _known_files(db: Database) -> set[str]:
    return {name for (name,) in db.execute("SELECT DISTINCT file FROM backup_rows")}


def _note_file(db: Database, name: str, events: list[Event]) -> None:
    rows = [(name, event.id, event.picture) for event in events]
    db.conn.executemany("INSERT OR IGNORE INTO backup_rows VALUES (?, ?, ?)", rows)
    db.conn.executemany("DELETE FROM unsent WHERE event_id = ?", [(event.id,) for event in events])
    reconcile(db, name, events)


def _queue_for_resending(destroying: Collection[str], gone: Collection[str]) -> None:
    """Mark as unsent all that survives in the files to be destroyed, and what was only in those that are gone."""
    if not destroying and not gone:
        return
    with STORE.writing() as db:
        db.execute("CREATE TEMP TABLE going (file TEXT PRIMARY KEY, destroying INTEGER)")
        going = [(name, name in destroying) for name in (*destroying, *gone)]
        db.conn.executemany("INSERT INTO going VALUES (?, ?)", going)
        db.execute(
            """INSERT OR IGNORE INTO unsent
               SELECT id FROM going JOIN backup_rows USING (file) JOIN events ON id = event_id
               WHERE destroying OR NOT EXISTS (
                   SELECT 1 FROM backup_rows AS other
                   WHERE other.event_id = id AND other.file NOT IN (SELECT file FROM going))"""
        )
        _forget(db, (*destroying, *gone))


def _forget(db: Database, files: Collection[str]) -> None:
    """Drop these files' rows, but not those of erased events: they show what is still to be destroyed."""
    query = "DELETE FROM backup_rows WHERE file = ? AND EXISTS (SELECT 1 FROM events WHERE id = event_id)"
    db.conn.executemany(query, [(name,) for name in files])
