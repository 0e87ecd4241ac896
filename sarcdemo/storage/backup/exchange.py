"""Bringing the log and a backup into step. Every step can be cut short and repeated."""

import json
import re
import uuid
from collections.abc import Collection, Iterator
from itertools import chain, islice

from sqlite_utils import Database

from sarcdemo.core import Picture
from sarcdemo.errors import SarcdemoError
from sarcdemo.storage import pictures
from sarcdemo.storage.annotations import log
from sarcdemo.storage.annotations.events import Event, now
from sarcdemo.storage.annotations.schema import STORE
from sarcdemo.storage.backup.targets import EVENTS, PICTURES, Target

EVENTS_A_FILE = 10_000
FILES_A_TRANSACTION = 500


def send(target: Target) -> None:
    """Write the unsent events to new files. A file's name is random, so no copy can overwrite another's."""
    while True:
        with STORE.reading() as db:
            query = "SELECT events.* FROM unsent CROSS JOIN events ON id = event_id ORDER BY +seq LIMIT ?"
            events = [Event.from_row(row) for row in db.query(query, [EVENTS_A_FILE])]
        if not events:
            return
        name = f"{EVENTS}/{re.sub(r'[^0-9T]', '', now()[:-6])}-{uuid.uuid4().hex}.jsonl"
        lines = b"".join(map(_line, events))
        # Pictures go first, so that no event is there without its own.
        target.write(chain(_picture_files({event.picture for event in events}), [(name, lines)]))
        with STORE.writing() as db:
            _note_file(db, name, events)
        if len(events) < EVENTS_A_FILE:
            return


def exchange(target: Target) -> None:
    """Take what is new, send what is missing, and destroy the files that hold anything erased."""
    present = target.names()
    with STORE.reading() as db:
        known = {name for (name,) in db.execute("SELECT DISTINCT file FROM backup_rows")}
    event_files = {name for name in present if re.fullmatch(rf"{EVENTS}/[^./][^/]*\.jsonl", name)}
    damaged = _receive(target, sorted(event_files - known))

    with STORE.reading() as db:
        erased = db.execute("SELECT file, picture FROM backup_rows WHERE event_id NOT IN (SELECT id FROM events)")
        erased_from = set(erased)
        wanted = {f"{PICTURES}/{name}" for name in log.picture_names(db)}
    held = {f"{PICTURES}/{name}" for name in pictures.names()}
    damaged += _receive_pictures(target, (wanted & present) - held)
    log.scrub()

    tainted = {file for file, _ in erased_from}
    lost = known - present - tainted  # the backup was emptied, or is a new one
    _send_again(tainted | lost, forget=lost)
    send(target)
    if missing := (wanted & held) - present - _pictures_sent_since(known | event_files):
        target.write(_picture_files({name.removeprefix(f"{PICTURES}/") for name in missing}))
    if tainted:
        target.destroy(tainted | ({f"{PICTURES}/{name}" for _, name in erased_from if name} - wanted))
        _send_again((), forget=tainted)
    if any(name.startswith("events-v") and not name.startswith(f"{EVENTS}/") for name in present):
        raise SarcdemoError("A newer sarcdemo has written to it, and that part was not restored. Upgrade sarcdemo.")
    if damaged:
        raise SarcdemoError(f"{damaged[0]} is damaged; all else was restored. Repair it, or move it away.")


def _receive(target: Target, names: list[str]) -> list[str]:
    """Append the events in these files, and return the names of those that are damaged."""
    damaged, files = [], target.read(names)
    while batch := list(islice(files, FILES_A_TRANSACTION)):
        whole, salvaged = {}, []
        for name, content in batch:
            lines = [_parse(line) for line in content.splitlines() if line.strip()]
            events = [event for event in lines if event]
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
    """Not by pydantic's JSON, which refuses half an emoji: one model's reply would then stop the whole backup."""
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


def _picture_files(names: set[str]) -> Iterator[tuple[str, bytes]]:
    for name in sorted(filter(None, names)):
        if (path := pictures.path_of(name)).exists():
            yield f"{PICTURES}/{name}", path.read_bytes()


def _pictures_sent_since(old_files: set[str]) -> set[str]:
    with STORE.reading() as db:
        rows = db.execute("SELECT DISTINCT file, picture FROM backup_rows WHERE picture != ''")
        return {f"{PICTURES}/{picture}" for file, picture in rows if file not in old_files}


def _note_file(db: Database, name: str, events: list[Event]) -> None:
    rows = [(name, event.id, event.picture) for event in events]
    db.conn.executemany("INSERT OR IGNORE INTO backup_rows VALUES (?, ?, ?)", rows)
    db.conn.executemany("DELETE FROM unsent WHERE event_id = ?", [(event.id,) for event in events])


def _send_again(files: Collection[str], forget: Collection[str]) -> None:
    """Mark as unsent the events that are in none but these files."""
    if not files and not forget:
        return
    with STORE.writing() as db:
        db.execute("CREATE TEMP TABLE going (file TEXT PRIMARY KEY)")
        db.conn.executemany("INSERT INTO going VALUES (?)", [(name,) for name in files])
        db.execute(
            """INSERT OR IGNORE INTO unsent
               SELECT id FROM backup_rows JOIN events ON id = event_id WHERE file IN going AND NOT EXISTS
               (SELECT 1 FROM backup_rows AS other WHERE other.event_id = id AND other.file NOT IN going)"""
        )
        db.conn.executemany("DELETE FROM backup_rows WHERE file = ?", [(name,) for name in forget])
