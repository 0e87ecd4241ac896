"""`sarcdemo export`."""

from pathlib import Path
from typing import Annotated

import typer

from sarcdemo.cli.output import note, showing_progress
from sarcdemo.errors import InputError


def export(
    detector: Annotated[str, typer.Argument(help="A trained text classifier, such as general.")],
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    push: Annotated[str | None, typer.Option(metavar="USER/NAME", help="Upload it to the Hub, privately.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Let anyone download what --push uploads.")] = False,
) -> None:
    """Write a model that transformers opens without sarcdemo."""
    from sarcdemo.exporting import card, layout
    from sarcdemo.exporting import folder as exporting
    from sarcdemo.exporting import push as pushing

    if push is not None:
        pushing.check_destination(push)
    elif public:
        raise InputError("--public applies to an upload. Add --push USER/NAME.")
    folder = folder.expanduser()
    saved = exporting.exportable(detector)
    if exporting.holds_export(folder, saved):
        note(f"{folder} already holds this export, and is left as it is.")
    else:
        with showing_progress():
            exporting.export(saved, folder)
    print(f"Open it with transformers.{card.pipeline_call(str(folder), folder)}")
    if layout.has_custom_code(folder):
        note(f"No stock classifier can express this model, so it needs the custom code in {layout.CUSTOM_CODE}.")
    note(f"There it reads only the start of a long post, and checks no language. See {folder / 'README.md'}.")
    if push:
        address = pushing.push(folder, push, public=public)
        print(f"Uploaded {'publicly' if public else 'privately'} to {address}. In sarcdemo it is checkpoint/{push}.")
        if not saved.manifest.base_revision:
            note(f"As checkpoint/{push}, it runs only where its base model is at {saved.manifest.base_model}.")


def register(app: typer.Typer) -> None:
    app.command()(export)
