"""`sarcdemo jobs`."""

from dataclasses import asdict
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from sarcdemo.cli.output import AsJson, note, print_json, print_table

if TYPE_CHECKING:
    from sarcdemo.jobs import Job

JobId = Annotated[int, typer.Argument(metavar="ID", help="As `sarcdemo jobs` lists it.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(rich_markup_mode=None)
    group.callback(invoke_without_command=True)(show)
    group.command()(cancel)
    group.command()(resume)
    app.add_typer(group, name="jobs")


def show(context: typer.Context, as_json: AsJson = False) -> None:
    """List, cancel and resume benchmarks, trainings and labelling runs."""
    if context.invoked_subcommand:
        return
    from sarcdemo import jobs

    history = jobs.history()
    if as_json:
        print_json([asdict(job) for job in history])
    elif history:
        print_table(("id", "kind", "state", "created", "title", "progress"), map(_row, history))
    else:
        print("No jobs yet. `sarcdemo eval`, `train` and `label` start them, and so does the page.")


def cancel(job_id: JobId) -> None:
    """Stop a job, keeping what it has done."""
    from sarcdemo import jobs

    job = jobs.get(job_id)
    jobs.cancel(job_id)
    if job.active:
        note(f"Job {job_id} is stopping. `sarcdemo jobs resume {job_id}` goes on from there.")
    else:
        note(f"Job {job_id} has already ended: it is {job.state}.")


def resume(job_id: JobId) -> None:
    """Go on with a failed, cancelled or interrupted job, in the background."""
    from sarcdemo import jobs

    jobs.resume(job_id)
    note(f"Job {job_id} is queued. `sarcdemo jobs` shows its progress.")


def _row(job: "Job") -> tuple[object, ...]:
    return job.id, job.kind, job.state, f"{datetime.fromtimestamp(job.created):%Y-%m-%d %H:%M}", job.title, _status(job)


def _status(job: "Job") -> str:
    if job.error or not job.active or not job.progress:
        return job.error or ""
    count = f": {job.progress.done:,.0f} of {job.progress.total:,.0f}" if job.progress.total else ""
    left = "" if job.seconds_left is None else f", {timedelta(seconds=round(job.seconds_left))} left"
    return f"{job.progress.step}{count}{left}"
