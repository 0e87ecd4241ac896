"""`sarcdemo detectors` and `sarcdemo datasets`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sarcdemo.cli import reading
from sarcdemo.cli.output import AsJson, note, print_json, print_table, showing_progress
from sarcdemo.data.read_options import DEFAULTS, ReadOptions


def detectors(as_json: AsJson = False) -> None:
    """List the detectors with their benchmark scores, and say what keeps any from running."""
    from sarcdemo.detectors import registry
    from sarcdemo.evaluation.measured import measured, score_line

    listed = [(name, registry.describe(name), measured(name)) for name in registry.listed_names()]
    if as_json:
        print_json(
            [asdict(info) | {"name": name, "benchmark": score and score.record()} for name, info, score in listed]
        )
        return
    print_table(
        ("name", "macro F1", "what it is", "note"),
        [(name, score_line(score), info.summary, info.unavailable or info.caveat) for name, info, score in listed],
    )


def datasets(context: typer.Context, as_json: AsJson = False) -> None:
    """List the datasets, with their authors and licences, or export one."""
    if context.invoked_subcommand:
        return
    from sarcdemo.data.catalog import DATASETS, is_cached

    shown = ("name", "summary", "credit", "licence", "language", "has_pictures", "benchmark", "version")
    described = [
        {key: getattr(info, key) for key in shown} | {"cached": is_cached(name)} for name, info in DATASETS.items()
    ]
    if as_json:
        print_json(described)
        return
    rows = [
        (info["name"], info["summary"], info["credit"], info["licence"], "yes" if info["cached"] else "at first use")
        for info in described
    ]
    print_table(("name", "what it is", "credit", "licence", "here"), rows)


@reading.options(reading.DATASETS)
def export(
    name: Annotated[str, typer.Argument(help="A dataset's name, or a labelled file.")],
    out: Annotated[Path, typer.Argument(help="A .jsonl, .parquet, .csv, .tsv or .xlsx.")],
    read: ReadOptions = DEFAULTS,
) -> None:
    """Write a dataset's leak-free splits, with the columns text, context, label and split."""
    from sarcdemo.data import catalog, splits, tables

    out = out.expanduser()
    tables.check_output(out, Path(name).expanduser())
    with showing_progress():
        dataset = splits.load(name, read)
        lines = [*dataset.notes, *splits.export(dataset, out)]
    if info := catalog.DATASETS.get(name):
        lines.append(f"Credit: {info.credit}. Licence: {info.licence}.")
    note("\n".join(lines))


def register(app: typer.Typer) -> None:
    app.command()(detectors)
    group = typer.Typer(rich_markup_mode=None)
    group.callback(invoke_without_command=True)(datasets)
    group.command()(export)
    app.add_typer(group, name="datasets")
