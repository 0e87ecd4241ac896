import hashlib
import sqlite3
from contextlib import ExitStack, closing, suppress
from itertools import count

import pytest

from sarcdemo import jobs, progress
from sarcdemo.annotation import flags
from sarcdemo.core import Post
from sarcdemo.data.datasets.download import PinnedFile, fetch
from sarcdemo.errors import NoRoomError
from sarcdemo.runtime import checkpoint
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import log
from sarcdemo.storage.annotations.schema import STORE
from sarcdemo.training import run as training
from sarcdemo.training.recipe import load_recipe
from sarcdemo.ui.server.access import NO_ROOM
from tests.drills.helpers import CURE, PAGE, compare, disk_full, files_in, flag, run
from tests.support.annotating import YES, events, picture
from tests.support.tiny_models import write_labelled


@pytest.fixture
def growing_log(home):
    """Hold a connection open, so that the write-ahead log only grows and all writes share one allowance."""
    with STORE.reading():
        pass
    with closing(sqlite3.connect(STORE.path)) as connection:
        connection.execute("SELECT count(*) FROM events").fetchall()
        yield


def test_a_flag_is_refused_in_plain_words_and_works_once_there_is_room(start_app, home, caplog, monkeypatch):
    app = start_app()
    owner, visitor = app.http(), app.http(visitor=True)
    assert "Flagged" in flag(visitor, compare(visitor, "before"))
    with disk_full():
        token = compare(visitor, "during")  # which needs no disk
        told_visitor, logged, told_owner = flag(visitor, token), caplog.text, flag(owner, token)
    assert told_visitor == NO_ROOM
    assert told_owner == f"Cannot write {home / 'annotations.db'}: the disk is full, or failing. {CURE}"
    assert told_owner in logged
    assert [row["text"] for row in events()] == ["before"]

    assert "Flagged" in flag(visitor, token)
    assert [row["text"] for row in events()] == ["before", "during"]

    monkeypatch.setattr(
        "sarcdemo.ui.widgets.flagging.count_flag", lambda _: (home / "plain file").write_text("by any library")
    )
    with disk_full():
        assert flag(owner, token) == f"Cannot write to the disk: File too large. {CURE}"


def test_the_backups_status_says_that_the_disk_is_full_rather_than_failing_its_caller(tmp_path, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    flags.flag(Post("kept"), YES)
    with disk_full():
        assert backup.status().error.endswith(CURE)
    assert backup.status().error is None


def test_wherever_the_room_runs_out_the_flags_stored_are_those_confirmed(growing_log, tmp_path, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    confirmed = []
    for room in count(0, PAGE):
        with disk_full(room), suppress(NoRoomError):
            confirmed.append(flags.flag(Post(f"post {room}", picture()), YES))
        assert [row["id"] for row in events()] == confirmed
        if len(confirmed) == 3:
            break
    assert backup.status().waiting  # the flags took the room that the backup's own records needed
    assert backup.sync().waiting == 0
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "new home"))
    backup.sync()
    assert [row["id"] for row in events()] == confirmed


def test_a_flag_is_never_half_edited(growing_log, start_app):
    owner = start_app().http()
    token = compare(owner, "so fun")
    flag(owner, token)
    for room in count(STORE.path.with_name("annotations.db-wal").stat().st_size, 4 * PAGE):
        with disk_full(room):
            told = flag(owner, token, note="dry")
        if len(events()) > 1:
            break
        assert CURE in told
    assert [row["undone"] for row in events() if row["source"] == "flag"] == [True, False]
    run(owner, "undo_flag", token, 0)
    made = {row["id"] for row in events() if row["source"] == "flag"}
    assert len(made) == 2 and {row["undoes"] for row in events() if row["source"] == "undo"} == made


def test_sqlites_own_word_for_a_full_disk_gets_the_same_cure():
    kept = flags.flag(Post("kept"), YES)
    with pytest.raises(NoRoomError) as raised, STORE.writing() as db:
        db.execute("PRAGMA max_page_count = 1")  # no more pages than it has
        log.append_in(db, [log.get(kept).model_copy(update={"id": "long", "text": "x" * 20_000})])
    assert str(raised.value) == f"Cannot write {STORE.path}: the disk is full. {CURE}"
    assert [row["id"] for row in events()] == [kept]


def test_a_download_leaves_nothing_and_works_once_there_is_room(mirror, cli, home):
    mirror.body = b"some rows\n" * 100_000
    with disk_full(500_000):
        outcome = cli("eval", "-d", "baseline/always", "--dataset", "headlines")
    told = outcome.err.splitlines()[-1]
    assert outcome.status == 1 and told.startswith(f"Cannot write {home / 'datasets'}") and told.endswith(CURE)
    assert (jobs.get(1).error, jobs.get(1).resumable, files_in(home / "datasets")) == (told, True, [])

    source = PinnedFile("owner/repo/commit/rows.txt", hashlib.sha256(mirror.body).hexdigest(), len(mirror.body))
    with disk_full(500_000), pytest.raises(NoRoomError):
        fetch(source)
    assert fetch(source).read_bytes() == mirror.body


def test_training_goes_on_to_the_same_weights_whichever_save_finds_no_room(home, tmp_path, monkeypatch):
    small = {"model.embedding_size": 8, "model.hidden_size": 8, "schedule.epochs": 2, "schedule.batch_size": 64}
    recipe = load_recipe("textcnn").varied({"data.0.dataset": str(write_labelled(tmp_path / "toy.csv")), **small})
    request = {"recipe": recipe.model_dump(mode="json")}
    unbroken = training.train(recipe, tmp_path / "unbroken")
    first_epoch, last_epoch = (epoch["step"] for epoch in unbroken.manifest.history["validation"])
    steps, disk = [], ExitStack()

    def train(fills_at=None):
        def watch(now):
            if now and now.step == "Training":
                steps.append(now.done)
            if now and (now.step, now.done) == fills_at:
                disk.enter_context(disk_full(100))

        steps.clear()
        with disk, progress.watched_by(watch):
            return jobs.run_here("train", request, "Drill")

    def fails(file, fills_at=None):
        with pytest.raises(NoRoomError, match=rf"{file}: .*{CURE} Training goes on from its last save"):
            train(fills_at)
        assert jobs.history()[0].resumable and not list(home.glob("checkpoints/*")) + list(home.rglob("*.part*"))

    fails(r"state-\w+\.safetensors", fills_at=("Training", first_epoch))
    fails("draft", fills_at=("Checking the checkpoint", 0))
    assert steps[0] == first_epoch
    for name, file in ("_unused_folder", "textcnn"), ("write_card", checkpoint.CARD):
        with monkeypatch.context() as patch:
            step = getattr(training, name)
            patch.setattr(training, name, lambda given, step=step: disk.enter_context(disk_full(100)) or step(given))
            fails(file)

    assert (train()["detector"], steps) == ("textcnn", [last_epoch])
    assert checkpoint.read(home / "checkpoints" / "textcnn").manifest.weights_sha256 == unbroken.manifest.weights_sha256
