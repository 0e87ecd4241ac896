"""`sarcdemo train`, `learn` and `default`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from sarcdemo.cli import reading
from sarcdemo.cli.output import note, print_table, showing_progress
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
    parent: Annotated[
        str | None, typer.Argument(help="The checkpoint to continue; the default detector if none.")
    ] = None,
    name: Name = None,
    limit: Annotated[int | None, typer.Option(min=2, help="Compare on a sample of each benchmark.")] = None,
) -> None:
    """Continue a checkpoint on the collected corrections, and compare the retrained model with its parent."""
    from sarcdemo import jobs
    from sarcdemo.evaluation import retraining
    from sarcdemo.evaluation.report.formatting import p_value, points

    parent = parent or settings().default_detector
    with showing_progress():
        request = retraining.request_for(parent, name, limit)
        result = jobs.run_here("corrections", request, f"Teach {parent} the corrections")
    rows = []
    for change in retraining.changes(result):
        scores = points(change.parent_f1_macro), points(change.retrained_f1_macro)
        rows.append((change.dataset, change.n, *scores, change.fixed, change.broken, p_value(change.p), change.finding))
    print_table(("test set", "rows", "parent's macro F1", "retrained", "fixed", "broken", "p (Holm)", "finding"), rows)
    for warning in retraining.cautions(result):
        note(warning)
    for failure in result["results"]["failures"]:
        note(f"Not scored: {failure['message']}")
    note(f"{retraining.HELD_OUT_NOTE} To make the new model the default: sarcdemo default {result['detector']}")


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
