"""`events` is the record. Every other table is derived from it, or is bookkeeping that may be lost."""

from sqlite_utils import Database, Migrations

from sarcdemo.storage.database import Store

migrations = Migrations("annotations")
STORE = Store("annotations.db", migrations)

_FIRST_SCHEMA = """
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    source TEXT NOT NULL,
    created_at TEXT NOT NULL,
    post_key TEXT NOT NULL,
    annotator_id TEXT NOT NULL,
    annotator TEXT NOT NULL,
    label TEXT NOT NULL,
    kind TEXT NOT NULL,
    wrote_it INTEGER NOT NULL,
    undoes TEXT NOT NULL,
    picture TEXT NOT NULL,
    flagged TEXT NOT NULL,
    origin TEXT NOT NULL,
    details TEXT NOT NULL,
    said TEXT NOT NULL, -- the labels and scores in predictions, which is large and so comes last
    note TEXT NOT NULL,
    text TEXT NOT NULL,
    predictions TEXT NOT NULL
);
CREATE INDEX events_by_post ON events (post_key, created_at);
CREATE INDEX events_by_person ON events (annotator_id, created_at);
CREATE INDEX events_undone ON events (undoes, annotator_id) WHERE undoes != '';
CREATE INDEX events_pictures ON events (picture) WHERE picture != '';
CREATE INDEX events_study ON events (created_at) WHERE source = 'study';

CREATE TABLE posts (
    id INTEGER PRIMARY KEY,
    post_key TEXT NOT NULL UNIQUE,
    priority REAL, -- NULL unless it is in the queue
    label TEXT NOT NULL,
    state TEXT NOT NULL,
    annotations INTEGER NOT NULL,
    sarcastic INTEGER NOT NULL, -- this and the next two count blind reviews
    non_sarcastic INTEGER NOT NULL,
    unsure INTEGER NOT NULL,
    reviews INTEGER NOT NULL,
    tags TEXT NOT NULL, -- the sources and kinds of its annotations, each between spaces
    picture TEXT NOT NULL,
    folded TEXT NOT NULL -- text and notes, for search
);
CREATE INDEX posts_queue ON posts (priority DESC, id, reviews) WHERE priority IS NOT NULL;
CREATE INDEX posts_tally ON posts (state, sarcastic, non_sarcastic, unsure, annotations);

CREATE TABLE votes ( -- one row for each person who has met a post
    annotator_id TEXT NOT NULL,
    post INTEGER NOT NULL,
    label TEXT NOT NULL, -- empty after a skip, or an undone flag
    blind TEXT NOT NULL, -- the label of their blind review, if any
    agreeing INTEGER NOT NULL,
    compared INTEGER NOT NULL,
    PRIMARY KEY (annotator_id, post)
) WITHOUT ROWID;
CREATE INDEX votes_by_post ON votes (post);

CREATE TABLE model_errors (
    model TEXT NOT NULL, kind TEXT NOT NULL, post INTEGER NOT NULL, PRIMARY KEY (model, kind, post)
) WITHOUT ROWID;
CREATE INDEX model_errors_by_post ON model_errors (post);

CREATE TABLE erasures (subject TEXT PRIMARY KEY, until TEXT NOT NULL, scrubbed INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE leases (annotator_id TEXT PRIMARY KEY, post INTEGER NOT NULL, expires REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX leases_by_post ON leases (post);

CREATE TABLE unsent (event_id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE backup_rows (
    file TEXT NOT NULL, event_id TEXT NOT NULL, picture TEXT NOT NULL, PRIMARY KEY (file, event_id)
) WITHOUT ROWID;
CREATE INDEX backup_rows_by_event ON backup_rows (event_id);
CREATE TABLE backup_state (target TEXT PRIMARY KEY, succeeded_at TEXT, error TEXT)
"""


@migrations()
def create_tables(db: Database) -> None:
    for statement in _FIRST_SCHEMA.split(";"):  # executescript would commit the migration's transaction
        db.execute(statement)
