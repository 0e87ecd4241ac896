"""What a release stored opens whole in every later one. The files under homes/ are never changed."""

import json
import shutil
from pathlib import Path

import pytest

import sarcdemo
from sarcdemo import jobs
from sarcdemo.annotation import flags, queue
from sarcdemo.core import Post
from sarcdemo.evaluation.results import Results
from sarcdemo.settings import settings
from tests.promises.make_home import TEXTS
from tests.support.annotating import LEAD, YES, picture


@pytest.fixture(params=sorted(Path(__file__).with_name("homes").iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def old_home(release, home):
    shutil.copytree(release / "home", home, dirs_exist_ok=True)


def assert_annotations_are_whole(cli, expected):
    assert cli("annotations", "export", "now.jsonl").status == 0
    found = [json.loads(line) for line in Path("now.jsonl").read_text(encoding="utf-8").splitlines()]
    assert len(found) == len(expected["events"])
    for now, then in zip(found, expected["events"], strict=True):
        assert {key: now[key] for key in then if key != "picture"} == {k: then[k] for k in then if k != "picture"}
        assert Path(now["picture"]).name == Path(then["picture"]).name
    (stored,) = [row["picture"] for row in found if row["picture"]]
    assert sarcdemo.load_picture(stored) == picture()
    assert queue.study() == queue.Study("Judge the post alone.", 2)

    flags.flag(Post("One more."), YES, annotator=LEAD)
    assert queue.next_post(LEAD) is not None


def test_the_database_and_pictures_open(old_home, cli, expected):
    assert_annotations_are_whole(cli, expected)


def test_the_backup_restores_into_an_empty_home(release, cli, expected, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", shutil.copytree(release / "backup", "backup"))
    assert_annotations_are_whole(cli, expected)


def test_the_checkpoints_score_as_they_did(old_home, expected):
    for name, scores in expected["scores"].items():
        assert [each.score for each in sarcdemo.load(name).predict(TEXTS)] == pytest.approx(scores, abs=1e-3)


def test_the_settings_and_the_chosen_default_hold(old_home):
    assert (settings().default_detector, settings().memory_budget_gb) == ("toy-network", 4)
    assert sarcdemo.load("floor").predict(TEXTS)[0].label == YES


def test_a_finished_benchmark_and_its_stored_answers_open(old_home):
    (job,) = jobs.history()
    (then,) = Results.read(jobs.get(job.id).result).records()
    (now,) = sarcdemo.evaluate(detectors="toy-network", datasets="starter", limit=10, rescore=True)
    assert (job.state, now["coverage"], now["confusion"]) == ("done", 1, then["confusion"])
