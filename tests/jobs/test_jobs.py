import json
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager, suppress

import psutil
import pytest

from sarcdemo import jobs, progress
from sarcdemo.errors import Cancelled, InputError
from sarcdemo.evaluation.results import Results
from sarcdemo.jobs import records, running, worker
from sarcdemo.storage import jobs as store
from tests.support.stub_api import OPENAI_KEY
from tests.support.waiting import ended, until

FLOOR = {"detectors": ["baseline/always"], "datasets": ["starter"]}


@pytest.fixture(autouse=True)
def no_worker_left(home):
    yield
    for job in jobs.history():
        if job.active and job.pid not in (None, psutil.Process().pid):
            with suppress(psutil.Error):
                psutil.Process(job.pid).kill()


@pytest.fixture
def work(monkeypatch):
    """Makes the given function the work of every job in this process."""
    return lambda function: monkeypatch.setattr(running, "KINDS", dict.fromkeys(running.KINDS, lambda: function))


@contextmanager
def running_here(work, function):
    """The first job, in a thread, until it is cancelled."""
    started = threading.Event()

    def run():
        with suppress(Cancelled):
            jobs.run_here("train", {}, "Busy")

    work(lambda *_: started.set() or function())
    thread = threading.Thread(target=run)
    thread.start()
    assert started.wait(180)
    try:
        yield 1
    finally:
        jobs.cancel(1)
        thread.join()


@pytest.mark.timeout(600)
def test_killed_halfway_through_784_api_rows_it_repeats_only_the_calls_in_flight(stub_api, home, tmp_path):
    (home / "sarcdemo.toml").write_text("[api]\nconcurrency = 16\ntimeout_seconds = 600")  # a retry would count
    (tmp_path / "posts.csv").write_text("text,label\n" + "".join(f"post {row},{row % 2}\n" for row in range(784)))
    stub_api.hold_after(392)
    job_id = jobs.submit("eval", {"detectors": ["openai/stub"], "datasets": ["posts.csv"]}, "Paid")
    stub_api.wait_for_calls(392 + 16, seconds=300)
    job = until(job_id, lambda job: job.progress and job.progress.done == 392)
    assert (job.state, job.progress.total) == ("running", 784) and job.seconds_left > 0
    assert psutil.Process(job.pid).nice() >= worker.NICENESS

    psutil.Process(job.pid).kill()
    assert ended(job_id).state == "interrupted"
    in_flight = {call.post for call in stub_api.calls[392:]}
    stub_api.release()
    # From another folder, by a command that ends before the job does.
    subprocess.run([sys.executable, "-m", "sarcdemo", "jobs", "resume", str(job_id)], check=True, cwd=home)
    job = ended(job_id)

    assert (job.state, job.error) == ("done", None)
    assert Results.read(job.result).scores[0].metrics["coverage"] == 1
    asked = Counter(call.post for call in stub_api.calls)
    assert {post for post, times in asked.items() if times > 1} == in_flight
    assert (len(asked), len(in_flight), len(stub_api.calls)) == (784, 16, 800)
    with records.life_lock(job_id):  # the worker has closed its files
        assert not [path for path in home.rglob("*") if path.is_file() and OPENAI_KEY.encode() in path.read_bytes()]


def test_workers_wait_their_turn_and_can_be_cancelled_while_waiting(work):
    with running_here(work, lambda: progress.sleep(600)) as busy:
        dropped, kept = jobs.submit("eval", FLOOR, "Dropped"), jobs.submit("eval", FLOOR, "Kept")
        until(kept, lambda job: job.pid)
        jobs.cancel(dropped)
        assert (ended(dropped).state, jobs.get(dropped).started, jobs.get(kept).state) == ("cancelled", None, "queued")
    job = ended(kept)
    assert (jobs.get(busy).state, job.state) == ("cancelled", "done")
    assert [each.title for each in jobs.history("eval")] == ["Kept", "Dropped"]
    with pytest.raises(InputError, match="is done"):
        jobs.resume(kept)


def test_the_queue_is_first_come_first_served():
    first, second = (records.add("eval", {}, title) for title in "ab")
    assert [store.start(each, in_turn=True) for each in (second, first, second)] == [False, True, False]
    store.finish(first, "failed")
    assert store.queue_again(first)
    assert [store.start(each, in_turn=True) for each in (first, second)] == [False, True]


def test_progress_reaches_the_record_with_time_left(work):
    def steps():
        for done in (1, 2):
            progress.report("Training", done, 10, history={"loss": [0.5]})
        progress.sleep(600)

    with running_here(work, steps) as job_id:
        job = until(job_id, lambda job: job.progress and job.progress.done == 2)
    assert job.progress == progress.Progress("Training", 2, 10, {"history": {"loss": [0.5]}})
    assert job.seconds_left is not None


def test_work_that_ignores_a_cancel_is_given_up_on(work, monkeypatch):
    monkeypatch.setattr(running, "GRACE_SECONDS", 0)
    given_up = threading.Event()
    job_id = records.add("eval", {}, "Stuck")
    store.start(job_id, in_turn=False)
    jobs.cancel(job_id)
    work(lambda *_: {"given_up": given_up.wait(180)})
    assert running.perform(job_id, when_stuck=given_up.set) == {"given_up": True}


@pytest.mark.parametrize(
    ("error", "raised", "state", "message"),
    [
        (InputError("No such file."), InputError, "failed", "No such file."),
        (KeyError("oops"), KeyError, "failed", "KeyError: 'oops'"),
        (KeyboardInterrupt(), Cancelled, "cancelled", None),
    ],
)
def test_how_a_job_ended_is_recorded(work, error, raised, state, message):
    def fail(*_):
        raise error

    work(fail)
    with pytest.raises(raised):
        jobs.run_here("eval", {}, "Doomed")
    job = jobs.get(1)
    assert (job.state, job.error, job.result, job.resumable) == (state, message, None, True)


def test_a_worker_that_cannot_start_does_not_stay_queued(monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "nonsense")
    assert ended(jobs.submit("eval", FLOOR, "Stillborn")).state == "interrupted"


def test_the_jobs_command(cli, work):
    assert "No jobs yet" in cli("jobs").out
    work(lambda *_: {})
    jobs.run_here("eval", FLOOR, "[bold]A floor")
    assert "[bold]A floor" in cli("jobs").out
    (listed,) = json.loads(cli("jobs", "--json").out)
    assert (listed["id"], listed["state"], listed["request"]) == (1, "done", FLOOR)
    assert "already ended" in cli("jobs", "cancel", 1).err
    assert (cli("jobs", "resume", 1).status, cli("jobs", "cancel", 10**30).status) == (2, 2)
