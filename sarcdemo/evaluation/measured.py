"""How each detector scored on the five benchmarks, from the results that ship in eval/results."""

import csv
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from sarcdemo.core import Detector, Mode, Options
from sarcdemo.detectors import registry
from sarcdemo.detectors.prompted.local_family import LocalDetector
from sarcdemo.errors import SarcdemoError
from sarcdemo.files import shipped
from sarcdemo.settings import settings

BENCHMARKS = ("semeval", "ghosh", "isarcasm", "iac-v1", "iac-v2")
CHANCE = 0.5  # the best macro F1 that guessing gets, however rare sarcasm is
NOT_MEASURED = "not measured"


@dataclass(frozen=True)
class Figure:
    """A macro F1 on one benchmark."""

    f1_macro: float
    low: float  # of its 95% interval
    n: int
    is_sample: bool


@dataclass(frozen=True)
class Measured:
    """A detector's figures, by benchmark. It has at least one."""

    figures: Mapping[str, Figure]

    @property
    def f1_macro(self) -> float:
        return fmean(figure.f1_macro for figure in self.figures.values())

    def lower_bound(self, benchmarks: Iterable[str]) -> float:
        """Average the low ends of the intervals, so that a lucky small sample gains nothing."""
        return fmean(self.figures[name].low for name in benchmarks)

    @property
    def beats_chance(self) -> bool:
        return self.lower_bound(self.figures) > CHANCE

    @property
    def points(self) -> str:
        return f"{100 * self.f1_macro:.1f}"

    @property
    def basis(self) -> str:
        """Say what the score was measured on."""
        sampled = sum(figure.n for figure in self.figures.values() if figure.is_sample)
        names = "the five benchmarks" if len(self.figures) == len(BENCHMARKS) else f"{', '.join(self.figures)} only"
        return f"on {names}" + (f", sampling {sampled:,} posts" if sampled else "")

    def record(self) -> dict[str, Any]:
        datasets = {name: {"f1_macro": figure.f1_macro, "n": figure.n} for name, figure in self.figures.items()}
        return {"f1_macro": self.f1_macro, "beats_chance": self.beats_chance, "datasets": datasets}


def score_line(measured: Measured | None) -> str:
    if measured is None:
        return NOT_MEASURED
    return f"{measured.points} {measured.basis}" + ("" if measured.beats_chance else " (no better than guessing)")


def measured(name: str, mode: str | Mode | None = None, options: Options | None = None) -> Measured | None:
    """Find a detector's largest shipped run on each benchmark. None if it has none with these weights and options."""
    rows = _shipped_rows(shipped("eval", "results"))
    meant = settings().aliases.get(name, name)
    if not (named := [row for row in rows if row["detector"] == meant]):
        return None
    options = options or Options()
    options = replace(options, mode=mode or options.mode, any_language=True, float32=True)  # as it was benchmarked
    try:
        detector = registry.load(name, options)
        found = {row["dataset"]: row for row in named if _is_run_of(row, detector, options)}
    except SarcdemoError:  # whoever runs it is told why
        return None
    whole = {row["dataset"]: int(row["n"]) for row in rows}
    figures = {
        dataset: Figure(
            float(row["f1_macro"]), float(row["f1_macro_low"]), int(row["n"]), int(row["n"]) < whole[dataset]
        )
        for dataset in BENCHMARKS
        if (row := found.get(dataset))
    }
    return Measured(figures) if figures else None


def _is_run_of(row: Mapping[str, str], detector: Detector, options: Options) -> bool:
    if not isinstance(detector, LocalDetector):  # other weights may have come to bear the name
        return detector.fingerprint in row["fingerprints"].split()
    # Its fingerprint would need torch and a download. Shipped runs score the labels, at full precision, corrected.
    same_demonstrations = not detector.shots or (row["shots"], row.get("pool")) == (str(detector.shots), options.pool)
    return row["mode"] == detector.mode and same_demonstrations and detector.corrects_prior and not options.int8


@cache
def _shipped_rows(folder: Path) -> list[dict[str, str]]:
    """Read the shipped scores on the five benchmarks, the smallest runs first."""
    rows: list[dict[str, str]] = []
    for path in sorted(folder.glob("*.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows += (row for row in csv.DictReader(file) if row.get("dataset") in BENCHMARKS)
    return sorted(
        (row for row in rows if row.get("f1_macro_low") and not row.get("varied")), key=lambda row: int(row["n"])
    )
