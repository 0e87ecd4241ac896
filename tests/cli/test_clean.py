import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from sarcdemo import jobs
from sarcdemo.jobs import records
from sarcdemo.storage import predictions
from sarcdemo.ui.widgets.jobs import keep_uploads
from tests.support.waiting import ended

RELEASE = Path(__file__).parents[1] / "promises/homes/0.1.0/home"
DRAFT = ".0123456789ab.part.csv"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture
def used_home(cli, home):
    shutil.copytree(RELEASE, home, dirs_exist_ok=True)
    Path("in.txt").write_text("Such fun\n")
    keep_uploads(["in.txt"])
    assert cli("label", "in.txt", "-o", "out.csv", "-d", "baseline/always").status == 0
    (home / "reviews").mkdir()
    for path in (Path(DRAFT), home / "pictures" / DRAFT, home / "reviews/mine.json", home / "my.part.txt"):
        path.write_text("Something")


def test_it_shows_what_it_would_remove(cli, home, used_home):
    before = contents(home)
    shown = cli("clean")
    counts = {line.split()[0]: line.split()[1] for line in shown.out.splitlines()[1:]}
    assert counts == {"jobs": "2", "uploads": "1", "answers": "11", "parts": "2"}
    assert shown.status == 0 and "--yes" in shown.err and contents(home) == before


def test_it_removes_that_and_nothing_else(cli, home, used_home):
    before = contents(home)
    assert cli("clean", "--yes").status == 0
    touched = {name for name, content in before.items() if contents(home).get(name) != content}
    assert {name.partition("/")[0] for name in touched - {f"pictures/{DRAFT}"}} == {
        *("jobs", "jobs.sqlite", "uploads", "predictions.sqlite")
    }
    assert (jobs.history(), predictions.count(), list(Path().rglob(DRAFT))) == ([], 0, [])
    assert Path("out.csv").exists() and "nothing to remove" in cli("clean").out


def test_a_kind_can_be_kept(cli, used_home):
    assert "Did you mean 'answers'" in cli("clean", "--yes", "--keep", "answer").err
    assert cli("clean", "--yes", "--keep", "answers").status == 0
    assert (jobs.history(), predictions.count()) == ([], 11)


def test_it_waits_for_a_job(cli, used_home):
    records.add("eval", {}, "Queued")
    assert cli("clean", "--yes").status == 2 and predictions.count() == 11


@pytest.mark.parametrize("in_a_worker", [False, True])
def test_sigterm_leaves_no_part_file(stub_api, tmp_path, in_a_worker):
    Path("in.txt").write_text("I love queues\nI love rain\n")
    stub_api.hold_after(0)
    if in_a_worker:
        jobs.submit("label", {"source": "in.txt", "output": "out.csv", "detector": "openai/stub"}, "Label")
    else:
        arguments = ["label", "in.txt", "-o", "out.csv", "-d", "openai/stub", "--yes"]
        command = subprocess.Popen([sys.executable, "-m", "sarcdemo", *arguments])
    stub_api.wait_for_calls(1)
    assert list(tmp_path.rglob("*.part*"))

    psutil.Process(jobs.get(1).pid).send_signal(signal.SIGTERM)

    assert ended(1).resumable
    assert in_a_worker or command.wait(30) != 0
    assert list(tmp_path.rglob("*.part*")) == []
