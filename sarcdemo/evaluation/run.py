"""Runs a suite. The page, the command line and the Python API all come through `evaluate`."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sarcdemo import progress
from sarcdemo.core import Detector, Options, Prediction
from sarcdemo.detectors import registry
from sarcdemo.detectors.custom import names
from sarcdemo.detectors.predictions_file import PredictionsFile
from sarcdemo.detectors.prompted.servers import AccountError
from sarcdemo.errors import NoRoomError, SarcdemoError, UnavailableError, one_line
from sarcdemo.evaluation import rows, scoring
from sarcdemo.evaluation.metrics import Answers
from sarcdemo.evaluation.plan import Entry, plan
from sarcdemo.evaluation.provenance import provenance
from sarcdemo.evaluation.results import Failure, Results, Score
from sarcdemo.evaluation.samples import load_sample
from sarcdemo.evaluation.significance import differences, mcnemar_tests
from sarcdemo.evaluation.spending import check_priced
from sarcdemo.evaluation.suite import Suite
from sarcdemo.evaluation.tracker import Pace, Task, Tracker
from sarcdemo.files import validated
from sarcdemo.predicting import prediction_cache
from sarcdemo.predicting.cap import Cap
from sarcdemo.runtime.model_cache import MODELS
from sarcdemo.training import run as training
from sarcdemo.training.recipe import Recipe

# Rough time a unit, where a post through a trained classifier is 1.
RULE, CLASSIFIER, API, LOCAL_LLM, LOCAL_REASONING, TRAINING = 0.02, 1, 2, 5, 50, 20_000

log = logging.getLogger(__name__)


def run_job(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Run the `eval` job, from a Suite's values to a Results' values."""
    return evaluate(validated(Suite, request, "The benchmark")).model_dump(mode="json")


def evaluate(suite: Suite) -> Results:
    """Score every entry of a suite. Those that fail are listed in `failures`; it raises only if all do."""
    with suite.reading_files(), names.one_run():
        return _evaluate(suite)


def _evaluate(suite: Suite) -> Results:
    started = time.monotonic()
    samples = [load_sample(name, suite) for name in suite.datasets]
    entries = plan(suite, samples)
    check_priced(suite, entries)
    datasets = {
        sample.name: scoring.summarise(sample, [entry for entry in entries if entry.sample is sample])
        for sample in samples
    }
    runner = Runner(suite, entries)
    scores: list[Score] = []
    answered: defaultdict[str, dict[str, list[Answers]]] = defaultdict(dict)
    for work in runner.works:
        if seeds := runner.answer(work):
            with runner.guarding(work):
                dataset = datasets[work.entry.sample.name]
                score, answers = scoring.score(work.entry, seeds, dataset)
                if (note := scoring.pool_note(work.entry)) and note not in dataset.notes:
                    dataset.notes.append(note)
                scores.append(score)
                answered[score.dataset][score.system] = answers
    failed = [work for work in runner.works if work.error]
    if not scores:
        error = failed[0].error
        kind = type(error) if isinstance(error, SarcdemoError) else SarcdemoError
        raise kind(_failures(failed)[0].line) from error
    return Results(
        suite=suite,
        datasets=list(datasets.values()),
        scores=scores,
        differences=[pair for dataset, systems in answered.items() for pair in differences(dataset, systems)],
        comparisons=[
            pair
            for dataset, systems in answered.items()
            for pair in mcnemar_tests(dataset, {system: runs[0].right for system, runs in systems.items()})
        ],
        failures=_failures(failed),
        provenance=provenance(time.monotonic() - started),
    )


@dataclass
class Work:
    entry: Entry
    trainings: dict[int, Task] = field(default_factory=dict)  # by seed
    predictions: dict[int, Task] = field(default_factory=dict)
    error: Exception | None = None


class Runner:
    """Gets each entry's answers, keeping one entry's failure from the others."""

    def __init__(self, suite: Suite, entries: Sequence[Entry]) -> None:
        self.works = [Work(entry) for entry in entries]
        self._suite = suite
        self._cap = Cap(suite.max_calls, suite.max_dollars)
        self._unavailable: dict[tuple[str, object], Exception] = {}
        self._refused: dict[str, AccountError] = {}  # by account
        self._counted: set[tuple[str, str, bool, bool]] = set()
        self._to_train: set[str] = set()
        self._in_memory: str | None = None
        for work in self.works:
            for recipe in work.entry.runs.values():
                if isinstance(recipe, Recipe):
                    training.check(recipe)
        for position, work in enumerate(self.works):
            progress.report("Finding what is already stored", position, len(self.works))
            with self.guarding(work):
                self._list_tasks(work)
        self._tracker = Tracker(task for work in self.works for task in _tasks(work))

    @contextmanager
    def guarding(self, work: Work) -> Iterator[None]:
        try:
            yield
        except NoRoomError:  # going on would pay for answers that cannot be stored
            raise
        except Exception as error:
            log.info("%s on %s failed", work.entry.system, work.entry.sample.name, exc_info=True)
            work.error = error.with_traceback(None)  # whose frames may hold a whole model

    def answer(self, work: Work) -> list[scoring.Answered]:
        """Get every seed's answers, or none if any fails."""
        seeds = []
        if not work.error:
            with self.guarding(work):
                seeds = [self._answer_seed(work, seed) for seed in work.entry.runs]
        self._tracker.drop(_tasks(work))
        work.entry.runs.clear()  # a used detector holds its pool's index, and a suite has hundreds
        return seeds

    def _list_tasks(self, work: Work) -> None:
        entry = work.entry
        if entry.obstacle:
            raise SarcdemoError(entry.obstacle)
        step = f"{entry.system} on {Path(entry.sample.name).name}"
        for seed, run in entry.runs.items():
            if isinstance(run, Recipe):
                new = run.key not in self._to_train
                self._to_train.add(run.key)
                pace = Pace(f"{entry.detector} {entry.value} {run.data}", TRAINING)
                work.trainings[seed] = Task(f"{step}, seed {seed}", pace, int(new), training=True)
                work.predictions[seed] = Task(step, Pace(entry.detector, CLASSIFIER), len(entry.posts))
            else:
                pace = Pace(f"{entry.detector} {entry.mode} {entry.shots}", _effort(run))
                work.predictions[seed] = Task(step, pace, self._count_missing(run, entry))

    def _count_missing(self, detector: Detector, entry: Entry) -> int:
        if self._suite.rescore:
            return 0
        count = 0
        for part, missing in zip(detector.parts(), prediction_cache.due(detector, entry.posts), strict=True):
            identity = part.fingerprint, entry.sample.name, entry.picture == "ignored", entry.context == "read"
            if identity not in self._counted:
                if missing and part.info.unavailable:  # what is all stored needs no key
                    raise UnavailableError(part.info.unavailable)
                self._counted.add(identity)
                count += len(missing)
        return count

    def _answer_seed(self, work: Work, seed: int) -> scoring.Answered:
        entry, run, folder = work.entry, work.entry.runs[seed], None
        self._make_room(run.key if isinstance(run, Recipe) else entry.detector)
        if isinstance(run, Recipe):
            with self._tracker.doing(work.trainings[seed]):
                folder = str(training.train_once(run).folder)
            run = entry.configured(registry.load(folder, Options(any_language=True)))
            if entry.context == "read" and not run.info.reads_context:  # only now is that known
                entry.context = "ignored"
        with self._tracker.doing(work.predictions[seed]):
            predictions = self._predict(run, entry)
        if all(each.status in ("error", "unsupported") for each in predictions):
            raise SarcdemoError(f"No row was answered. {predictions[0].message or ''}".strip())
        return scoring.Answered(seed, run, predictions, folder)

    def _make_room(self, model: str) -> None:
        """Unload the last model first. The model cache would wait until after the load: too late for a small GPU."""
        if self._in_memory not in (None, model) and MODELS.loaded():
            MODELS.clear()
        self._in_memory = model

    def _predict(self, detector: Detector, entry: Entry) -> list[Prediction]:
        if isinstance(detector, PredictionsFile):
            rows.save_each(detector.fingerprint, entry.posts, detector.row_answers)
            return detector.row_answers
        if self._suite.rescore:
            return prediction_cache.rescore(detector, entry.posts)
        # Modes need different models (few-shot an embedder), but a server that is down is down in all of them.
        scope = entry.detector, None if detector.info.remote else entry.mode
        if scope in self._unavailable and prediction_cache.missing(detector, entry.posts):
            raise self._unavailable[scope]
        for part in detector.parts():
            if part.account in self._refused and prediction_cache.missing(part, entry.posts):
                raise self._refused[part.account]
        try:
            return prediction_cache.predict_stored(detector, entry.posts, self._cap)
        except AccountError as error:
            self._refused[error.account] = error
            raise
        except UnavailableError as error:
            self._unavailable[scope] = error
            raise


def _tasks(work: Work) -> list[Task]:
    return [*work.trainings.values(), *work.predictions.values()]


def _effort(detector: Detector) -> float:
    if detector.info.remote:
        return API
    if detector.prompting:
        return LOCAL_REASONING if detector.prompting.reasons else LOCAL_LLM
    return RULE if detector.info.name.startswith("baseline/") else CLASSIFIER


def _failures(failed: Sequence[Work]) -> list[Failure]:
    """Group the failed entries by detector and cause."""
    groups: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
    for work in failed:
        assert work.error is not None
        groups[work.entry.detector, one_line(work.error)].append(work.entry)
    failures = []
    for (detector, message), entries in groups.items():
        systems, datasets = {entry.system for entry in entries}, {entry.sample.name for entry in entries}
        name = systems.pop() if len(systems) == 1 else detector
        failures.append(Failure(detector=name, dataset=datasets.pop() if len(datasets) == 1 else None, message=message))
    return failures
