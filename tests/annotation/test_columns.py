"""A queued file's other columns come back in the exports."""

from pathlib import Path

import pytest

from sarcdemo.annotation import erasing
from sarcdemo.annotation.enqueue import enqueue_file
from sarcdemo.annotation.exporting import export
from sarcdemo.annotation.importing import import_file
from sarcdemo.core import Post
from sarcdemo.data import catalog, tables
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import views
from tests.support.annotating import ANA, NO, YES, files_holding, label_alone, review

TWICE, ONCE = "Oh good, the zebra is out again", "The tea was still warm"
HEADINGS = ["ID", "text", "source", "image", "is_sarcastic", "file_ID", "quoting"]
ROWS = [
    ["1290000000000000001", TWICE, "twitter", "yes", "0", "a", ""],
    ["007", ONCE, "reddit", "no", "1", "b", f"RT {TWICE}"],
    ["1290000000000000003", TWICE, "twitter", "no", "0", "c", ""],
]


@pytest.fixture(autouse=True)
def reviewed(monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", "backup")
    label_alone()
    tables.write("posts.csv", HEADINGS, ROWS)
    assert enqueue_file(Path("posts.csv")).added == 2
    assert review(ANA, NO, YES) == [ONCE, TWICE]


def exported(name, *columns, only_consensus=True):
    export(Path(name), only_consensus=only_consensus)
    return [[row[column] for column in columns] for row in tables.read(name).records()]


@pytest.mark.parametrize("suffix", tables.WRITABLE)
def test_the_consensus_joins_to_every_row_of_the_file_after_a_restore(suffix, monkeypatch):
    monkeypatch.setenv("SARCDEMO_HOME", "restored")
    found = exported(f"out{suffix}", "file_file_ID", "text", "file_source", "image", "is_sarcastic", "file_ID", "label")
    assert sorted(found) == sorted([*row[:-1], YES if row[1] == TWICE else NO] for row in ROWS)
    assert {each.post.text: each.label for each in catalog.load(Path(f"out{suffix}")).test} == {TWICE: YES, ONCE: NO}


def test_an_event_stays_one_row_and_brings_the_columns_to_another_home(monkeypatch):
    expected = [['["a", "c"]', "twitter"], ["b", "reddit"]]
    assert sorted(exported("events.csv", "file_ID", "file_source", only_consensus=False)) == expected
    export(Path("events.json"))
    export(Path("consensus.csv"), only_consensus=True)
    monkeypatch.delenv("SARCDEMO_BACKUP_DIR")
    for name in ("events.csv", "events.json", "consensus.csv"):
        monkeypatch.setenv("SARCDEMO_HOME", f"home of {name}")
        import_file(Path(name))
        label_alone()
        assert sorted(exported("again.csv", "file_ID", "file_source")) == expected and len(views.people()) == 1


def test_queueing_the_file_again_with_more_columns_repeats_no_row():
    enqueue_file(Path("posts.csv"), ["baseline/hashtag"])
    tables.write("more.csv", [*HEADINGS, "topic"], [[*row, "animals"] for row in ROWS])
    enqueue_file(Path("more.csv"))
    assert exported("out.csv", "file_ID", "topic") == [[each, "animals"] for each in "acb"]
    assert [post["text"] for post in views.search(views.Filter(words="007"))[1]] == [ONCE]


def test_the_columns_are_erased_with_the_post_and_lose_it_where_they_quote_it(home, monkeypatch):
    monkeypatch.setenv("SARCDEMO_HOME", "colleague")
    backup.sync()
    monkeypatch.setenv("SARCDEMO_HOME", str(home))
    erasing.erase_post(Post(TWICE).key)
    monkeypatch.setenv("SARCDEMO_HOME", "colleague")
    backup.sync()
    for secret in (b"zebra", b"1290000000000000003"):
        assert files_holding(secret, home, Path("backup"), Path("colleague")) == []
    assert exported("out.csv", "file_ID", "quoting") == [["b", "RT [erased]"]]
