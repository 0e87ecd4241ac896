import shutil
import sqlite3
from contextlib import closing

import pytest

from sarcdemo.annotation import agreement, erasing, flags, queue
from sarcdemo.annotation.exporting import export
from sarcdemo.annotation.importing import import_file
from sarcdemo.core import Post
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.storage import backup
from tests.support.annotating import ANA, BEN, NO, YES, enqueue, events, files_holding, picture, review, verdict

SECRET = Post("a zebra secret " * 600, picture())


def test_a_post_leaves_every_file_and_its_neighbours_stay(home, folder, move_to):
    agreement.stats()
    with closing(sqlite3.connect(home / "annotations.db")) as bystander:  # keeps the write-ahead log from going away
        bystander.execute("SELECT count(*) FROM events").fetchall()
        queue.enqueue([(SECRET, [verdict(0.5, prompt=SECRET.text)]), (Post("Kept", picture("blue")), ())], "test")
        review(ANA, YES, NO)
        flags.flag(SECRET, YES, note="zebra note", annotator=BEN)
        assert files_holding(b"zebra", home) and files_holding(b"zebra", folder)

        assert erasing.erase_post(SECRET.key) == 3

        assert files_holding(b"zebra", home, folder) == files_holding(SECRET.image.data, home, folder) == []
    move_to("restored")
    assert review(BEN, NO) == ["Kept"]
    assert [row["text"] for row in events()] == ["Kept", "Kept"]


def test_a_person_goes_and_their_namesake_stays(home, folder):
    first, second = flags.Annotator("zebra-id", "Sam"), flags.Annotator("other-id", "Sam")
    flags.flag(SECRET, YES, annotator=first)
    flags.flag(Post("Shared"), YES, note="zebra", annotator=first)
    flags.flag(Post("Shared"), NO, annotator=second)
    with pytest.raises(InputError, match="2 people are called 'Sam'"):
        erasing.erase_person("Sam")

    assert erasing.erase_person(first.id) == 2

    assert files_holding(b"zebra", home, folder) == files_holding(SECRET.image.data, home, folder) == []
    assert [(row["annotator_id"], row["label"]) for row in events()] == [("other-id", NO)]
    flags.flag(Post("A new start"), YES, annotator=first)
    assert len(events()) == 2


def test_it_does_not_return_through_another_copy_an_old_backup_or_an_old_export(home, folder, move_to, tmp_path):
    flags.flag(SECRET, YES, annotator=ANA)
    shutil.copytree(folder, tmp_path / "old-backup")
    export(tmp_path / "old.jsonl")
    (tmp_path / "plain.csv").write_text(
        f"text,label,annotator,picture\n{SECRET.text},1,x,{next(tmp_path.glob('old.*/*'))}\n"
    )
    move_to("second")
    backup.sync()
    move_to("home")
    erasing.erase_post(SECRET.key)

    move_to("second")
    review(BEN, NO)  # it has not heard of the erasure yet
    shutil.copytree(tmp_path / "old-backup", folder, dirs_exist_ok=True)
    for name in ("home", "second", "third"):
        move_to(name)
        assert backup.sync().error is None
        assert import_file(tmp_path / "old.jsonl").erased == import_file(tmp_path / "plain.csv").erased == 1
        assert queue.enqueue([(SECRET, ())], "again") == 0
        assert events() == []
        for trace in (b"zebra", SECRET.image.data):
            assert files_holding(trace, tmp_path / name, folder) == []


def test_a_new_flag_on_an_erased_post_starts_afresh_on_every_copy(folder, move_to):
    flags.flag(SECRET, YES, annotator=ANA)
    erasing.erase_post(SECRET.key)
    flags.flag(SECRET, NO, annotator=BEN)
    review(ANA, NO)
    before = events()
    move_to("restored")
    backup.sync()
    assert len(before) == 2
    assert events() == before


def test_erasing_reaches_the_hubs_history_and_is_retried(stub_hub):
    flags.flag(SECRET, YES, annotator=ANA)
    enqueue("Kept")
    stub_hub.refused = "super-squash"
    with pytest.raises(SarcdemoError, match="Erased here, but"):
        erasing.erase_post(SECRET.key)
    assert any(b"zebra" in data for data in stub_hub.history)

    stub_hub.refused = None
    assert backup.sync().error is None
    assert not any(b"zebra" in data or data == SECRET.image.data for data in stub_hub.everything())
    assert any(b"Kept" in data for data in stub_hub.files.values())


def test_a_person_who_undid_their_only_review_can_be_erased(home):
    enqueue("Kept")
    review(person := flags.Annotator("some-id", "zebra"), YES)
    queue.undo_last(person)
    assert erasing.erase_person("zebra") == 2
    assert files_holding(b"zebra", home) == []


def test_an_erasure_dated_ahead_does_not_shield_later_flags_from_the_next(tmp_path):
    (tmp_path / "ahead.csv").write_text("text,label,created_at\nOh good,1,2999-01-01\n")
    import_file(tmp_path / "ahead.csv")
    for _ in range(3):
        assert erasing.erase_post(Post("Oh good").key) == 1
        assert events() == []
        flags.flag(Post("Oh good"), YES, annotator=ANA)
