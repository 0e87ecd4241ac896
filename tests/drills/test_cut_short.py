import hashlib
import signal
import subprocess
import sys

import psutil
import pytest

from sarcdemo import jobs
from sarcdemo.data.datasets import download
from sarcdemo.data.datasets.download import PinnedFile, fetch
from sarcdemo.errors import UnavailableError
from sarcdemo.jobs.records import INTERRUPTED
from sarcdemo.training import run as training
from sarcdemo.training.recipe import load_recipe
from tests.drills.helpers import files_in
from tests.support.tiny_models import write_labelled
from tests.support.waiting import ended, until

ROWS = b"some rows\n" * 100
SOURCE = PinnedFile("owner/repo/commit/rows.txt", hashlib.sha256(ROWS).hexdigest(), len(ROWS))


def test_a_download_that_is_cut_says_where_and_what_to_do(mirror, cli, home):
    mirror.body, mirror.length = ROWS, 10**7
    outcome = cli("eval", "-d", "baseline/always", "--dataset", "headlines")
    told = outcome.err.splitlines()[-1]
    assert outcome.status == 1 and "the download stopped at 1,000 of" in told and "Try again, or download" in told
    assert (jobs.get(1).error, jobs.get(1).resumable, files_in(home / "datasets")) == (told, True, [])


def test_a_download_that_falls_silent_is_given_up_and_works_the_next_time(mirror, monkeypatch, home):
    mirror.body, mirror.length = ROWS[:50], len(ROWS)
    mirror.going.clear()
    with monkeypatch.context() as patch, pytest.raises(UnavailableError, match=r"the download .*Try again"):
        patch.setattr(download, "TIMEOUT_SECONDS", 0.1)
        fetch(SOURCE)
    assert not files_in(home / "datasets")
    mirror.body = ROWS
    mirror.going.set()
    assert fetch(SOURCE).read_bytes() == ROWS


def test_a_killed_worker_is_reported_and_the_job_behind_it_runs(mirror, workers, cli, home):
    mirror.body, mirror.length = ROWS, 10**7
    mirror.going.clear()
    killed = jobs.submit("eval", {"detectors": ["baseline/always"], "datasets": ["headlines"]}, "Killed")
    waiting = jobs.submit("eval", {"detectors": ["baseline/always"], "datasets": ["starter"]}, "Waiting")
    downloading = until(killed, lambda job: (job.progress and job.progress.done == len(ROWS)) or not job.active)
    assert (downloading.state, jobs.get(waiting).state) == ("running", "queued")

    psutil.Process(downloading.pid).kill()
    assert ended(waiting).state == "done"
    assert (jobs.get(killed).state, jobs.get(killed).resumable) == ("interrupted", True)
    assert INTERRUPTED in " ".join(cli("jobs").out.split())
    assert not any(source.cached_at.exists() for source in download.sources()["headlines"].values())


def test_training_frees_the_half_written_files_of_a_killed_run(home, tmp_path):
    small = {"model.embedding_size": 8, "model.hidden_size": 8, "schedule.epochs": 1}
    recipe = load_recipe("textcnn").varied({"data.0.dataset": str(write_labelled(tmp_path / "toy.csv")), **small})
    script = """
import os, pathlib, signal, sys
from sarcdemo.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.mkdir()
    (draft / "weights.safetensors").write_bytes(b"half")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script, home / "checkpoints/textcnn"]).returncode == -signal.SIGKILL
    assert len(files_in(home / "checkpoints")) == 1
    saved = training.train(recipe)
    assert list((home / "checkpoints").iterdir()) == [saved.folder] == [home / "checkpoints" / "textcnn"]
