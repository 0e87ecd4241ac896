"""Plots that compare scores: over datasets, over training sets, and along a setting."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

from sarcdemo.evaluation.report.drawing import Plot, add_legend, label_cells, line_style, shade_cell, wrapped
from sarcdemo.evaluation.report.formatting import by_system, dataset_name, macro_f1, points, scored_datasets
from sarcdemo.evaluation.results import Results, Score

MAX_RADAR_LINES = 6
SHOTS = "demonstrations (k)"

Systems = Mapping[str, Mapping[str, Score]]  # by system, then by dataset
Lines = dict[str, dict[Any, Score]]  # by the line's name, then by the setting's value


def across_datasets(results: Results) -> list[Plot]:
    datasets = {name: dataset_name(results, name) for name in scored_datasets(results)}
    systems = by_system(results)
    plots = []
    whole = [(system, scores) for system, scores in systems.items() if len(scores) == len(datasets)]
    if len(datasets) >= 3 and whole:
        shown = f" The best {MAX_RADAR_LINES} of {len(whole)} systems." if len(whole) > MAX_RADAR_LINES else ""
        draw = partial(_radar, dict(whole[:MAX_RADAR_LINES]), datasets)
        plots.append(Plot("radar", "Across datasets", f"Macro F1, from 0 at the centre to 100.{shown}", draw))
    # A system that is fitted anew to each dataset has no row here: it is never tested out of domain.
    trained = {
        system: scores
        for system, scores in systems.items()
        if len(sources := {tuple(score.trained_on) for score in scores.values()}) == 1 and all(sources)
    }
    only_one_mix = len(trained) == 1 and any(
        len(score.trained_on) > 1 for each in trained.values() for score in each.values()
    )
    if len(datasets) >= 2 and trained and not only_one_mix:
        caption = "Macro F1. In an outlined cell, the system was trained on that dataset's training rows."
        plots.append(Plot("transfer", "Trained on, by tested on", caption, partial(_grid, trained, datasets)))
    return plots


def curves(scores: Sequence[Score], stem: str, dataset: str) -> list[Plot]:
    """List the k-shot curve, and one plot for each recipe key that the suite varied."""
    by_setting: defaultdict[str, Lines] = defaultdict(dict)
    for score in scores:
        if score.varied:
            setting, value, name = score.varied, score.value, score.detector
        elif score.shots is not None:
            setting, value, name = SHOTS, score.shots, f"{score.detector}, {score.mode}"
        else:
            continue
        siblings = [each for each in scores if each.detector == score.detector]
        if len({tuple(each.trained_on) for each in siblings}) > 1:
            name += f", on {_sources(score)}"
        elif score.pool and len({each.pool for each in siblings} - {None}) > 1:
            name += f", from {PurePath(score.pool).name}"
        name += ", caption alone" if score.picture == "ignored" else ""
        name += ", without context" if score.context == "withheld" else ""
        by_setting[setting].setdefault(name, {})[value if isinstance(value, int | float) else str(value)] = score
    plots = []
    for setting, found in by_setting.items():
        if lines := {name: line for name, line in found.items() if len(line) > 1}:
            name = "k-shot" if setting == SHOTS else setting
            title = f"Macro F1 by {_axis_label(setting)} on {dataset}"
            caption = "Means over seeds; bars are 95% bootstrap intervals."
            plots.append(Plot(f"{stem}-{name}", title, caption, partial(_curve, lines, _axis_label(setting))))
    return plots


def _axis_label(setting: str) -> str:
    return setting.rpartition(".")[2].replace("_", " ")


def _sources(score: Score) -> str:
    return ", ".join(PurePath(name).name for name in score.trained_on)


def _is_in_domain(score: Score, dataset: str) -> bool:
    return PurePath(dataset).name in {PurePath(name).name for name in score.trained_on}


def _curve(lines: Lines, setting: str, figure: Any) -> None:
    # Numbers in order, then words such as "all". They are evenly spaced, since 16, 128 and 1024 are not.
    values = sorted({value for line in lines.values() for value in line}, key=lambda v: (isinstance(v, str), v))
    joined = not all(isinstance(value, str) for value in values)
    axes = figure.add_subplot(xlabel=wrapped(setting).capitalize(), ylabel="Macro F1", xlim=(-0.4, len(values) - 0.6))
    drawn = []
    for position, line in enumerate(lines.values()):
        nudge = (position - (len(lines) - 1) / 2) * min(0.06, 0.4 / len(lines))  # so that bars do not overlap
        places, scores = zip(*((n + nudge, line[v]) for n, v in enumerate(values) if v in line), strict=True)
        style = line_style(position) | ({} if joined else {"linestyle": "none"})
        drawn += axes.plot(places, [100 * macro_f1(score) for score in scores], **style)
        for place, score in zip(places, scores, strict=True):
            if interval := score.intervals.get("f1_macro"):
                axes.vlines(place, 100 * interval[0], 100 * interval[1], color=style["color"], linewidth=1)
    axes.set_xticks(range(len(values)), [wrapped(str(value), 14) for value in values])
    axes.grid(axis="y")
    add_legend(axes, drawn, list(lines))


def _radar(systems: Systems, datasets: Mapping[str, str], figure: Any) -> None:
    figure.set_size_inches(3.8, 3.8)
    axes = figure.add_subplot(projection="polar", theta_offset=math.pi / 2, theta_direction=-1)
    angles = [2 * math.pi * position / len(datasets) for position in range(len(datasets))]
    lines = []
    for position, scores in enumerate(systems.values()):
        values = [100 * macro_f1(scores[dataset]) for dataset in datasets]
        lines += axes.plot([*angles, 0], [*values, values[0]], **line_style(position))
    axes.set_xticks(angles, [wrapped(name, 16) for name in datasets.values()])
    for label, angle in zip(axes.get_xticklabels(), angles, strict=True):
        side = round(math.sin(angle), 1)
        label.set_horizontalalignment("left" if side > 0 else "right" if side < 0 else "center")
    axes.set(yticks=[25, 50, 75], ylim=(0, 100))
    axes.set_rlabel_position(180 / len(datasets))
    axes.spines["polar"].set_alpha(0.3)
    add_legend(axes, lines, list(systems), 0.12)


def _grid(systems: Systems, datasets: Mapping[str, str], figure: Any) -> None:
    def in_domain_column(system: str) -> int:
        score = next(iter(systems[system].values()))
        columns = [column for column, dataset in enumerate(datasets) if _is_in_domain(score, dataset)]
        return columns[0] if len(columns) == 1 else len(datasets)

    order = sorted(systems, key=in_domain_column)  # so that in-domain scores fall on the diagonal
    names = []
    values = [macro_f1(score) for scores in systems.values() for score in scores.values()]
    lowest, span = min(values), max(values) - min(values) or 1
    figure.set_size_inches(0.85 * len(datasets), 0.55 * len(systems))
    axes = figure.add_axes((0, 0, 1, 1), xlabel="Tested on")
    for row, system in enumerate(order):
        for column, dataset in enumerate(datasets):
            if score := systems[system].get(dataset):
                value = macro_f1(score)
                shade_cell(axes, row, column, (value - lowest) / span, points(value), _is_in_domain(score, dataset))
        first = next(iter(systems[system].values()))
        sources = _sources(first) if len(first.trained_on) < 3 else f"{len(first.trained_on)} sets"
        names.append(wrapped(system if sources in system else f"{system}, on {sources}"))
    label_cells(axes, names, [wrapped(name, 11) for name in datasets.values()])
