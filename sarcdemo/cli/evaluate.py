"""`sarcdemo eval`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sarcdemo.cli import reading
from sarcdemo.cli.output import AsJson, confirm_spending, note, print_json, print_table, showing_progress
from sarcdemo.core import MODES
from sarcdemo.data.read_options import DEFAULTS, ReadOptions

if TYPE_CHECKING:
    from sarcdemo.evaluation.results import Results
    from sarcdemo.evaluation.suite import Suite

Option = typer.Option
COLUMNS = {  # as many of the metrics as a terminal has room for
    "f1_macro": "macro F1 [95%]",
    "f1_sarcastic": "sarcastic F1 [95%]",
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "auc": "AUC",
    "coverage": "coverage",
}


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)


@reading.options(reading.DATASETS)
def evaluate(
    context: typer.Context,
    suite: Annotated[str | None, typer.Argument(help="A shipped suite or a TOML file; flags replace its keys.")] = None,
    detector: Annotated[
        list[str] | None, Option("--detector", "-d", help="A name, FILE.py:FUNCTION or predictions/FILE. Repeatable.")
    ] = None,
    mode: Annotated[list[str] | None, Option(help=f"For LLMs: {', '.join(MODES)}, or your own. Repeatable.")] = None,
    dataset: Annotated[list[str] | None, Option(help="A name, or a labelled file. Repeatable.")] = None,
    limit: Annotated[int | None, Option(help="Score a seeded, stratified sample of this many rows.")] = None,
    seed: Annotated[list[int] | None, Option(help="Repeat for a mean and spread over seeds.")] = None,
    shots: Annotated[list[int] | None, Option(help="Demonstrations (2). Repeat for the k-shot curve.")] = None,
    pool: Annotated[list[str] | None, Option(help="The dataset for demonstrations and baseline/tfidf (own).")] = None,
    captions_alone: Annotated[bool, Option("--captions-alone", help="Also score without pictures' words.")] = False,
    with_context: Annotated[bool, Option("--with-context", help="Give each post's earlier turns (default).")] = False,
    without_context: Annotated[bool, Option("--without-context", help="Withhold them. Give both to compare.")] = False,
    generate: Annotated[bool, Option("--generate", help="Local LLMs write a reply, which is parsed.")] = False,
    int8: Annotated[bool, Option("--int8", help="Load local LLMs in 8 bits.")] = False,
    uncorrected: Annotated[bool, Option("--uncorrected", help="Leave local LLMs' label prior in.")] = False,
    max_calls: Annotated[int | None, Option(help="Stop after this many API calls.")] = None,
    max_dollars: Annotated[float | None, Option(help="Stop before spending more than this.")] = None,
    estimate: Annotated[bool, Option("--estimate", help="Show the calls, tokens and cost, and stop.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Agree to a paid run without being asked.")] = False,
    rescore: Annotated[bool, Option("--rescore", help="Score the stored answers, with no new calls.")] = False,
    output: Annotated[
        list[Path] | None, Option("--output", "-o", help="A .csv, .json, .md, .tex, .html or .zip. Repeatable.")
    ] = None,
    rows: Annotated[
        Path | None, Option(help="Write every system's prediction for every row: .csv, .jsonl, .parquet or .xlsx.")
    ] = None,
    as_json: AsJson = False,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Benchmark detectors. Running it again does only what is missing."""
    from sarcdemo import jobs
    from sarcdemo.detectors.custom import names
    from sarcdemo.evaluation import spending
    from sarcdemo.evaluation.outputs import Outputs
    from sarcdemo.evaluation.results import Results
    from sarcdemo.evaluation.suite import compose

    chosen = compose(
        suite,
        detectors=detector,
        modes=mode,
        datasets=dataset,
        limit=limit,
        seeds=seed,
        shots=shots,
        pool=pool,
        picture_words=[False, True] if captions_alone else None,
        context=[given for given, asked in ((False, without_context), (True, with_context)) if asked],
        generate=generate or None,
        int8=int8 or None,
        correct_prior=False if uncorrected else None,
        max_calls=max_calls,
        max_dollars=max_dollars,
        rescore=rescore or None,
        **read.chosen(),
    )
    context.with_resource(names.one_run())
    outputs = Outputs.checked(output or (), rows, chosen)
    with showing_progress():
        told = _how_files_are_read(chosen)  # before the run, so that a wrong column is not paid for
        planned = spending.estimate(chosen)
    for line in told:
        note(line)
    if estimate:
        return print_json(asdict(planned.total)) if as_json else print("\n".join(planned.lines()))
    if planned.calls:
        note("\n".join(planned.lines()))
    if not yes:
        confirm_spending(planned.total, capped=chosen.max_calls is not None or chosen.max_dollars is not None)
    with showing_progress():
        results = Results.read(jobs.run_here("eval", chosen.model_dump(mode="json"), chosen.heading))
    for summary in results.datasets:
        for line in (f"{summary.name}: {each}" for each in summary.notes):
            if line not in told:
                note(line)
    if as_json:
        print_json(results.records())
    else:
        _print_results(results)
    outputs.write(results)
    for failure in results.failures:
        note(f"Not scored: {failure.line}")
    raise typer.Exit(1 if results.failures else 0)


def _how_files_are_read(suite: "Suite") -> list[str]:
    """Say what would be read. A file that cannot be read is refused by the run itself."""
    from sarcdemo.data.preview import preview

    seen = {name: preview(Path(name).expanduser(), suite.options_of(name), "dataset") for name in suite.own_files}
    return [f"{name}: {line}" for name, each in seen.items() if not each.problem for line in each.lines]


def _print_results(results: "Results") -> None:
    from sarcdemo.evaluation.report.formatting import points, ranked, scored_datasets, standing

    def figures(metrics: Mapping[str, float | None]) -> list[str]:
        return [points(metrics[name]) for name in COLUMNS]

    for dataset in map(results.dataset, scored_datasets(results)):
        scores = ranked(results, dataset.name)
        sampled = f"a sample of {dataset.n:,} of " if dataset.n < dataset.test_rows else ""
        print(f"{dataset.name}: {sampled}{dataset.test_rows:,} test rows, {dataset.sarcastic:,} sarcastic")
        rows = []
        for score in scores:
            cells = figures(score.metrics)
            for column, name in enumerate(("f1_macro", "f1_sarcastic")):
                cells[column] += f" ±{points(score.spread[name])}" if score.spread else ""
                cells[column] += f" [{', '.join(map(points, score.intervals[name]))}]"
            rows.append([score.system, *cells])
            if score.unparsed_as_news:
                rows.append(["  unparsed as News", *figures(score.unparsed_as_news)])
        rows += [[f"trivial baseline: {name}", *figures(metrics)] for name, metrics in dataset.floors.items()]
        print_table(["", *COLUMNS.values()], rows)
        for score in scores:
            for warning in score.warnings:
                print(f"! {score.system}: {warning.message}")
        if finding := standing(results, scores[0]):
            print(finding)
        print()
    note("Figures are points. -o report.html adds more metrics, plots, each pair's test and published scores.")
