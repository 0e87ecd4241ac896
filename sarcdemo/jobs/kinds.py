"""The kinds of job. Each imports its work only when it runs, so that a waiting worker stays small."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

Runner = Callable[[dict[str, Any], Path], dict[str, Any]]  # from a JSON request and the job's folder to a JSON result


def _evaluation() -> Runner:
    from sarcdemo.evaluation.run import run_job

    return run_job


def _training() -> Runner:
    from sarcdemo.training.run import run_job

    return run_job


def _retraining() -> Runner:
    from sarcdemo.evaluation.retraining import run_job

    return run_job


def _labelling() -> Runner:
    from sarcdemo.labelling.run import run_job

    return run_job


def _adapting() -> Runner:
    from sarcdemo.labelling.adapt import run_job

    return run_job


KINDS: dict[str, Callable[[], Runner]] = {
    "eval": _evaluation,
    "train": _training,
    "corrections": _retraining,
    "label": _labelling,
    "adapt": _adapting,
}
