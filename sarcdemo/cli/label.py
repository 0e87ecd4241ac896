"""`sarcdemo label` and `sarcdemo share`."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from rich.markup import escape

from sarcdemo.cli import reading
from sarcdemo.cli.output import AsJson, confirm_spending, note, print_json, print_table, showing_progress
from sarcdemo.core import DEFAULT_MODE, MODES, Options
from sarcdemo.data.read_options import DEFAULTS, ReadOptions
from sarcdemo.errors import InputError
from sarcdemo.settings import mode_named, settings

if TYPE_CHECKING:
    from sarcdemo.labelling.breakdown import Breakdown, ColumnTally
    from sarcdemo.labelling.review import Answer
    from sarcdemo.labelling.tally import Summary

Option = typer.Option
BAR_WIDTH = 40


def register(app: typer.Typer) -> None:
    app.command()(label)
    app.command()(share)


@reading.options(reading.TEXTS)
def label(
    file: Annotated[Path, typer.Argument(help="CSV, a workbook, JSON, Parquet or one post a line; zipped too.")],
    output: Annotated[Path, Option("--output", "-o", help="A .csv, .tsv, .xlsx, .jsonl or .parquet file.")],
    detector: Annotated[str | None, Option("--detector", "-d", help="See `sarcdemo detectors`.")] = None,
    threshold: Annotated[
        float | None, Option(metavar="P", help="Call a post sarcastic from this score, between 0 and 1.")
    ] = None,
    any_language: Annotated[bool, Option("--any-language", help="Judge posts in other languages too.")] = False,
    mode: Annotated[str, Option(help=f"For an LLM: {', '.join(MODES)}, or your own.")] = DEFAULT_MODE,
    pool: Annotated[str, Option(help="The dataset for demonstrations and baseline/tfidf.")] = Options.pool,
    uncorrected: Annotated[bool, Option("--uncorrected", help="Leave a local LLM's label prior in.")] = False,
    max_calls: Annotated[int | None, Option(help="Stop after this many API calls.")] = None,
    max_dollars: Annotated[float | None, Option(help="Stop before spending more than this.")] = None,
    estimate: Annotated[bool, Option("--estimate", help="Show the time and cost, and stop.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Agree to a paid run without being asked.")] = False,
    as_json: AsJson = False,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Add a verdict to each row of a table. Running it again does only what is missing."""
    from sarcdemo import jobs
    from sarcdemo.data import tables
    from sarcdemo.files import validated
    from sarcdemo.labelling.plan import plan
    from sarcdemo.labelling.request import Request
    from sarcdemo.labelling.tally import Summary

    file, output = file.expanduser().absolute(), output.expanduser().absolute()
    tables.check_output(output, file)
    asked = {
        "source": file,
        "output": output,
        "detector": detector or settings().default_detector,
        "mode": mode_named(mode).name,
        "pool": pool,
        "correct_prior": not uncorrected,
        "any_language": any_language,
        "threshold": threshold,
        **read.chosen(),
        "max_calls": max_calls,
        "max_dollars": max_dollars,
    }
    with showing_progress():
        planned = plan(validated(Request, asked, "label"))
    request = planned.request
    if estimate:
        figures = {"rows": planned.rows, "to_predict": planned.to_predict, "seconds": planned.seconds}
        if as_json:
            note("\n".join(planned.notes))
            print_json(figures | asdict(planned.spending))
        else:
            print("\n".join(planned.lines()))
        return
    note("\n".join(planned.lines()))
    if not yes:
        confirm_spending(planned.spending, capped=max_calls is not None or max_dollars is not None)
    with showing_progress():
        summary = Summary.model_validate(jobs.run_here("label", request.model_dump(mode="json"), request.title))
    note(f"Wrote {output}.")
    if as_json:
        print_json(_record(summary))
    else:
        _print_raw(summary)
    if summary.answered:
        chosen = reading.as_flags(read, ("text_column", "context_column"))
        note(f"For a corrected share: sarcdemo share {shlex.quote(str(output))}{chosen} --sample review.csv")


@reading.options((*reading.TEXTS, "label_values"))
def share(
    labelled: Annotated[Path, typer.Argument(help="A file that `sarcdemo label` wrote.")],
    sample: Annotated[
        Path | None, Option(help="Write a random sample here, without verdicts, to label by eye.")
    ] = None,
    size: Annotated[int, Option(help="Posts in that sample, from 30 to 1,000.")] = 200,
    reviewed: Annotated[Path | None, Option(help="That sample, filled in.")] = None,
    by: Annotated[str | None, Option(metavar="COLUMN", help="Also give the share of each value or period.")] = None,
    period: Annotated[
        Literal["day", "week", "month", "year", "none"] | None, Option(help="For --by: how to group dates.")
    ] = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="For --by: how to read 03/04/2024.")
    ] = None,
    top: Annotated[int | None, Option(min=1, max=1000, help="For --by: the commonest values to keep apart.")] = None,
    thresholds: Annotated[
        bool, Option("--thresholds", help="With --reviewed: each threshold's precision and recall.")
    ] = False,
    as_json: AsJson = False,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Say how much of a labelled file is sarcastic, corrected by a blind review."""
    from sarcdemo.labelling import review, threshold
    from sarcdemo.labelling.breakdown import tally_column
    from sarcdemo.labelling.groups import DEFAULT_TOP, Grouping
    from sarcdemo.labelling.share import MIN_REVIEWED
    from sarcdemo.labelling.tally import MAX_SAMPLE

    if not MIN_REVIEWED <= size <= MAX_SAMPLE:
        raise InputError(f"Cannot draw a sample of {size}. Give a size from {MIN_REVIEWED} to {MAX_SAMPLE:,}.")
    if by is None and (period or date_order or top):
        raise InputError("--period, --date-order and --top say how to group a column. Name one with --by.")
    if thresholds and not reviewed:
        raise InputError("--thresholds needs your own labels. Fill in a --sample, and give it to --reviewed.")
    file = review.read_labelled(labelled, read)
    grouping = None if by is None else Grouping(column=by, period=period, order=date_order, top=top or DEFAULT_TOP)
    column = tally_column(file, grouping) if grouping else None
    summary, corrected, told = column.summary if column else review.summarise(file), None, file.reading.lines()
    answers: list[Answer] = []
    if reviewed:
        answers, values = review.read_sheet(summary, reviewed, read.label_values)
        corrected = review.share_of(summary, answers)
        told += [f"{reviewed.name}: {line}" for line in values.lines()]
    if thresholds and not any(summary.histogram):
        raise InputError(f"{labelled.name} has no scores to set a threshold on. Label it with a detector that has.")
    breakdown = _break_down(column, answers) if column else None
    choices = threshold.choices(summary, answers) if thresholds else None
    note("\n".join(told))
    if sample:
        count = review.write_sheet(summary, sample.expanduser(), size)
        note(
            f"Wrote {count:,} posts to {sample}. Put yes, no or unsure in its label column, from the top down, "
            "then give it to --reviewed."
        )
    if as_json:
        record = _record(summary) | {"corrected": corrected and asdict(corrected)}
        record |= {"by": breakdown.record()} if breakdown else {}
        print_json(record | ({"thresholds": asdict(choices)} if choices else {}))
        return
    _print_raw(summary)
    if corrected:
        print(corrected.line())
    if breakdown:
        _print_groups(breakdown)
    if choices:
        _print_section(threshold.HEADINGS, [row.cells() for row in choices.rows], choices.notes)


def _break_down(column: "ColumnTally", answers: list["Answer"]) -> "Breakdown":
    from sarcdemo.labelling.breakdown import break_down
    from sarcdemo.labelling.dates import AmbiguousDates

    try:
        return break_down(column, answers)
    except AmbiguousDates as error:
        raise InputError(f"{error} Add --date-order day-first or --date-order month-first.") from None


def _print_groups(breakdown: "Breakdown") -> None:
    headings = breakdown.column, "posts", "raw share (95% interval)", "corrected share (95% interval)"
    rows = [(each.group[:60], f"{each.posts:,}", each.raw_words(), each.corrected_words()) for each in breakdown.groups]
    shown = len(headings) - (not breakdown.has_review)
    _print_section(headings[:shown], [row[:shown] for row in rows], breakdown.notes)


def _print_section(headings: Sequence[str], rows: Sequence[Sequence[str]], notes: Sequence[str]) -> None:
    print()
    if rows:
        print_table([escape(heading) for heading in headings], rows)
    print("\n".join(notes))


def _record(summary: "Summary") -> dict[str, Any]:
    shown = {"output", "rows", "posts", "other_language", "statuses", "sarcastic", "histogram", "notes"}
    shown |= {name for name in ("answered_by", "threshold") if getattr(summary, name)}
    return summary.model_dump(include=shown) | {"raw_share": summary.raw_share}


def _print_raw(summary: "Summary") -> None:
    print("\n".join([*summary.gaps(), *summary.method(), summary.raw_line()]))
    if tallest := max(summary.histogram):
        print("Posts by score:")
        for scores, count in summary.bins():
            print(f"  {scores} {count:>9,} {'#' * round(BAR_WIDTH * count / tallest)}".rstrip())
