"""The Hub's limits on files and downloads, scaled down."""

from pathlib import Path

import pytest

from sarcdemo.annotation import erasing, flags
from sarcdemo.core import Picture, Post
from sarcdemo.storage import backup, pictures
from sarcdemo.storage.annotations import log
from tests.support.annotating import YES, events, files_holding, verdict

RELEASE = Path(__file__).parents[1] / "promises" / "homes" / "0.1.0" / "backup"


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr("sarcdemo.storage.backup.exchange.MERGE_AT_FILES", 4)


def flag_in_rounds(*posts):
    for post in posts:
        flags.flag(post, YES)
        assert backup.sync().error is None


def once_before(stub_hub, monkeypatch, part_of_path, action):
    """Do something else in the middle of an exchange."""
    answer, actions = stub_hub.answer, [action]

    def interrupted(path, body):
        if part_of_path in path and actions:
            actions.pop()()
        return answer(path, body)

    monkeypatch.setattr(stub_hub, "answer", interrupted)


def test_a_long_study_fills_no_folder_and_restores_in_few_downloads(stub_hub, move_to):
    stub_hub.files_a_folder = 6
    for number in range(14):
        move_to(f"copy-{number % 2}")
        flag_in_rounds(Post(f"Post {number}"))
    move_to("new")
    stub_hub.downloads_left = 4
    assert backup.sync().error is None
    assert sorted(row["text"] for row in events()) == sorted(f"Post {number}" for number in range(14))


def test_pictures_fill_no_folder_and_their_restore_goes_on_after_the_limit(stub_hub, move_to, monkeypatch):
    monkeypatch.setattr("sarcdemo.storage.backup.targets.DOWNLOADS_AT_ONCE", 1)
    stub_hub.files_a_folder = 6
    flag_in_rounds(*(Post(f"Post {number}", Picture(f"Post {number}".encode())) for number in range(8)))
    move_to("new")
    stub_hub.downloads_left = 7
    assert backup.sync().error
    stub_hub.downloads_left = 7
    assert backup.sync().error is None
    assert [pictures.load(row["picture"]).data.decode() for row in events()] == [f"Post {n}" for n in range(8)]


def test_a_full_backup_of_the_release_is_merged_and_keeps_its_meaning(stub_hub, move_to):
    stub_hub.exists = True
    stub_hub.files = {path.relative_to(RELEASE).as_posix(): path.read_bytes() for path in RELEASE.rglob("*/*.*")}
    stub_hub.files_a_folder = len(stub_hub.files) - 1
    flag_in_rounds(Post("One more"))
    before = events()
    move_to("new")
    stub_hub.downloads_left = 3
    assert backup.sync().error is None
    assert events() == before and len(before) > 5

    (pictured,) = [row for row in before if row["picture"]]
    data = pictures.load(pictured["picture"]).data
    erasing.erase_post(pictured["post_key"])
    assert data not in stub_hub.everything()


@pytest.mark.parametrize("large_from_bytes", [0, 10**7])
def test_erasing_reaches_the_files_that_were_merged_away(stub_hub, move_to, large_from_bytes):
    stub_hub.large_from_bytes = large_from_bytes
    secret = Post("a zebra", Picture(b"a zebra's picture"))
    flag_in_rounds(secret, *(Post(f"Kept {number}") for number in range(7)))
    assert any(b"zebra" in data for data in stub_hub.history)
    move_to("never saw the small files")
    erasing.erase_post(secret.key)
    assert not any(b"zebra" in data for data in stub_hub.everything())
    move_to("new")
    assert backup.sync().error is None and len(events()) == 7


def test_an_erasure_during_a_merge_is_not_forgotten(stub_hub, monkeypatch):
    flags.flag(secret := Post("a zebra"), YES)
    for number in range(3):
        flags.flag(Post(f"Kept {number}"), YES)
    once_before(stub_hub, monkeypatch, "/commit/", lambda: log.erase(post_key=secret.key))
    assert backup.sync().error is backup.sync().error is None
    assert not any(b"zebra" in data for data in stub_hub.everything())
    assert len(events()) == 3


def test_another_copy_does_not_merge_an_erased_demonstration_back_in(stub_hub, move_to, tmp_path):
    secret = Post("a zebra walks into a long meeting")
    flags.flag(secret, YES)
    flags.flag(Post("Kept"), YES, [verdict(0.1, prompt=f"Post: {secret.text}\nPost: Kept")])
    move_to("other")
    backup.sync()
    move_to("home")
    erasing.erase_post(secret.key)

    move_to("other")
    backup.sync()
    flag_in_rounds(*(Post(f"Later {number}") for number in range(4)))

    assert not any(b"zebra" in data for data in stub_hub.everything())
    assert files_holding(b"zebra", tmp_path / "other") == [] and len(events()) == 5


def test_a_restore_follows_a_file_that_another_copy_merges_meanwhile(stub_hub, move_to, monkeypatch):
    flag_in_rounds(Post("One"), Post("Two"))

    def merge():
        stub_hub.files = {"events-v2/merged.jsonl": b"".join(stub_hub.files.values())}

    once_before(stub_hub, monkeypatch, "/resolve/", merge)
    move_to("new")
    assert backup.sync().error is None and len(events()) == 2


def test_a_refused_merge_loses_nothing_and_holds_nothing_back(stub_hub, move_to, monkeypatch):
    for number in range(4):
        flags.flag(Post(f"Post {number}"), YES)
    stub_hub.refused = "/commit/"
    flags.flag(Post("Waiting"), YES)
    assert backup.sync().error
    stub_hub.refused = None
    assert backup.sync().error is None
    move_to("new")
    assert backup.sync().error is None and len(events()) == 5
