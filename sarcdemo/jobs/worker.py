"""The process that `submit` starts: it waits its turn, does one job, and ends."""

import os
import signal
import sys
import time
from contextlib import suppress

import psutil

from sarcdemo.errors import Cancelled, SarcdemoError
from sarcdemo.files import abandon_drafts
from sarcdemo.jobs import records
from sarcdemo.jobs.running import POLL_SECONDS, perform
from sarcdemo.storage import jobs as store

NICENESS = 5  # a quarter of a shared core; at 10 a job all but stands still on a busy machine


def work(job_id: int) -> None:
    def give_up() -> None:
        """End a job that ignores a cancel. This is safe at any moment, since every write is whole or absent."""
        store.finish(job_id, "cancelled")
        _exit()

    with records.life_lock(job_id):
        if store.check_in(job_id, os.getpid()) and _wait_for_turn(job_id):
            _yield_to_the_page()
            with suppress(Cancelled, SarcdemoError):  # the record has these; a bug leaves its traceback in the log
                perform(job_id, when_stuck=give_up)


def _wait_for_turn(job_id: int) -> bool:
    while (job := records.get(job_id)).state == "queued":
        if job.stopping:
            store.finish(job_id, "cancelled")
            break
        if store.start(job_id, in_turn=True):
            return True
        time.sleep(2 * POLL_SECONDS)
    return False


def _yield_to_the_page() -> None:
    with suppress(psutil.Error):
        process = psutil.Process()
        process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(process.nice(), NICENESS)))


def _exit() -> None:
    """End at once, without waiting for threads whose calls were abandoned."""
    abandon_drafts()
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # the job is then found to be interrupted
    with suppress(SystemExit):
        work(int(sys.argv[1]))
    _exit()
