"""The kinds of job. Each is a function of a JSON request and the job's own folder that returns a JSON result."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

KINDS = {
    "eval": "sarcdemo.evaluation.run:run_job",
    "train": "sarcdemo.training.run:run_job",
    "corrections": "sarcdemo.evaluation.retraining:run_job",
    "label": "sarcdemo.labelling.run:run_job",
}


def runner(kind: str) -> Callable[[dict[str, Any], Path], dict[str, Any]]:
    return resolve_name(KINDS[kind])
