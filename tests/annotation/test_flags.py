import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from sarcdemo.annotation import agreement, flags, queue
from sarcdemo.core import Post, Verdict
from sarcdemo.errors import InputError
from sarcdemo.storage.annotations.events import Event
from tests.support.annotating import ANA, BEN, YES, events, picture, verdict


def test_a_flag_keeps_the_post_its_picture_and_every_verdict(home):
    post = Post("=Oh, <b>great</b>'); DROP TABLE events;--\r\n\x00🙃", picture())
    verdicts = [verdict(0.1, prompt="Is it?"), verdict(0.9, "headlines")]
    flag_id = flags.flag(
        post, YES, verdicts, flagged=verdicts[0], kind="literal", note="n", annotator=ANA, wrote_it=True
    )

    (row,) = events()
    assert (row["id"], row["text"], row["label"], row["annotator"]) == (flag_id, post.text, YES, "A")
    assert (row["flagged"], row["kind"], row["note"], row["wrote_it"]) == ("general", "literal", "n", True)
    assert [Verdict.from_record(record) for record in json.loads(row["predictions"])] == verdicts
    assert row["post_key"] == post.key
    assert (home / "pictures" / f"{post.image.sha256}.png").read_bytes() == post.image.data


@pytest.mark.parametrize(
    ("text", "label", "extra", "message"),
    [
        (" ", YES, {}, "empty"),
        ("x" * 20_001, YES, {}, "limit"),
        ("ok", "sarcastik", {}, "Did you mean 'sarcastic'"),
        ("ok", None, {}, "Unknown label"),
        ("ok", YES, {"kind": "odd"}, "Unknown kind"),
        ("ok", YES, {"note": "n" * 2_001}, "note has 2,001"),
        ("ok", YES, {"note": "\ud83d"}, "Unicode"),
        ("ok", YES, {"annotator": flags.Annotator("id", "n" * 101)}, "name has 101"),
    ],
    ids=range(8),
)
def test_a_bad_flag_is_refused_and_nothing_is_stored(text, label, extra, message):
    with pytest.raises(InputError, match=message):
        flags.flag(Post(text), label, **extra)
    assert events() == []


def test_undo_is_an_event_that_only_the_same_person_can_add():
    flag_id = flags.flag(Post("Lovely."), YES, annotator=ANA)
    with pytest.raises(InputError, match="Only the person"):
        flags.undo(flag_id, flags.Annotator("another-id", ANA.name))

    flags.undo(flag_id, ANA)
    flags.undo(flag_id, ANA)

    assert [(row["source"], row["undone"], row["undoes"]) for row in events()] == [
        ("flag", True, ""),
        ("undo", False, flag_id),
    ]
    assert agreement.stats()["annotations"] == 0
    assert queue.next_post(BEN) is None


def test_500_flags_from_20_clients_at_once_are_all_stored(monkeypatch):
    monkeypatch.setattr("sarcdemo.storage.database.BUSY_SECONDS", 900)  # on a slow disk, one may wait for all the rest

    def client(number):
        person = flags.Annotator(f"client-{number}")
        return [flags.flag(Post(f"Post {each}"), YES, annotator=person) for each in range(25)]

    with ThreadPoolExecutor(20) as pool:
        confirmed = [flag_id for ids in pool.map(client, range(20)) for flag_id in ids]

    assert sorted(row["id"] for row in events()) == sorted(confirmed)
    assert agreement.stats()["annotations"] == 500


def test_the_stored_format_does_not_change(home):
    """Old databases and backups must open for ever: add a migration or a new backup version instead."""
    line = '{"id":"1","source":"flag","created_at":"","annotator_id":"a","text":"Fine.","label":"sarcastic"}'
    assert Event.model_validate_json(line).model_dump_json(exclude_defaults=True) == line
    assert flags.Annotator.named("").id == "named-12ae32cb1ec02d01eda3"
    flags.flag(Post("Fine."), YES)
    with closing(sqlite3.connect(home / "annotations.db")) as db:
        assert db.execute("SELECT text, label, source FROM events").fetchall() == [("Fine.", YES, "flag")]
