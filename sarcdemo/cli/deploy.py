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
    backup_dataset: Annotated[str | None, typer.Option(help="The private dataset that keeps the annotations.")] = None,
    settings: Annotated[Path | None, typer.Option(help="A file to go up as the Space's sarcdemo.toml.")] = None,
) -> None:
    """Upload the page to a Hugging Face Space."""
    from sarcdemo.deploy import plan, upload

    planned = plan(space, private=private, hardware=hardware, backup_dataset=backup_dataset, settings_file=settings)
    sizes = planned.sizes()
    total = f"{len(sizes)} files ({sum(sizes.values()) / 1e6:.1f} MB)"
    if dry_run:
        print_table(("file", "bytes"), [(name, f"{size:,}") for name, size in sizes.items()])
        print(f"Would upload {total} to the Space {space}. Nothing was sent.")
    else:
        note(f"Uploading {total}.")
        print(upload(planned))
    if backup_dataset:
        note(f"Give the Space the secret HF_TOKEN, with a token that may write to {backup_dataset}.")
    else:
        note("A Space loses its annotations at each restart unless it has a backup: see --backup-dataset.")


def register(app: typer.Typer) -> None:
    app.command()(deploy)
