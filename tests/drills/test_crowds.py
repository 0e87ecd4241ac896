import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sarcdemo import jobs
from sarcdemo.errors import SarcdemoError
from sarcdemo.evaluation.results import Results
from sarcdemo.storage import backup, database
from sarcdemo.storage.annotations.schema import STORE
from sarcdemo.ui.server import turns
from tests.drills.helpers import answer, ask, compare, flag
from tests.support.annotating import events
from tests.support.tiny_models import toy_rows, write_labelled
from tests.support.waiting import ended, until

VISITORS = 30


def test_two_apps_on_one_home_lose_no_flag_and_one_outlives_the_other(start_app, tmp_path, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    doomed, survivor = start_app(process=True), start_app()
    one, other = doomed.http(), survivor.http()

    def flag_one(number):
        http = (one, other)[number % 2]
        return flag(http, compare(http, f"post {number}"))

    with ThreadPoolExecutor(8) as people:
        assert all("Flagged" in told for told in people.map(flag_one, range(24)))
    token = compare(one, "asked of the other app")
    doomed.kill()
    assert flag(other, token) == "The server no longer holds this verdict. Ask for it again."
    assert "Flagged" in flag_one(25)

    confirmed = sorted(f"post {number}" for number in (*range(24), 25))
    assert sorted(row["text"] for row in events()) == confirmed
    assert len({row["annotator_id"] for row in events()}) == 1  # both apps know the owner as one person
    survivor.close()
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "new home"))
    backup.sync()
    assert sorted(row["text"] for row in events()) == confirmed


def test_a_database_that_another_program_keeps_locked_is_named(monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0)
    locked = r"annotations\.db: database is locked\. Close the other program"
    with STORE.writing(), pytest.raises(SarcdemoError, match=locked), STORE.writing():
        pass


def test_thirty_visitors_compare_and_flag_at_once_during_a_benchmark(start_app, stub_api, workers, home, tmp_path):
    (home / "sarcdemo.toml").write_text("[api]\nconcurrency = 4\ntimeout_seconds = 600")
    rows = toy_rows()[: 2 * VISITORS + 4]
    stub_api.hold_after(0)
    request = {"detectors": ["openai/stub"], "datasets": [str(write_labelled(tmp_path / "toy.csv", rows))]}
    job_id = jobs.submit("eval", request, "Meanwhile")
    app = start_app()
    browsers = [app.http(visitor=True) for _ in range(VISITORS)]  # at one address, as in a classroom
    together, served, turn = threading.Barrier(VISITORS), [], threading.Lock()

    def visit(number):
        http = browsers[number]
        http.cookies["sarcdemo_browser"] = f"browser-{number}"
        together.wait(180)
        address = ask(http, "compare_post", f"post {number}", "", {"detectors": ["baseline/never", "baseline/always"]})
        together.wait(180)
        parts = answer(http, address)
        with turn:  # each visitor lets the benchmark go two rows further, so it works throughout and cannot finish
            served.append(number)
            stub_api.hold_after(2 * len(served))
        return parts["summary"], flag(http, re.search('data-case="(.*?)"', str(parts))[1])

    stub_api.wait_for_calls(1, seconds=180)
    with ThreadPoolExecutor(VISITORS) as crowd:
        seen = list(crowd.map(visit, range(VISITORS)))
    assert all("1 of 2 says sarcastic" in summary and "Flagged" in told for summary, told in seen)
    assert sorted(row["text"] for row in events()) == sorted(f"post {number}" for number in range(VISITORS))
    assert len({row["annotator_id"] for row in events()}) == VISITORS
    running = until(job_id, lambda job: (job.progress and job.progress.done == 2 * VISITORS) or not job.active)
    assert running.state == "running"

    stub_api.release()
    assert Results.read(ended(job_id).result).scores[0].metrics["coverage"] == 1
    assert len(stub_api.calls) == len(rows)


def test_a_visitor_past_the_queues_end_is_turned_away_and_the_rest_are_served(start_app, stub_api, home, monkeypatch):
    monkeypatch.setenv("SARCDEMO_OWNER_PASSWORD", "so that the page is shared")
    (home / "sarcdemo.toml").write_text(
        '[api]\ntimeout_seconds = 600\n[sharing]\nqueue_size = 2\ndetectors = ["openai/stub"]'
    )
    monkeypatch.setitem(turns.MODEL_QUEUE, "concurrency_limit", 4)
    http = start_app().http(visitor=True)
    chosen = {"detectors": ["openai/stub"], "modes": ["zero-shot"], "api_key": "sk-a-visitors-own"}
    stub_api.hold_after(0)
    admitted = []
    for number in range(4 + 2):  # four are answered at once
        admitted.append(ask(http, "compare_post", f"great {number}", "", chosen))
        stub_api.wait_for_calls(min(number + 1, 4))
    refused = http.post("gradio_api/call/compare_post", json={"data": ["one too many", "", chosen]})
    stub_api.release()
    assert refused.status_code == 503 and "Queue is full" in refused.text
    assert all("1 of 1 says sarcastic" in answer(http, address)["summary"] for address in admitted)
