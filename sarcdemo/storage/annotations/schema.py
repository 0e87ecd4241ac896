"""The annotation database's migrations. Every table but `events` is derived, or is bookkeeping that may be lost."""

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


MIGRATED_BELOW = 10**12  # events that were stored without a sequence got their row's number, and not a time

_SECOND_SCHEMA = """
ALTER TABLE events ADD COLUMN sequence INTEGER NOT NULL DEFAULT 0;
UPDATE events SET sequence = seq;
-- The backup does not know the order of events with the same time, so they are sent again.
INSERT OR IGNORE INTO unsent
SELECT id FROM events WHERE created_at IN (SELECT created_at FROM events GROUP BY created_at HAVING count(*) > 1);
DROP INDEX events_by_post;
DROP INDEX events_by_person;
CREATE INDEX events_by_post ON events (post_key, created_at, sequence);
CREATE INDEX events_by_person ON events (annotator_id, created_at, sequence);
CREATE INDEX events_in_order ON events (created_at, sequence);
CREATE INDEX events_by_sequence ON events (sequence);
CREATE INDEX events_aliases ON events (created_at, sequence) WHERE source = 'alias';

CREATE TABLE aliases (id TEXT PRIMARY KEY, person TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX aliases_by_person ON aliases (person);

-- since sorts as a post's first event does. held is for a visitor's post that waits for approval.
ALTER TABLE posts ADD COLUMN since TEXT NOT NULL DEFAULT '';
ALTER TABLE posts ADD COLUMN voters INTEGER NOT NULL DEFAULT 0;
ALTER TABLE posts ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
UPDATE posts SET voters = (SELECT count(*) FROM votes WHERE post = posts.id AND label != ''), since = (
    SELECT printf('%s %019d %.8s', created_at, sequence, id) FROM events
    WHERE post_key = posts.post_key ORDER BY created_at, sequence LIMIT 1
);
DROP INDEX posts_queue;
DROP INDEX posts_tally;
CREATE INDEX posts_queue ON posts (priority DESC, post_key, reviews) WHERE priority IS NOT NULL;
CREATE INDEX posts_tally ON posts (state, sarcastic, non_sarcastic, unsure, voters, annotations);
CREATE INDEX posts_in_order ON posts (since);
CREATE INDEX posts_held ON posts (post_key) WHERE held
"""


@migrations()
def order_by_the_events_themselves(db: Database) -> None:
    for statement in _SECOND_SCHEMA.split(";"):
        db.execute(statement)


@migrations()
def keep_context_and_columns(db: Database) -> None:
    db.execute("ALTER TABLE events ADD COLUMN context TEXT NOT NULL DEFAULT ''")  # JSON, as is `columns`, or empty
    db.execute("ALTER TABLE events ADD COLUMN columns TEXT NOT NULL DEFAULT ''")
    db.execute("CREATE INDEX events_with_columns ON events (created_at, sequence) WHERE columns != ''")


_PAID_STUDY = """
CREATE INDEX events_design ON events (created_at, sequence) WHERE source = 'design';
CREATE TABLE participants (
    id TEXT PRIMARY KEY,
    counted INTEGER NOT NULL,
    working_at TEXT NOT NULL -- the time of their last step, or empty once they hold no place
) WITHOUT ROWID;
CREATE TABLE assignments (post_key TEXT NOT NULL, participant TEXT NOT NULL, PRIMARY KEY (post_key, participant))
    WITHOUT ROWID;
CREATE INDEX assignments_by_participant ON assignments (participant)
"""


@migrations()
def run_paid_studies(db: Database) -> None:
    for statement in _PAID_STUDY.split(";"):
        db.execute(statement)
