"""Starting and stopping workers."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from sarcdemo.errors import InputError, NoRoomError, SarcdemoError
from sarcdemo.jobs import records
from sarcdemo.settings import home
from sarcdemo.storage import jobs as store

LOG = "worker.log"
MAX_WAITING = 20  # each waits in a small process of its own


def submit(kind: str, request: dict[str, Any], title: str) -> int:
    """Queue a job and return its id at once. The request is stored, so it must hold no key."""
    _check_room()
    job_id = records.add(kind, request, title)
    _spawn(job_id)
    return job_id


def resume(job_id: int) -> None:
    """Queue a failed, cancelled or interrupted job again. It does only what is left."""
    job = records.get(job_id)
    _check_room()
    if not store.queue_again(job_id):
        raise InputError(f"Job {job_id} is {job.state}. Only a failed, cancelled or interrupted job can be resumed.")
    _spawn(job_id)


def cancel(job_id: int) -> None:
    """Ask a job to stop, keeping what it has done. Does nothing to one that has ended."""
    records.get(job_id)
    store.ask_to_stop(job_id)


def _check_room() -> None:
    records.sweep()
    if len(store.active()) > MAX_WAITING:
        raise InputError(f"{MAX_WAITING} jobs are waiting already. Cancel one, or wait for one to finish.")


def _spawn(job_id: int) -> None:
    row = store.one(job_id)
    assert row is not None
    try:
        with (records.folder(job_id) / LOG).open("ab") as log:
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", "sarcdemo.jobs.worker", str(job_id)],
                cwd=row["directory"],  # for relative paths and sarcdemo.toml
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C on the app, or closing its terminal, must not reach the worker
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # on Windows: its own, hidden console
            )
    except OSError as error:
        message = f"Cannot start job {job_id} in {row['directory']}: {error.strerror}. Check that folder, then resume."
        store.finish(job_id, "failed", message)
        raise SarcdemoError(message) from error
    threading.Thread(target=_reap, args=(worker, row), daemon=True).start()


def _reap(worker: "subprocess.Popen[bytes]", row: store.JobRow) -> None:
    """Wait for a worker to end, and close its record at once if it crashed or could not start."""
    its_home = os.environ.get("SARCDEMO_HOME")
    if worker.wait() != 0 and os.environ.get("SARCDEMO_HOME") == its_home:
        with suppress(NoRoomError):  # a later sweep closes it
            records.close_if_dead(row)


def _environment() -> dict[str, str]:
    import joblib  # it loads numpy, which a waiting worker does not need

    # The app may run from a checkout that is not installed, as on a Space.
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    cores = min(psutil.cpu_count(logical=False) or 1, joblib.cpu_count())  # joblib knows a container's limit
    threads = str(max(1, cores - 1))  # one core stays free for the page
    limits = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), threads)
    ours = {"SARCDEMO_HOME": str(home()), "PYTHONPATH": os.pathsep.join(filter(None, paths))}
    return limits | dict(os.environ) | ours
