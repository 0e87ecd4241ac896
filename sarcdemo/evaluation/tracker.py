"""Turns the progress of each piece of work into the progress of the whole run."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sarcdemo import progress
from sarcdemo.predicting import prediction_cache
from sarcdemo.progress import Progress


@dataclass(frozen=True)
class Pace:
    """A group of tasks that take the same time for each unit, which is a post or a whole training."""

    name: str
    effort: float  # a guess at a unit's time beside other paces, used until this one has been timed


@dataclass(eq=False)
class Task:
    step: str
    pace: Pace
    units: int
    training: bool = False


class Tracker:
    def __init__(self, tasks: Iterable[Task]) -> None:
        self._waiting = set(tasks)
        self._total_posts = sum(task.units for task in self._waiting if not task.training)
        self._done_posts = 0
        self._timed: defaultdict[Pace, tuple[float, float]] = defaultdict(lambda: (0.0, 0.0))  # seconds, units
        self._outside = progress.relay()

    def drop(self, tasks: Iterable[Task]) -> None:
        """Take tasks that will not run out of the total."""
        for task in self._waiting.intersection(tasks):
            self._waiting.remove(task)
            self._total_posts -= 0 if task.training else task.units

    @contextmanager
    def doing(self, task: Task) -> Iterator[None]:
        self._waiting.discard(task)
        waiting: defaultdict[Pace, float] = defaultdict(float)
        for each in self._waiting:
            waiting[each.pace] += each.units
        seconds_before, units_before = self._timed[task.pace]
        started = time.monotonic()
        latest = Progress("")
        done = earlier = 0.0  # `earlier`: by a vote's other parts, or by the training that this one resumes

        def on_progress(now: Progress | None) -> None:
            nonlocal latest, done, earlier
            latest = now or latest
            if now and task.training and now.total and "history" in now.details:
                earlier = earlier if done else now.done / now.total
                done = now.done / now.total
                self._note(task.pace, seconds_before + time.monotonic() - started, units_before + done - earlier)
            elif now and now.step == prediction_cache.STEP and not task.training:
                earlier = earlier if now.done else done
                done = min(task.units, earlier + now.done)
                if now.done:
                    self._note(task.pace, seconds_before + time.monotonic() - started, units_before + done)
            left = self._seconds_left({**waiting, task.pace: waiting[task.pace] + max(0, task.units - done)})
            own = latest.step not in ("", prediction_cache.STEP)  # a download or an epoch has a count of its own
            step = f"{task.step}: {latest.step}" if own else task.step
            count, total = (latest.done, latest.total) if own else (self._done_posts + done, self._total_posts or None)
            self._outside(Progress(step, count, total, {**latest.details, "seconds_left": left}))

        try:
            with progress.watched_by(on_progress):
                on_progress(None)
                yield
        finally:
            self._done_posts += 0 if task.training else task.units

    def _note(self, pace: Pace, seconds: float, units: float) -> None:
        if units > 0:
            self._timed[pace] = seconds, units

    def _seconds_left(self, units_left: dict[Pace, float]) -> float | None:
        rates = {pace: seconds / units for pace, (seconds, units) in self._timed.items() if units}
        if not rates:
            return None
        reference = max(rates, key=lambda pace: pace.effort)
        untimed = [pace for pace, units in units_left.items() if units and pace not in rates]
        if reference.effort < 1 and any(pace.effort >= 1 for pace in untimed):
            return None  # a rule's speed says nothing of a model's
        per_effort = rates[reference] / reference.effort
        return sum(units * rates.get(pace, per_effort * pace.effort) for pace, units in units_left.items())
