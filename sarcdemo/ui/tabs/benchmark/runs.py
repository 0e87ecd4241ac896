"""Caches the results of finished runs while they are browsed."""

from functools import lru_cache
from pathlib import Path

from sarcdemo import jobs
from sarcdemo.errors import InputError
from sarcdemo.evaluation.results import Results

# Every handler that draws a run takes its turn here, so that a slow answer never replaces a later one.
IN_TURN = {"concurrency_id": "benchmark-results", "concurrency_limit": 1}


def results_of(job_id: int | None) -> Results:
    if not job_id:
        raise InputError("No finished run is shown. Choose one from the history.")
    return _results(jobs.folder(job_id), job_id)


@lru_cache(maxsize=4)
def _results(folder: Path, job_id: int) -> Results:
    """Read a job's results. The folder is part of the cache key, since every home numbers its jobs from 1."""
    return Results.read(jobs.get(job_id).result or {})
