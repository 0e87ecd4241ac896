"""`sarcdemo train`, `learn` and `default`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from sarcdemo.cli import reading
from sarcdemo.cli.output import AsJson, note, print_json, print_table, showing_progress
from sarcdemo.data.read_options import DEFAULTS, ReadOptions
from sarcdemo.errors import InputError
from sarcdemo.settings import settings

Name = Annotated[str | None, typer.Option(help="What to call the new detector.")]


@reading.options(reading.DATASETS)
def train(
    recipe: Annotated[str, typer.Argument(help="A shipped recipe's name, or a TOML file.")],
    datasets: Annotated[
        list[str] | None,
        typer.Option("--dataset", help="Train on this instead: a name or a labelled file. Repeatable."),
    ] = None,
    backbone: Annotated[str | None, typer.Option(help="Use this model instead: a Hub name or a folder.")] = None,
    name: Name = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="A new folder for the checkpoint.")] = None,
    compile: Annotated[bool, typer.Option("--compile", help="Use torch.compile; needs a C++ compiler.")] = False,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Train a detector. After a stop or a kill, the same command goes on from where it was."""
    from sarcdemo import jobs
    from sarcdemo.training import run
    from sarcdemo.training.learned import caution
    from sarcdemo.training.recipe import load_recipe

    chosen = load_recipe(recipe).adapted(name, backbone, datasets)
    if read.chosen() and not chosen.own_files:
        raise InputError("The options for reading a table apply to a file of yours. Name one with --dataset.")
    chosen = chosen.read_as(dict.fromkeys(chosen.own_files, read))
    run.check(chosen)
    if os.environ.get("RANK", "0") != "0":  # under `accelerate launch`, the first process speaks for all
        run.train(chosen, compile=compile)
        return
    request = {"recipe": chosen.model_dump(mode="json"), "out": out and str(out.absolute()), "compile": compile}
    with showing_progress():
        result = jobs.run_here("train", request, f"Train {chosen.name}")
    if "f1_macro" in result["history"]:
        note(f"Validation macro F1: {100 * result['history']['f1_macro']:.1f}. Saved in {result['folder']}.")
    if weak := caution(result["history"]):
        note(weak)
    print(result["detector"])


def learn(
    parent: Annotated[str | None, typer.Argument(help="The checkpoint to adapt; the default detector if none.")] = None,
    name: Name = None,
    deep: Annotated[bool, typer.Option("--deep", help="Train its adapter too; for thousands of labels.")] = False,
    limit: Annotated[int | None, typer.Option(min=2, help="Also compare on this many rows of each benchmark.")] = None,
    as_json: AsJson = False,
) -> None:
    """Adapt a checkpoint to the posts that were reviewed at random, and say whether that made it better."""
    from sarcdemo import jobs
    from sarcdemo.evaluation import retraining
    from sarcdemo.training.adapting.comparison import Comparison

    parent = parent or settings().default_detector
    with showing_progress():
        result = jobs.run_here("corrections", retraining.request_for(parent, name, limit, deep), f"Improve {parent}")
    new, comparison = result["detector"], Comparison.model_validate(result["comparison"])
    note("\n".join([*result["notes"], f"Saved {new} in {result['folder']}."]))
    if as_json:
        record = {"detector": new, "finding": comparison.finding, "recommended": comparison.is_better}
        benchmarks = [asdict(change) for change in retraining.changes(result)] if limit else []
        print_json(record | comparison.model_dump() | {"benchmarks": benchmarks})
        return
    if limit:
        _print_benchmarks(result)
    print(comparison.sentence(new))
    print(f"To make it the default: sarcdemo default {new}" if comparison.is_better else comparison.advice())


def _print_benchmarks(result: dict[str, Any]) -> None:
    from sarcdemo.evaluation import retraining
    from sarcdemo.evaluation.report.formatting import p_value, points

    rows = []
    for change in retraining.changes(result):
        scores = points(change.parent_f1_macro), points(change.retrained_f1_macro)
        rows.append((change.dataset, change.n, *scores, change.fixed, change.broken, p_value(change.p), change.finding))
    print_table(("test set", "rows", "parent's macro F1", "retrained", "fixed", "broken", "p (Holm)", "finding"), rows)
    for warning in retraining.cautions(result):
        note(warning)
    for failure in result["results"]["failures"]:
        note(f"Not scored: {failure['message']}")


def default(
    detector: Annotated[str | None, typer.Argument(help="The new default.")] = None,
    back: Annotated[bool, typer.Option("--back", help="Go back to the default before this one.")] = False,
) -> None:
    """Show or change the default detector."""
    from sarcdemo.detectors.default import go_back, promote

    if detector and back:
        raise InputError("Give a detector or --back, not both.")
    if detector:
        promote(detector)
    elif back:
        go_back()
    print(settings().default_detector)


def register(app: typer.Typer) -> None:
    for command in (train, learn, default):
        app.command()(command)
