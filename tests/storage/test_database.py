import pytest
from sqlite_utils import Migrations

from sarcdemo.errors import SarcdemoError
from sarcdemo.storage.database import Store

STEPS = ("CREATE TABLE notes (text TEXT)", "ALTER TABLE notes ADD COLUMN author TEXT")


def store_at(version):
    migrations = Migrations("notes")
    for number, sql in enumerate(STEPS[:version]):
        migrations(name=str(number))(lambda db, sql=sql: db.execute(sql))
    return Store("notes.db", migrations)


def test_an_old_file_is_migrated_and_a_newer_one_refused():
    with store_at(1).writing() as db:
        db.execute("INSERT INTO notes VALUES ('kept')")
    with store_at(2).reading() as db:
        assert list(db["notes"].rows) == [{"text": "kept", "author": None}]
    with pytest.raises(SarcdemoError, match="newer sarcdemo"), store_at(1).reading():
        pass


def test_a_failed_transaction_stores_nothing():
    with pytest.raises(KeyError), store_at(1).writing() as db:
        db.execute("INSERT INTO notes VALUES ('half')")
        raise KeyError
    with store_at(1).reading() as db:
        assert db["notes"].count == 0


def test_a_damaged_file_is_named_and_left_alone(home):
    (home / "notes.db").write_bytes(b"not a database" * 100)
    with pytest.raises(SarcdemoError, match=r"notes\.db.*restore"), store_at(1).reading():
        pass
    assert (home / "notes.db").read_bytes() == b"not a database" * 100
