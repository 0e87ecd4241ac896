import sqlite3
from contextlib import closing, contextmanager

import pytest

from sarcdemo.annotation import flags
from sarcdemo.core import Post
from sarcdemo.errors import SarcdemoError
from sarcdemo.storage import budget, database, jobs, predictions
from sarcdemo.storage.annotations import schema
from tests.drills.helpers import compare, flag
from tests.support.annotating import YES

REFUSAL = "was written by a newer sarcdemo. Upgrade sarcdemo, or set SARCDEMO_HOME to another folder."
BENCHMARK = ("eval", "-d", "baseline/always", "--dataset", "starter")


def upgrade(path):
    """Raise the schema's version, as a later version's migration would."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("CREATE TABLE from_the_future AS SELECT 'kept' AS word")
        connection.execute("PRAGMA user_version = 1000")


@pytest.mark.parametrize(
    ("store", "command"),
    [
        (schema.STORE, ("serve", "--port", 0)),
        (schema.STORE, ("annotations", "export", "out.csv")),
        (jobs.STORE, ("jobs",)),
        (jobs.STORE, BENCHMARK),
        (predictions.STORE, BENCHMARK),
    ],
    ids=lambda each: each[0] if isinstance(each, tuple) else each.file_name,
)
def test_a_command_refuses_it_and_changes_no_byte(cli, store, command):
    with store.reading():
        pass
    upgrade(store.path)
    before = store.path.read_bytes()
    outcome = cli(*command)
    assert outcome.status == 1 and outcome.err.endswith(f"{store.path} {REFUSAL}\n")
    assert store.path.read_bytes() == before


def test_a_running_page_stops_writing_once_a_newer_version_has_been_there(start_app):
    owner = start_app().http()
    flags.flag(Post("kept"), YES)
    token = compare(owner, "refused")
    upgrade(schema.STORE.path)
    assert flag(owner, token).endswith(REFUSAL)
    with closing(sqlite3.connect(schema.STORE.path)) as connection:
        assert connection.execute("SELECT text FROM events").fetchall() == [("kept",)]


def test_a_newer_version_that_migrates_first_is_not_marked_as_older(monkeypatch):
    @contextmanager
    def taken_after_the_newer_one(_):
        upgrade(budget.STORE.path)
        yield

    monkeypatch.setattr(database, "FileLock", taken_after_the_newer_one)
    for _ in range(2):
        with pytest.raises(SarcdemoError, match="newer sarcdemo"), budget.STORE.reading():
            pass
