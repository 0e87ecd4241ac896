"""`sarcdemo deploy`."""

from pathlib import Path
from typing import Annotated

import typer

from sarcdemo.cli.output import note, print_table


def deploy(
    space: Annotated[str, typer.Argument(metavar="USER/SPACE", help="It is made if it does not exist.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would go up, and send nothing.")] = False,
    private: Annotated[bool, typer.Option("--private", help="Make the Space private.")] = False,
    hardware: Annotated[str | None, typer.Option(help="Such as cpu-basic, or zero-a10g for ZeroGPU.")] = None,
    backup_dataset: Annotated[
        str | None,
        typer.Option(help="The private dataset that keeps the annotations; USER/SPACE-annotations if unset."),
    ] = None,
    no_backup: Annotated[bool, typer.Option("--no-backup", help="Set up no backup.")] = False,
    settings: Annotated[Path | None, typer.Option(help="A file to go up as the Space's sarcdemo.toml.")] = None,
) -> None:
    """Upload the page to a Hugging Face Space."""
    from sarcdemo.deploy import plan, upload

    planned = plan(
        space,
        private=private,
        hardware=hardware,
        backup_dataset=backup_dataset,
        backup=not no_backup,
        settings_file=settings,
    )
    sizes = planned.sizes()
    total = f"{len(sizes)} files ({sum(sizes.values()) / 1e6:.1f} MB)"
    if dry_run:
        print_table(("file", "bytes"), [(name, f"{size:,}") for name, size in sizes.items()])
        print(f"Would upload {total} to the Space {space}. Nothing was sent.")
        if not no_backup:
            dataset = backup_dataset or f"{planned.default_dataset}, unless the Space has a backup"
            note(f"Would back up to the private dataset {dataset}. Your token may become the Space's secret HF_TOKEN.")
    else:
        note(f"Uploading {total}.")
        print(upload(planned, note))
    if no_backup:
        note("Without a backup, a Space loses its annotations at each restart.")


def register(app: typer.Typer) -> None:
    app.command()(deploy)
