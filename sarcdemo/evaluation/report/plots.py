"""Lists a run's plots, and draws a dataset's leaderboard, ROC, reliability and confusion matrices."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

from sarcdemo.evaluation.report.comparing import across_datasets, curves
from sarcdemo.evaluation.report.drawing import (
    COLOURS,
    INK,
    Plot,
    add_legend,
    label_cells,
    line_style,
    shade_cell,
    wrapped,
)
from sarcdemo.evaluation.report.formatting import (
    BASELINE_NAMES,
    METRIC_NAMES,
    dataset_name,
    points,
    ranked,
    scored_datasets,
)
from sarcdemo.evaluation.results import DatasetSummary, Results, Score

MAX_LINES = 8
MAX_MATRICES = 24


def all_plots(results: Results) -> list[Plot]:
    each = [plot for dataset in scored_datasets(results) for plot in dataset_plots(results, dataset)]
    return [*across_datasets(results), *each]


def dataset_plots(results: Results, dataset: str) -> list[Plot]:
    """List one dataset's plots, leaving out the empty ones, such as ROC when no system gives a probability."""
    scores = ranked(results, dataset)
    name = dataset_name(results, dataset)
    stem = f"{scored_datasets(results).index(dataset) + 1}-{PurePath(dataset).stem}"
    plots = [
        Plot(
            f"{stem}-leaderboard",
            f"Leaderboard on {name}",
            "Bars are 95% bootstrap intervals; the upright lines are the trivial baselines.",
            partial(_leaderboard, scores, results.dataset(dataset)),
        ),
        *curves(scores, stem, name),
    ]
    if with_roc := [score for score in scores if score.roc]:
        caption = f"The diagonal is chance. {_chosen(with_roc, MAX_LINES)}"
        plots.append(Plot(f"{stem}-roc", f"ROC on {name}", caption, partial(_roc, with_roc[:MAX_LINES])))
    if calibrated := [score for score in scores if score.calibration]:
        caption = f"On the diagonal, a probability means what it says. {_chosen(calibrated, MAX_LINES)}"
        draw = partial(_reliability, calibrated[:MAX_LINES])
        plots.append(Plot(f"{stem}-reliability", f"Reliability on {name}", caption, draw))
    caption = f"An unanswered row counts as the wrong label. {_chosen(scores, MAX_MATRICES)}"
    draw = partial(_confusions, scores[:MAX_MATRICES])
    return [*plots, Plot(f"{stem}-confusion", f"Confusion matrices on {name}", caption, draw)]


def _chosen(scores: Sequence[Score], most: int) -> str:
    shown = f"The best {most} of {len(scores)} systems. " if len(scores) > most else ""
    return shown + ("Each system's first seed." if any(len(score.runs) > 1 for score in scores) else "")


def _leaderboard(scores: Sequence[Score], summary: DatasetSummary, figure: Any) -> None:
    names = [wrapped(score.system) for score in scores]
    height = len(scores) * (0.2 + 0.14 * max(name.count("\n") + 1 for name in names)) + 0.2
    figure.set_size_inches(6, height)
    panels = figure.subplots(1, 2, sharey=True, gridspec_kw={"bottom": 0, "top": 1, "wspace": 0.3})
    for axes, metric in zip(panels, ("f1_macro", "f1_sarcastic"), strict=True):
        for row, score in enumerate(scores):
            if (value := score.metrics[metric]) is not None:
                low, high = score.intervals.get(metric, (value, value))
                axes.plot([100 * low, 100 * high], [row, row], color=COLOURS[0], marker="|", linewidth=2)
                axes.plot(100 * value, row, color=COLOURS[0], marker="o")
                axes.text(1.03, row, points(value), va="center", transform=axes.get_yaxis_transform())
        baselines = [
            axes.axvline(100 * (baseline[metric] or 0), color=INK, alpha=0.6, linewidth=1, linestyle=dashes)
            for baseline, dashes in zip(summary.floors.values(), ("--", ":"), strict=False)
        ]
        axes.autoscale(axis="x")  # a baseline just past the scores would hide in the frame
        axes.set_title(METRIC_NAMES[metric])
        axes.grid(axis="x")
    panels[0].set_yticks(range(len(scores)), names)
    panels[0].set_ylim(len(scores) - 0.5, -0.5)
    add_legend(panels[0], baselines, [BASELINE_NAMES.get(name, name) for name in summary.floors], 0.3 / height)


def _square(figure: Any, across: str, up: str) -> Any:
    axes = figure.add_subplot(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.plot([0, 1], [0, 1], color=INK, alpha=0.4, linewidth=0.8)
    axes.grid()
    return axes


def _roc(scores: Sequence[Score], figure: Any) -> None:
    axes = _square(figure, "False positive rate", "True positive rate")
    lines = [
        axes.plot(*zip(*score.roc, strict=True), markevery=(0.02 * position, 0.2), **line_style(position))[0]
        for position, score in enumerate(scores)
    ]
    add_legend(axes, lines, [f"{score.system} (AUC {points(score.runs[0].metrics['auc'])})" for score in scores])


def _reliability(scores: Sequence[Score], figure: Any) -> None:
    axes = _square(figure, "Probability given", "Share that is sarcastic")
    lines, names = [], []
    for position, score in enumerate(scores):
        assert score.calibration
        bins = score.calibration.bins
        given, found = [each.mean_score for each in bins], [each.share_sarcastic for each in bins]
        lines += axes.plot(given, found, **line_style(position))
        names.append(f"{score.system} (ECE {points(score.calibration.ece)})")
    add_legend(axes, lines, names)


def _confusions(scores: Sequence[Score], figure: Any) -> None:
    columns = min(len(scores), 4)
    rows = math.ceil(len(scores) / columns)
    figure.set_size_inches(2.1 * columns, 2.3 * rows - 0.9)
    grid = figure.add_gridspec(rows, columns, hspace=0.9, wspace=0.35, bottom=0, top=1)
    for position, score in enumerate(scores):
        axes = figure.add_subplot(grid[position], xlabel="Answer", title=wrapped(score.system, 26))
        found = score.confusion
        for row, counts in enumerate([(found.tp, found.fn), (found.fp, found.tn)]):
            for column, count in enumerate(counts):
                share = count / max(sum(counts), 1)
                shade_cell(axes, row, column, share, f"{count:,}\n{share:.0%}")
        leftmost = position % columns == 0
        label_cells(axes, ["sarcastic", "not"] if leftmost else ["", ""], ["sarcastic", "not"])
        axes.set_ylabel("Dataset's label" if leftmost else "")
