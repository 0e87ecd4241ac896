"""The `sarcdemo annotations` commands."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sarcdemo.cli import reading
from sarcdemo.cli.output import AsJson, note, percent, print_json, print_table, showing_progress
from sarcdemo.data.read_options import DEFAULTS, ReadOptions
from sarcdemo.errors import InputError, SarcdemoError

commands = typer.Typer(help="Export, import, queue and count people's annotations.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="annotations")


@commands.command()
def export(
    out: Annotated[
        Path, typer.Argument(help="A .jsonl, .csv, .tsv, .xlsx or .parquet file, or .json for Label Studio.")
    ],
    consensus: Annotated[bool, typer.Option("--consensus", help="One label a post, instead of every event.")] = False,
) -> None:
    """Write the annotations, with their pictures."""
    from sarcdemo.annotation import exporting

    exported = exporting.export(out, only_consensus=consensus)
    beside = f", and their pictures to {exported.picture_folder}" if exported.picture_folder else ""
    note(f"Wrote {exported.rows:,} row{'s' * (exported.rows != 1)} to {out}{beside}.")
    if exported.note:
        note(exported.note)


@commands.command("import")
@reading.options(reading.VOTES)
def import_(
    file: Annotated[Path, typer.Argument(help="An export of ours or of an annotation tool, or a table of votes.")],
    read: ReadOptions = DEFAULTS,
) -> None:
    """Merge annotations from a file. Importing twice adds nothing."""
    from sarcdemo.annotation.importing import import_file

    with showing_progress():
        imported = import_file(file, read)
    note("\n".join(imported.notes))
    print(imported.summary())


@commands.command()
@reading.options(reading.POSTS)
def queue(
    file: Annotated[Path, typer.Argument(help="A table of posts, or a zip of one with its pictures.")],
    detector: Annotated[
        list[str] | None, typer.Option("--detector", "-d", help="Put first the posts that these find hard.")
    ] = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Add a file's posts to the queue for blind review."""
    from sarcdemo.annotation.enqueue import enqueue_file

    with showing_progress():
        queued = enqueue_file(file, detector or (), read)
    note("\n".join(queued.notes))
    print(queued.summary())


@commands.command()
def study(
    votes: Annotated[int, typer.Option(help="The votes that a post needs for a consensus: 1 if you label alone.")],
) -> None:
    """Set how many people label each post."""
    from sarcdemo.annotation.queue import set_votes_per_post

    set_votes_per_post(votes)
    print(f"A post now needs {votes} vote{'s' * (votes != 1)}, or a ruling, for a consensus.")


@commands.command()
def stats(as_json: AsJson = False) -> None:
    """Show counts, Krippendorff's alpha, each person's agreement, and each model's errors."""
    from sarcdemo.annotation import agreement
    from sarcdemo.storage import backup

    backup.require_restored()
    figures = agreement.stats()
    if as_json:
        print_json(figures)
    else:
        _print_stats(figures)


def _print_stats(figures: dict[str, Any]) -> None:
    states = ", ".join(f"{count:,} {state}" for state, count in figures["posts_by_state"].items())
    print(f"Annotations: {figures['annotations']:,}, of which blind reviews: {figures['blind_reviews']:,}")
    print(f"Posts: {figures['posts']:,} ({states})")
    print("Queue: {complete:,} of {posts:,} posts have their {votes_per_post} reviews".format(**figures["queue"]))
    if held := figures["awaiting_approval"]:
        print(f"Visitors' posts that wait for your approval on the Annotate tab: {held:,}")
    if (alpha := figures["krippendorff_alpha"]) is None:
        print("Krippendorff's alpha: needs posts with two blind reviews, and both labels in use")
    else:
        bounds = figures["krippendorff_alpha_interval"]
        interval = " (95% interval {:.2f} to {:.2f})".format(*bounds) if bounds else ""
        print(f"Krippendorff's alpha: {alpha:.2f}{interval}, on {figures['krippendorff_alpha_posts']:,} posts")
    if people := figures["annotators"]:
        print()
        print_table(
            ["Person", "Id", "Posts", "Blind reviews", "Agreement"],
            (
                [each["name"], each["id"], each["posts"], each["blind_reviews"], percent(each["agreement"])]
                for each in people
            ),
        )
    if errors := figures["model_errors"]:
        print()
        rows = ([model, kind, count] for model, kinds in errors.items() for kind, count in kinds.items())
        print_table(["Model", "Kind of error", "Posts"], rows)


@commands.command()
def erase(
    post: Annotated[str | None, typer.Option(help="A post_key from an export.")] = None,
    person: Annotated[
        str | None, typer.Option(help="An id from `stats` or from a study's pay sheet, or a name that one person has.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete a post's or a person's annotations for good, from the backup too."""
    from sarcdemo.annotation import erasing

    if bool(post) == bool(person):
        raise InputError("Give either --post or --person.")
    if not yes:
        typer.confirm("This cannot be undone. Erase?", abort=True, err=True)
    replies = erasing.note_on_replies(post) if post else ""
    print(f"Events erased: {erasing.erase_post(post) if post else erasing.erase_person(person or ''):,}")
    if replies:
        note(replies)


@commands.command("backup")
def back_up() -> None:
    """Restore from the backup and write to it, now."""
    from sarcdemo.storage import backup

    status = backup.sync()
    if not status.target:
        raise InputError("No backup is set up. Set SARCDEMO_BACKUP_DIR or SARCDEMO_BACKUP_DATASET.")
    if status.error:
        raise SarcdemoError(status.error)
    print(f"In step with {status.target}.")
