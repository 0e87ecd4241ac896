"""Writes results in the form that a file's extension names."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sarcdemo.data import tables
from sarcdemo.errors import InputError
from sarcdemo.evaluation.report.documents import latex, markdown
from sarcdemo.evaluation.report.plots import all_plots
from sarcdemo.evaluation.report.web import document
from sarcdemo.evaluation.results import LATER_METRICS, METRICS, Results, Score
from sarcdemo.files import replacing

FORMATS = {
    ".html": "HTML report",
    ".csv": "CSV",
    ".json": "JSON",
    ".md": "Markdown",
    ".tex": "LaTeX",
    ".zip": "Plots (PDF and SVG)",
}


def check_format(path: Path) -> None:
    """Refuse a path that results cannot be written to. Call it before a long run, so that a mistake shows early."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot tell how to write {path.name}. End its name with one of: {', '.join(FORMATS)}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the path of a file to write.")


def export(results: Results, path: Path | str) -> None:
    path = Path(path).expanduser()
    check_format(path)
    extension = path.suffix.lower()
    if extension == ".csv":
        records = [_flat(results, score) for score in results.scores]
        tables.write(path, list(records[0]) if records else ["system"], (list(each.values()) for each in records))
        return
    with replacing(path) as draft:
        if extension == ".zip":
            _write_plots(results, draft)
        elif extension == ".json":
            draft.write_text(results.model_dump_json(indent=1) + "\n", encoding="utf-8")
        else:
            render = {".html": document, ".md": markdown, ".tex": latex}[extension]
            draft.write_text(render(results), encoding="utf-8")


def _flat(results: Results, score: Score) -> dict[str, Any]:
    """Flatten a score into a CSV row. Metrics go from 0 to 1 here, as in JSON."""
    dataset = results.dataset(score.dataset)
    return {
        **{name: getattr(score, name) for name in ("system", "detector", "mode", "shots", "dataset", "n")},
        **_figures(score, [metric for metric in METRICS if metric not in LATER_METRICS]),
        **score.confusion.model_dump(),
        **{name: getattr(score.calibration, name, None) for name in ("ece", "brier")},
        **{
            f"floor_{name}_{metric}": scores[metric]
            for name, scores in dataset.floors.items()
            for metric in ("f1_macro", "f1_sarcastic")
        },
        "unanswered": sum(score.unanswered.values()),
        **score.model_dump(include={"seen_in_training", "input_tokens", "output_tokens", "dollars", "varied", "value"}),
        "warnings": " ".join(warning.message for warning in score.warnings),
        "seeds": " ".join(str(run.seed) for run in score.runs),
        "fingerprints": " ".join(run.fingerprint for run in score.runs),
        "dataset_sha256": dataset.sha256,
        "versions": "; ".join(f"{name} {version}" for name, version in results.provenance.versions.items()),
        **score.model_dump(include={"pool", "context"}),
        **_figures(score, LATER_METRICS),  # last, so that every older column keeps its place
    }


def _figures(score: Score, metrics: Sequence[str]) -> dict[str, float | None]:
    figures: dict[str, float | None] = {}
    for metric in metrics:
        low, high = score.intervals.get(metric, (None, None))
        figures |= {metric: score.metrics.get(metric), f"{metric}_low": low, f"{metric}_high": high}
        figures[f"{metric}_sd"] = score.spread.get(metric)
    return figures


def _write_plots(results: Results, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        captions = []
        for plot in all_plots(results):
            name = re.sub(r"[^\w-]+", "-", plot.name)
            captions.append(f"{name}: {plot.title}. {plot.caption}\n")
            for extension in ("pdf", "svg"):
                archive.writestr(f"{name}.{extension}", plot.render(extension))
        archive.writestr("captions.txt", "".join(captions))
