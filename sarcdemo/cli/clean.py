"""`sarcdemo clean`."""

from typing import Annotated

import typer

from sarcdemo.cli.output import has_terminal, note, print_table
from sarcdemo.errors import unknown

DESCRIPTIONS = {
    "jobs": "ended jobs, with their results and the files that the page labelled",
    "uploads": "the page's copies of uploads and downloads",
    "answers": "cached answers, which must then be asked, and paid for, again",
    "parts": ".part files, left by writes that were killed",
}


def register(app: typer.Typer) -> None:
    app.command()(clean)


def clean(
    keep: Annotated[list[str] | None, typer.Option(help=f"One of {', '.join(DESCRIPTIONS)}. Repeatable.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove without asking.")] = False,
) -> None:
    """Remove old jobs, uploads, cached answers and .part files. Annotations and checkpoints stay."""
    from rich.filesize import decimal

    from sarcdemo.jobs import clutter

    for kind in keep or ():
        if kind not in DESCRIPTIONS:
            raise unknown("kind of file", kind, DESCRIPTIONS)
    if not (found := clutter.find(keep or ())):
        print("There is nothing to remove.")
        return
    rows = [(each.kind, f"{each.count:,}", decimal(each.size), DESCRIPTIONS[each.kind]) for each in found]
    print_table(("kind", "count", "size", "what"), rows)
    if yes or (has_terminal() and typer.confirm("Remove these?", err=True)):
        clutter.remove(found)
        print("Removed.")
    else:
        note("Nothing was removed. Add --yes to remove these, and --keep KIND to leave a kind out.")
