import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import sarcdemo
from sarcdemo.annotation import consensus, flags, queue
from sarcdemo.core import Post
from sarcdemo.errors import InputError
from sarcdemo.storage import backup, pictures
from tests.support.annotating import ANA, BEN, NO, YES, enqueue, events, label_alone, picture, review, verdict

FLAG_UNTIL_KILLED = """
import itertools, os, threading
from sarcdemo.annotation import flags
from sarcdemo.core import Picture, Post

def client(name):
    for number in itertools.count():
        text = f"{name} {number}"
        os.write(1, f"{flags.flag(Post(text, Picture(text.encode())), 'sarcastic')}\\n".encode())

for name in "abcd":
    threading.Thread(target=client, args=[name]).start()
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    return tmp_path / "backup"


@pytest.fixture(params=["folder", "stub_hub"])
def target(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def stopped(monkeypatch):
    yield
    backup.stop()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_every_confirmed_flag_survives_a_kill_and_then_the_loss_of_the_home(home, folder):
    environment = os.environ | {"PYTHONPATH": str(Path(sarcdemo.__file__).parents[1])}
    with subprocess.Popen([sys.executable, "-c", FLAG_UNTIL_KILLED], stdout=subprocess.PIPE, env=environment) as child:
        lines = [child.stdout.readline() for _ in range(30)]
        child.kill()
        confirmed = {line.decode().strip() for line in lines + child.stdout.readlines()}
    assert len(confirmed) >= 30
    assert confirmed <= {row["id"] for row in events()}

    shutil.rmtree(home)
    backup.start()

    assert backup.status().error is None
    assert confirmed <= {row["id"] for row in events()}
    assert all(pictures.load(row["picture"]).data == row["text"].encode() for row in events())


def test_the_queue_and_guidelines_are_restored_before_the_first_write(target, move_to):
    queue.set_study("Read twice.", 2)
    queue.enqueue([(Post("First", picture()), ()), (Post("Second"), ())], "test")
    review(ANA, YES)

    move_to("new")
    flags.flag(Post("After"), NO, annotator=ANA)

    assert queue.study() == queue.Study("Read twice.", 2)
    assert [row["text"] for row in events()] == ["First", "After"]
    assert queue.next_post(ANA).text == "Second"
    label_alone()
    assert Post("First", picture()) in [each.post for each in consensus.examples()]


def test_two_copies_share_a_backup_without_overwriting(target, move_to):
    def files():
        return dict(target.files) if hasattr(target, "files") else {p: p.read_bytes() for p in target.rglob("*.*")}

    for turn in range(4):
        move_to(f"copy-{turn % 2}")
        before = files()
        flags.flag(Post(f"Turn {turn}", picture()), YES)
        assert before.items() < files().items()
    for copy in range(2):
        move_to(f"copy-{copy}")
        assert backup.sync().waiting == 0
        assert sorted(row["text"] for row in events()) == [f"Turn {turn}" for turn in range(4)]


def test_a_failing_backup_loses_nothing_is_shown_and_is_retried(home, folder, move_to):
    (home / "sarcdemo.toml").write_text("[backup]\nevery_seconds = 0.05\n")
    folder.write_text("a file in the way")
    backup.start()
    flag_id = flags.flag(Post("Kept"), YES)
    status = backup.status()
    assert (status.waiting, status.last_backup) == (1, None)
    assert f"The backup to {folder} is failing" in status.error

    folder.unlink()
    wait_until(lambda: backup.status().error is None)
    assert backup.status().last_backup
    backup.stop()
    move_to("new")
    backup.sync()
    assert [row["id"] for row in events()] == [flag_id]


def test_a_backup_that_is_new_or_was_emptied_gets_everything(tmp_path, monkeypatch, move_to):
    flags.flag(Post("Before any backup", picture()), YES)
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    backup.sync()
    for path in list((tmp_path / "backup").rglob("*.*")):
        path.unlink()
    backup.sync()
    shutil.rmtree(tmp_path / "backup" / "pictures")
    backup.sync()
    move_to("new")
    label_alone()
    assert [each.post for each in consensus.examples()] == [Post("Before any backup", picture())]


def test_a_damaged_file_is_named_and_the_rest_is_restored(folder, move_to):
    enqueue("Whole", "Cut off")
    (damaged,) = folder.glob("events-v*/*")
    damaged.write_bytes(damaged.read_bytes()[:-20])
    flags.flag(Post("Elsewhere"), YES, annotator=ANA)
    move_to("new")
    assert f"{damaged.name} is damaged" in backup.sync().error
    assert sorted(review(BEN, YES, YES)) == ["Elsewhere", "Whole"]


def test_the_page_batches_for_the_hub_and_sends_the_rest_when_it_stops(stub_hub, home):
    (home / "sarcdemo.toml").write_text("[backup]\nevery_seconds = 3600\n")
    backup.start()
    for text in ("One", "Two"):
        flags.flag(Post(text), YES)
    assert (stub_hub.private, stub_hub.files, backup.status().waiting) == (True, {}, 2)
    backup.stop()
    assert [len(data.splitlines()) for data in stub_hub.files.values()] == [2]


def test_nothing_goes_to_a_public_dataset(stub_hub):
    stub_hub.exists, stub_hub.private = True, False
    flags.flag(Post("Private words"), YES)
    assert "Make it private" in backup.status().error
    assert stub_hub.files == {}


def test_a_refused_token_is_shown_without_the_token(stub_hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    flags.flag(Post("Kept"), YES)
    status = backup.status()
    assert "HF_TOKEN" in status.error and "hf_wrong" not in status.error
    assert status.waiting == len(events()) == 1


def test_settings_name_one_place(home):
    assert backup.status().target is None
    (home / "sarcdemo.toml").write_text('[backup]\nfolder = "here"\ndataset = "lab/there"\n')
    with pytest.raises(InputError, match="not both"):
        backup.start()


def test_half_an_emoji_in_a_reply_does_not_stop_the_backup(folder, move_to):
    flags.flag(Post("Café \u2028 🙃"), YES, [verdict(0.1, reply="cut \ud83d")])
    before = events()
    assert backup.status().error is None
    move_to("new")
    assert backup.sync().error is None
    assert events() == before


def test_a_newer_versions_files_are_reported(folder):
    (folder / "events-v3").mkdir(parents=True)
    (folder / "events-v3" / "later.jsonl").write_text("{}")
    assert "newer sarcdemo" in backup.sync().error


def test_a_drive_that_was_never_mounted_is_no_backup(tmp_path, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "drive" / "annotations"))
    flags.flag(Post("Kept in the home"), YES)
    assert "Mount" in backup.status().error and not (tmp_path / "drive").exists()
    (tmp_path / "drive").mkdir()
    assert (backup.sync().error, backup.status().waiting) == (None, 0)


@pytest.mark.parametrize(
    ("name", "mount_point_stays"), [("drive/notes", False), ("drive/notes", True), ("drive", True)]
)
def test_a_drive_that_is_no_longer_mounted_is_a_failing_backup(tmp_path, monkeypatch, move_to, name, mount_point_stays):
    drive = tmp_path / "drive"
    drive.mkdir()
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / name))
    flags.flag(Post("Before"), YES)
    last_backup = backup.status().last_backup
    drive.rename(tmp_path / "unplugged")
    if mount_point_stays:
        drive.mkdir()

    flags.flag(Post("Meanwhile", picture()), YES)

    for status in (backup.status(), backup.sync()):
        assert "Mount" in status.error and (status.waiting, status.last_backup) == (1, last_backup)
    assert drive.exists() == mount_point_stays and not list(drive.glob("*"))
    shutil.rmtree(drive, ignore_errors=True)
    (tmp_path / "unplugged").rename(drive)
    assert backup.sync().error is None
    move_to("new")
    backup.sync()
    assert [row["text"] for row in events()] == ["Before", "Meanwhile"]
