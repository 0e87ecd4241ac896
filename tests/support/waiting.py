"""Waiting for a job that runs in another process."""

import time

from sarcdemo import jobs


def until(job_id, condition):
    deadline = time.monotonic() + 180
    while not condition(job := jobs.get(job_id)):
        assert time.monotonic() < deadline, job
        time.sleep(0.05)
    return job


def ended(job_id):
    return until(job_id, lambda job: not job.active)
