"""Stores predictions by detector fingerprint and post, so that no answer is paid or waited for twice."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from sqlite_utils import Database, Migrations

from sarcdemo.core import Prediction
from sarcdemo.storage.database import Store

KEYS_PER_QUERY = 900  # below the oldest SQLite's limit on parameters

migrations = Migrations("predictions")


@migrations()
def m001_predictions(db: Database) -> None:
    db.execute("CREATE TABLE detectors (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE)")
    db.execute(
        """CREATE TABLE predictions (
            detector INTEGER NOT NULL REFERENCES detectors,
            post BLOB NOT NULL,
            status TEXT NOT NULL,
            record TEXT NOT NULL,
            UNIQUE (detector, post)
        )"""
    )


@migrations()
def m002_outdate_marked_picture_words(db: Database) -> None:
    """These answers were given with a prefix before the picture's words. Finished runs still show them."""
    db.execute("UPDATE predictions SET status = 'outdated' WHERE json_extract(record, '$.picture_words') != ''")


STORE = Store("predictions.sqlite", migrations, survives_power_loss=False)

_DEFAULTS: dict[str, object] = {part.name: part.default for part in fields(Prediction)} | {"extras": {}}

# An error, an empty reply or an outdated answer is asked again, and gives way to the next one.
_UNANSWERED = """(status IN ('error', 'outdated') OR status IN ('unparsed', 'truncated')
    AND trim(json_extract(record, '$.reply'), char(32, 9, 10, 13)) IS '')"""

Save = Callable[[Iterable[tuple[str, Prediction]]], None]


def read(fingerprint: str, post_keys: Sequence[str], *, only_answered: bool = False) -> dict[str, Prediction]:
    """Read the stored predictions for these posts. `only_answered` leaves out what is to be asked again."""
    rows = _select("record", fingerprint, post_keys, only_answered)
    return {key: Prediction(**json.loads(record)) for key, record in rows}


def answered(fingerprint: str, post_keys: Sequence[str]) -> set[str]:
    """Return the keys of those posts that need not be asked again."""
    return {key for key, _ in _select("status", fingerprint, post_keys, only_answered=True)}


@contextmanager
def saving(fingerprint: str, *, replace: bool = False) -> Iterator[Save]:
    """Yield a function that commits (post key, prediction) pairs. Without `replace`, an answer is never overwritten."""
    overwritten = "record != excluded.record" if replace else _UNANSWERED
    with STORE.reading() as db:  # one connection for the whole run: closing one costs a flush to disk
        db.execute("INSERT OR IGNORE INTO detectors (fingerprint) VALUES (?)", [fingerprint])
        (detector,) = db.execute("SELECT id FROM detectors WHERE fingerprint = ?", [fingerprint]).fetchone()

        def save(pairs: Iterable[tuple[str, Prediction]]) -> None:
            rows = [(detector, _short(key), prediction.status, _encode(prediction)) for key, prediction in pairs]
            with db.conn:
                db.conn.execute("BEGIN IMMEDIATE")
                db.conn.executemany(
                    f"""INSERT INTO predictions VALUES (?, ?, ?, ?) ON CONFLICT (detector, post)
                    DO UPDATE SET status = excluded.status, record = excluded.record WHERE {overwritten}""",
                    rows,
                )

        yield save


def count() -> int:
    with STORE.reading() as db:
        return db.execute("SELECT count(*) FROM predictions").fetchone()[0]


def clear() -> None:
    with STORE.writing() as db:
        db.execute("DELETE FROM predictions")
    STORE.compact()


def erase(post_keys: Iterable[str], redacted: Callable[[Any], Any]) -> None:
    """Delete every detector's answers about these posts, and redact the records of the others."""
    with STORE.writing() as db:
        query = "DELETE FROM predictions WHERE detector IN (SELECT id FROM detectors) AND post = ?"
        db.conn.executemany(query, [(_short(key),) for key in post_keys])
        records = ((rowid, json.loads(text)) for rowid, text in db.execute("SELECT rowid, record FROM predictions"))
        changed = [(json.dumps(new), rowid) for rowid, old in records if (new := redacted(old)) != old]
        db.conn.executemany("UPDATE predictions SET record = ? WHERE rowid = ?", changed)
    STORE.compact()


def _select(column: str, fingerprint: str, post_keys: Sequence[str], only_answered: bool) -> Iterator[tuple[str, str]]:
    condition = f"AND NOT {_UNANSWERED}" if only_answered else ""
    with STORE.reading() as db:
        for start in range(0, len(post_keys), KEYS_PER_QUERY):
            keys = {_short(key): key for key in post_keys[start : start + KEYS_PER_QUERY]}
            rows = db.conn.execute(
                f"""SELECT post, {column} FROM predictions
                WHERE detector = (SELECT id FROM detectors WHERE fingerprint = ?)
                AND post IN ({",".join("?" * len(keys))}) {condition}""",
                [fingerprint, *keys],
            )
            yield from ((keys[post], value) for post, value in rows.fetchall())


def _short(post_key: str) -> bytes:
    """Shorten a key to 128 bits. Each commit rewrites much of the index, so its size sets the speed."""
    return bytes.fromhex(post_key[:32])


def _encode(prediction: Prediction) -> str:
    return json.dumps({name: value for name, value in vars(prediction).items() if value != _DEFAULTS[name]})
