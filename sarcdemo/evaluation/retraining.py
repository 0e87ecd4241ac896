"""Retrains a checkpoint on the corrections, then compares the retrained model with its parent."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sarcdemo import progress
from sarcdemo.data.read_options import ReadOptions
from sarcdemo.evaluation.results import SIGNIFICANT, Results
from sarcdemo.evaluation.run import evaluate
from sarcdemo.evaluation.significance import holm
from sarcdemo.evaluation.suite import Suite
from sarcdemo.files import replacing, validated
from sarcdemo.runtime import checkpoint
from sarcdemo.training import run as training
from sarcdemo.training.corrections import CORRECTIONS, corrections_recipe
from sarcdemo.training.recipe import Recipe

BENCHMARKS = ("starter", "semeval", "isarcasm")  # besides those that the parent was trained on
HELD_OUT_NOTE = (
    "Corrections are mostly the parent's errors, so on them a model that merely says the opposite looks perfect. "
    "Judge it by the benchmarks as well."
)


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


def request_for(parent: str, name: str | None = None, limit: int | None = None) -> dict[str, Any]:
    """Build the request of a `corrections` job. `limit` scores a sample of each benchmark."""
    return {"recipe": corrections_recipe(parent, name).model_dump(mode="json"), "limit": limit}


def run_job(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Retrain and compare. The result is a `train` job's, with `parent`, `corrections` (a count) and `results`."""
    recipe = validated(Recipe, request["recipe"], "Recipe")
    trained_file = folder / "trained.json"  # so that a resumed job does not train a second model
    if not trained_file.exists():
        trained = training.run_job(request, folder)
        with replacing(trained_file) as draft:
            draft.write_text(json.dumps(trained), encoding="utf-8")
    trained = json.loads(trained_file.read_text(encoding="utf-8"))
    own = {source.dataset: source.chosen() for source in recipe.data if source.load().test}
    suite = Suite(
        detectors=(str(recipe.parent), trained["detector"]),
        datasets=tuple(dict.fromkeys([CORRECTIONS, *BENCHMARKS, *own])),
        files={name: ReadOptions(**chosen) for name, chosen in own.items() if chosen},
        limit=request.get("limit"),
    )
    outside = progress.relay()

    def pass_on(now: progress.Progress | None) -> None:
        if now:
            details = {**now.details, "history": trained["history"]}
            now = progress.Progress(f"Trained; now comparing. {now.step}", now.done, now.total, details)
        outside(now)

    with progress.watched_by(pass_on):
        results = evaluate(suite).model_dump(mode="json")
    learnt = {data.dataset: data.rows for data in checkpoint.read(Path(trained["folder"])).manifest.data}
    return trained | {"parent": recipe.parent, "corrections": learnt[CORRECTIONS], "results": results}


def changes(result: dict[str, Any]) -> list[Change]:
    """List the changes in a finished job's result: the held-out corrections first, then each benchmark."""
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
