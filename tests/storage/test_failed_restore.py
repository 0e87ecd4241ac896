"""A part of the annotations is never passed off as the whole."""

import shutil
from pathlib import Path

import pytest

from sarcdemo.annotation import consensus, flags
from sarcdemo.core import Post
from sarcdemo.errors import SarcdemoError
from sarcdemo.storage import backup
from tests.support.annotating import YES


def put_a_file_in_the_way(folder):
    shutil.rmtree(folder)
    folder.touch()


def cut_a_file(folder):
    last = max(folder.glob("events-v*/*"))
    last.write_bytes(last.read_bytes()[:-20])


def add_a_newer_versions_file(folder):
    (folder / "events-v3").mkdir()
    (folder / "events-v3" / "later.jsonl").touch()


@pytest.mark.parametrize("spoil", [put_a_file_in_the_way, cut_a_file, add_a_newer_versions_file, shutil.rmtree])
def test_a_failed_restore_replaces_no_export(cli, folder, move_to, spoil):
    for text in ("One", "Two"):
        flags.flag(Post(text), YES)
    assert cli("annotations", "export", "good.jsonl").status == 0
    good = Path("good.jsonl").read_bytes()
    spoil(folder)
    move_to("new")

    outcome = cli("annotations", "export", "good.jsonl")

    assert outcome.status == 1 and "good.jsonl is left as it was" in outcome.err
    assert Path("good.jsonl").read_bytes() == good


def test_a_failed_restore_gives_no_figures_and_no_dataset_until_it_is_mended(cli, folder, move_to):
    flags.flag(Post("One"), YES)
    away = folder.rename("away")
    folder.touch()
    move_to("new")
    assert cli("annotations", "stats").status == cli("annotations", "export", "new.jsonl").status == 1
    with pytest.raises(SarcdemoError, match="may be missing"):
        consensus.examples()
    folder.unlink()
    away.rename(folder)
    assert "Annotations: 1," in cli("annotations", "stats").out


def test_annotations_that_no_backup_holds_can_be_exported_under_a_new_name(cli, folder):
    folder.touch()
    flags.flag(Post("Only here"), YES)
    assert cli("annotations", "export", "rescued.jsonl").status == 0
    assert "Only here" in Path("rescued.jsonl").read_text()


def test_a_backup_that_can_be_read_but_not_written_restores_for_an_export(cli, stub_hub, move_to):
    flags.flag(Post("One"), YES)
    move_to("new")
    stub_hub.refused = "/commit/"
    flags.flag(Post("Two"), YES)
    Path("out.jsonl").write_text("older")
    assert backup.sync().error and cli("annotations", "export", "out.jsonl").status == 0
    assert len(Path("out.jsonl").read_text().splitlines()) == 2
