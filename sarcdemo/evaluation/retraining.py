"""The job of `sarcdemo learn`: learns from the reviews, and compares with the parent on benchmarks if asked."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sarcdemo.errors import InputError
from sarcdemo.evaluation.results import SIGNIFICANT, Results
from sarcdemo.evaluation.run import evaluate
from sarcdemo.evaluation.significance import holm
from sarcdemo.evaluation.suite import Suite
from sarcdemo.training.adapting import reviews
from sarcdemo.training.adapting import run as adapting

BENCHMARKS = ("starter", "semeval", "isarcasm")


@dataclass(frozen=True)
class Change:
    """The scores of a parent and of its retrained model on one test set."""

    dataset: str
    n: int
    parent_f1_macro: float
    retrained_f1_macro: float
    fixed: int  # rows that only the retrained model gets right
    broken: int  # rows that only the parent gets right
    p: float | None  # of the change in macro F1, with Holm's correction over the test sets; 0.1.0's results lack it

    @property
    def finding(self) -> str:
        if self.p is None:
            return "not tested"
        if self.p >= SIGNIFICANT:
            return "no clear change"
        return "better" if self.retrained_f1_macro > self.parent_f1_macro else "worse"


def request_for(parent: str, name: str | None = None, limit: int | None = None, deep: bool = False) -> dict[str, Any]:
    """Build the request of a `corrections` job. `limit` also scores a sample of each benchmark."""
    _enough_reviews(parent)
    return {"parent": parent, "name": adapting.new_name(parent, name), "deep": deep, "limit": limit}


def run_job(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Learn and compare. With a `limit`, the result also has the benchmarks' `results`."""
    if "parent" not in request:
        raise InputError("An earlier version started this job, and it would train on flags. Run `sarcdemo learn` anew.")
    result = adapting.once(
        folder, lambda: adapting.learn(_enough_reviews(request["parent"]), request["name"], folder, request["deep"])
    )
    if not request["limit"]:
        return result
    suite = Suite(detectors=(result["parent"], result["detector"]), datasets=BENCHMARKS, limit=request["limit"])
    return result | {"results": evaluate(suite).model_dump(mode="json")}


def _enough_reviews(parent: str) -> reviews.Reviews:
    usable = reviews.from_annotations(parent)
    usable.require_enough(reviews.HOW_TO_COLLECT)
    return usable


def changes(result: dict[str, Any]) -> list[Change]:
    """List the change on each test set in a finished job's `results`."""
    results = Results.read(result["results"])
    found = []
    tests = results.differences
    p_holm = dict(zip((test.dataset for test in tests), holm([test.p for test in tests]), strict=True))
    for test in results.comparisons:
        scores = {score.detector: score for score in results.scores if score.dataset == test.dataset}
        parent, retrained = scores[result["parent"]], scores[result["detector"]]
        counts = {test.first: test.only_first_right, test.second: test.only_second_right}
        before, after = (score.metrics["f1_macro"] or 0.0 for score in (parent, retrained))
        fixed, broken = counts[retrained.system], counts[parent.system]
        found.append(Change(test.dataset, retrained.n, before, after, fixed, broken, p_holm.get(test.dataset)))
    return found


def cautions(result: dict[str, Any]) -> list[str]:
    """List the warnings on a comparison. A retrained model counts as having seen the rows that its parent saw."""
    return [
        f"{Path(score.system).name} on {Path(score.dataset).name}: {warning.message}"
        for score in Results.read(result["results"]).scores
        for warning in score.warnings
        if warning.kind == "seen" or (warning.kind == "collapsed" and score.detector == result["detector"])
    ]
