"""Builds the tables of a report, for every file format. Scores are in points, from 0 to 100."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sarcdemo.evaluation.report.formatting import (
    BASELINE_NAMES,
    METRIC_NAMES,
    MISSING,
    by_system,
    context_note,
    dataset_name,
    p_value,
    points,
    ranked,
    sampling_note,
    scored_datasets,
)
from sarcdemo.evaluation.results import Comparison, Difference, Metrics, Results, Score

MAX_PAIRS = 28  # eight systems
MAX_OPEN_ROWS = 10
CAUTIONS = {
    "collapsed": "collapsed",
    "seen": "saw test rows",
    "unanswered": "unanswered rows",
    "cut": "texts truncated",
    "context": "ignored the context",
    "file": "check its file",
    "split": "not the paper's test set",
}
F1_KINDS = {"f1_macro": "macro", "f1_sarcastic": "sarcastic class", "unclear": "unclear"}

Pair = TypeVar("Pair", Difference, Comparison)


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # in small print, such as an interval
    caution: str = ""
    number: bool = False
    best: bool = False


@dataclass(frozen=True)
class ReportTable:
    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    warnings: Sequence[str] = ()
    folded: bool = False  # on a web page, until it is asked for
    is_provenance: bool = False  # hashes and versions, which a paper does not typeset

    @property
    def numeric(self) -> list[bool]:
        return [any(row[column].number for row in self.rows) for column in range(len(self.columns))]


def all_tables(results: Results) -> list[ReportTable]:
    each = [table for dataset in scored_datasets(results) for table in dataset_tables(results, dataset)]
    return [*summary_tables(results), *each, *provenance_tables(results)]


def summary_tables(results: Results) -> list[ReportTable]:
    failures = [
        [Cell(each.detector), Cell(dataset_name(results, each.dataset or "several")), Cell(each.message)]
        for each in results.failures
    ]
    tables = [ReportTable("Not scored", "", ["Detector", "Dataset", "Why"], failures)] if failures else []
    if len(scored_datasets(results)) > 1:
        tables += [_overview(results, "f1_macro"), _overview(results, "f1_sarcastic")]
    return tables


def dataset_tables(results: Results, dataset: str) -> list[ReportTable]:
    tables = [build(results, dataset) for build in (_scores, _checks, _differences, _mcnemar, _published)]
    return [table for table in tables if table.rows]


def _number(text: str) -> Cell:
    return Cell(text, number=True)


def _cautions(results: Results, score: Score, shown: Sequence[str]) -> str:
    """Summarise a score's warnings for a cell. Only the metrics `shown` are compared with the trivial baselines."""
    words = dict.fromkeys(CAUTIONS[warning.kind] for warning in score.warnings if warning.kind != "floor")
    low = [metric for metric in shown if not results.dataset(score.dataset).beats_baselines(score.metrics, metric)]
    which = f"{METRIC_NAMES[low[0]]} " if 0 < len(low) < len(shown) else ""
    return ", ".join([*words, f"{which}no better than a trivial baseline"] if low else words)


def _metric_cell(results: Results, score: Score, metric: str, caution: str = "") -> Cell:
    value = score.metrics.get(metric)
    spread = f" ± {points(score.spread[metric])}" if metric in score.spread else ""
    low, high = score.intervals.get(metric, (0, 0))
    interval = f"{points(low)}–{points(high)}" if low < high else ""
    best = metric == "f1_macro" and results.is_winner(score)
    return Cell(points(value) + spread, interval, caution, number=True, best=best)


def _overview(results: Results, metric: str) -> ReportTable:
    datasets = scored_datasets(results)

    def mean(values: Sequence[float | None]) -> Cell:
        whole = [value for value in values if value is not None]
        return _number(points(sum(whole) / len(whole)) if len(whole) == len(datasets) else MISSING)

    rows = []
    for system, scores in by_system(results).items():
        cells = [
            _metric_cell(results, score, metric, _cautions(results, score, [metric]))
            if (score := scores.get(name))
            else _number(MISSING)
            for name in datasets
        ]
        rows.append([Cell(system), *cells, mean([score.metrics[metric] for score in scores.values()])])
    for baseline, name in BASELINE_NAMES.items():
        values = [results.dataset(dataset).floors[baseline][metric] for dataset in datasets]
        rows.append([Cell(name), *(_number(points(value)) for value in values), mean(values)])
    columns = ["System", *(dataset_name(results, dataset) for dataset in datasets), "Mean"]
    caption = _how_to_read(results.scores) + sampling_note(results) + context_note(results)
    return ReportTable(f"{METRIC_NAMES[metric]} by dataset", caption, columns, rows, folded=metric != "f1_macro")


def _how_to_read(scores: Sequence[Score]) -> str:
    seeds = max(len(score.runs) for score in scores)
    spread = f" With ±: the mean and standard deviation over {seeds} seeds." if seeds > 1 else ""
    return (
        "In points, with 95% bootstrap intervals. An unanswered row counts as wrong. "
        f"A macro F1 is bold only where it is clearly above all the others.{spread}"
    )


def _scores(results: Results, dataset: str) -> ReportTable:
    def plain(name: str, metrics: Metrics) -> list[Cell]:
        return [Cell(name), *(_number(points(metrics.get(metric))) for metric in METRIC_NAMES)]

    scores, summary = ranked(results, dataset), results.dataset(dataset)
    rows = []
    for score in scores:
        name = Cell(score.system, caution=_cautions(results, score, ["f1_macro", "f1_sarcastic"]))
        rows.append([name, *(_metric_cell(results, score, metric) for metric in METRIC_NAMES)])
        if score.unparsed_as_news:
            rows.append(plain(f"{score.system}, unparsed replies counted as News", score.unparsed_as_news))
    rows += [plain(name, summary.floors[baseline]) for baseline, name in BASELINE_NAMES.items()]
    size = f"A sample of {summary.n:,} of the" if summary.n < summary.test_rows else "All"
    return ReportTable(
        f"Scores on {dataset_name(results, dataset)}",
        f"{size} {summary.test_rows:,} test rows, {summary.sarcastic:,} sarcastic. {_how_to_read(scores)}",
        ["System", *METRIC_NAMES.values()],
        rows,
        [*summary.notes, *(f"{score.system}: {warning.message}" for score in scores for warning in score.warnings)],
    )


def _checks(results: Results, dataset: str) -> ReportTable:
    scores = ranked(results, dataset)
    used_tokens = any(score.input_tokens for score in scores)
    rows = []
    for score in scores:
        statuses = ", ".join(f"{count:,} {status}" for status, count in score.unanswered.items())
        row = [
            Cell(score.system),
            _number("unknown" if score.seen_in_training is None else f"{score.seen_in_training:,}"),
            Cell(f"{sum(score.unanswered.values()):,}", statuses, number=True),
            _number(points(score.calibration.ece) if score.calibration else MISSING),
            _number(f"{score.calibration.brier:.3f}" if score.calibration else MISSING),
        ]
        if used_tokens:
            row.append(_number(f"{score.input_tokens:,} / {score.output_tokens:,}" if score.input_tokens else MISSING))
            row.append(_number(MISSING if score.dollars is None else f"${score.dollars:,.2f}"))
        rows.append(row)
    columns = ["System", "Test rows seen in training", "Unanswered", "ECE", "Brier"]
    return ReportTable(
        f"Checks on {dataset_name(results, dataset)}",
        "ECE is the expected calibration error, in points. For ECE and the Brier score, lower is better.",
        [*columns, "Tokens in / out", "Cost"] if used_tokens else columns,
        rows,
    )


def _shown_pairs(results: Results, dataset: str, tests: Sequence[Pair]) -> tuple[list[Pair], str]:
    """Choose the tests that fit in a table, the clearest first, and say if some are left out."""
    pairs = sorted((pair for pair in tests if pair.dataset == dataset), key=lambda pair: pair.p)
    if len(pairs) <= MAX_PAIRS:
        return pairs, ""
    top = ranked(results, dataset)[0].system
    note = " These are the top system's; the JSON export has all."
    return [pair for pair in pairs if top in (pair.first, pair.second)], note


def _differences(results: Results, dataset: str) -> ReportTable:
    pairs, note = _shown_pairs(results, dataset, results.differences)
    rows = []
    for pair in pairs:
        test = pair.seen_from(pair.first if pair.f1_macro >= 0 else pair.second)
        gap = Cell(points(test.f1_macro), " to ".join(map(points, test.interval)), number=True)
        finding = Cell("A is better", best=True) if test.is_clear else Cell("No clear difference")
        p_values = (_number(p_value(p)) for p in (test.p, test.p_holm))
        rows.append([Cell(test.first), Cell(test.second), gap, *p_values, finding])
    return ReportTable(
        f"Differences in macro F1 on {dataset_name(results, dataset)}",
        "In points, with 95% paired bootstrap intervals. The test is a paired permutation test at the 5% level, "
        f"with Holm's correction over this dataset's pairs.{note}",
        ["A", "B", "A less B", "p", "p (Holm)", "Finding"],
        rows,
        folded=len(rows) > MAX_OPEN_ROWS,
    )


def _mcnemar(results: Results, dataset: str) -> ReportTable:
    pairs, note = _shown_pairs(results, dataset, results.comparisons)
    rows = []
    for pair in pairs:
        sides = [(pair.only_first_right, pair.first), (pair.only_second_right, pair.second)]
        (more, ahead), (fewer, behind) = sorted(sides, key=lambda side: -side[0])
        numbers = f"{more:,}", f"{fewer:,}", p_value(pair.p), p_value(pair.p_holm)
        rows.append([Cell(ahead), Cell(behind), *map(_number, numbers)])
    return ReportTable(
        f"McNemar's test of accuracy on {dataset_name(results, dataset)}",
        "The exact test on first seeds, with Holm's correction. It does not test macro F1: where sarcasm is rare, "
        f"a system that never finds it is right most often.{note}",
        ["A", "B", "Only A right", "Only B right", "p", "p (Holm)"],
        rows,
        folded=True,
    )


def _published(results: Results, dataset: str) -> ReportTable:
    rows = [
        [
            Cell(each.system + (f", {each.mode}" if each.mode else ""), "people" if each.human else ""),
            _number(points(each.value)),
            Cell(F1_KINDS[each.kind]),
            Cell("yes" if each.same_split else "no"),
            Cell(each.source, each.note),
        ]
        for each in sorted(results.dataset(dataset).published, key=lambda each: (not each.same_split, -each.value))
    ]
    return ReportTable(
        f"Published and human scores on {dataset_name(results, dataset)}",
        "Not measured here. Compare only scores with the same kind of F1, on the same test rows.",
        ["System", "F1", "Kind of F1", "Same test rows", "Source"],
        rows,
        folded=len(rows) > MAX_OPEN_ROWS,
    )


def provenance_tables(results: Results) -> list[ReportTable]:
    made = results.provenance
    facts = {"Finished": made.finished, "Seconds": f"{made.seconds:,.1f}", "Platform": made.platform, **made.versions}
    data = [
        [Cell(dataset_name(results, each.name)), _number(f"{each.n:,}"), Cell(each.sha256)] for each in results.datasets
    ]
    used: dict[tuple[str, int, str], list[str]] = {}
    for score in results.scores:
        for run in score.runs:
            used.setdefault((score.system, run.seed, run.fingerprint), []).append(dataset_name(results, score.dataset))
    models = [
        [Cell(system), Cell(", ".join(datasets)), _number(str(seed)), Cell(fingerprint)]
        for (system, seed, fingerprint), datasets in used.items()
    ]
    parts = [
        ("Versions", ["Part", "Value"], [[Cell(name), Cell(value)] for name, value in facts.items()]),
        ("Data", ["Dataset", "Rows scored", "SHA-256"], data),
        ("Fingerprints", ["System", "Datasets", "Seed", "Fingerprint"], models),
    ]
    return [ReportTable(title, "", columns, rows, is_provenance=True) for title, columns, rows in parts if rows]


def suite_text(results: Results) -> str:
    """Write the run's suite as TOML, which `sarcdemo eval FILE` repeats."""
    values = results.suite.model_dump(mode="json", exclude_defaults=True, exclude={"rescore"})
    lines = [f"{key} = {_toml(value)}" for key, value in values.items()]
    return "\n".join(["# To repeat this run, save these lines as suite.toml and run: sarcdemo eval suite.toml", *lines])


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)
