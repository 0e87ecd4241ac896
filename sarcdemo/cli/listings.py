"""`sarcdemo detectors` and `sarcdemo datasets`."""

from dataclasses import asdict

import typer

from sarcdemo.cli.output import AsJson, print_json, print_table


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


def datasets(as_json: AsJson = False) -> None:
    """List the datasets, with their authors and licences."""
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


def register(app: typer.Typer) -> None:
    app.command()(detectors)
    app.command()(datasets)
