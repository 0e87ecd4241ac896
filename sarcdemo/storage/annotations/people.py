"""Resolves the ids that are one person: a browser and the account that it signed in to, or the owner in two homes."""

import json

from sqlite_utils import Database

from sarcdemo.storage.annotations.events import IN_ORDER


def person_sql(column: str) -> str:
    """Build SQL for the person whom the id in this column stands for."""
    return f"coalesce((SELECT person FROM aliases WHERE aliases.id = {column}), {column})"


# Whether the event `e` was taken back. Only its own author can do that.
UNDONE = f"""EXISTS (SELECT 1 FROM events AS later INDEXED BY events_undone WHERE later.undoes = e.id
                     AND later.undoes != '' AND {person_sql("later.annotator_id")} = {person_sql("e.annotator_id")})"""


def person_of(db: Database, annotator_id: str) -> str:
    return db.execute(f"SELECT {person_sql(':id')}", {"id": annotator_id}).fetchone()[0]


def with_aliases(db: Database, annotator_id: str) -> list[str]:
    """List an id and its aliases, whose events it may undo. A browser that signed out cannot reach its account's."""
    return [annotator_id, *(each for (each,) in db.execute("SELECT id FROM aliases WHERE person = ?", [annotator_id]))]


def refresh(db: Database) -> list[str]:
    """Derive the aliases from their events, and return the posts whose voters changed. An id's first alias holds."""
    aliases: dict[str, str] = {}

    def resolved(each: str) -> str:
        while each in aliases:
            each = aliases[each]
        return each

    query = f"SELECT annotator_id, details FROM events WHERE source = 'alias' ORDER BY {IN_ORDER}"
    for alias, details in db.execute(query):
        if (person := resolved(json.loads(details)["person"])) != alias:
            aliases.setdefault(alias, person)
    before, after = set(db.execute("SELECT id, person FROM aliases")), {(each, resolved(each)) for each in aliases}
    db.conn.executemany("DELETE FROM aliases WHERE id = ? AND person = ?", before - after)
    db.conn.executemany("INSERT INTO aliases VALUES (?, ?)", after - before)
    posts = []
    for alias, _ in before ^ after:
        db.execute("DELETE FROM leases WHERE annotator_id = ?", [alias])
        posts += [key for (key,) in db.execute("SELECT post_key FROM events WHERE annotator_id = ?", [alias])]
    return posts
