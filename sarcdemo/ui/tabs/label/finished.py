"""A finished job's labelled file, whether a `label` job or an `adapt` job made it."""

from dataclasses import dataclass
from typing import Any

from sarcdemo import jobs
from sarcdemo.errors import InputError
from sarcdemo.labelling.tally import Summary


@dataclass(frozen=True)
class Labelled:
    request: dict[str, Any]  # that labels it again
    summary: Summary


def labelled_by(job_id: int) -> Labelled:
    """Find a job's file. An adaptation that was no better leaves the file that it started from."""
    job = jobs.get(job_id)
    if job.kind not in ("label", "adapt") or job.result is None:
        raise InputError(f"Job {job_id} is not a finished labelling. Choose one in the history.")
    if job.kind == "label":
        return Labelled(job.request, Summary.model_validate(job.result))
    return _of_adaptation(job.result if "summary" in job.result else job.request)


def before_adapting(job_id: int) -> Labelled:
    """Find the file as it was first labelled, from which every adaptation starts."""
    job = jobs.get(job_id)
    return _of_adaptation(job.request) if job.kind == "adapt" else labelled_by(job_id)


def _of_adaptation(record: dict[str, Any]) -> Labelled:
    return Labelled(record["label"], Summary.model_validate(record["summary"]))
