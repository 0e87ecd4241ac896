"""A finished job: its file, its raw share, and the blind review that corrects it."""

from pathlib import Path
from typing import Any

import gradio as gr

from sarcdemo import jobs
from sarcdemo.core import LABELS
from sarcdemo.errors import InputError
from sarcdemo.labelling.review import DEFAULT_SIZE, SavedReview, sampled_post, share_of
from sarcdemo.labelling.tally import Summary
from sarcdemo.ui import markup
from sarcdemo.ui.server import downloads
from sarcdemo.ui.server.access import endpoint
from sarcdemo.ui.widgets.jobs import JobPanel
from sarcdemo.ui.widgets.reading import for_page

SIZES = (50, 100, DEFAULT_SIZE, 500, 1_000)


def build(panel: JobPanel) -> None:
    download = gr.DownloadButton("Download the labelled file", variant="primary", visible=False)
    shown = markup.panel(elem_id="label-result")
    panel.on_result(_show, [download, shown], trigger_mode="always_last")
    endpoint(label_review)


def _show(job: jobs.Job | None) -> tuple[Any, str]:
    if job is None:
        return gr.DownloadButton(visible=False), ""
    summary = Summary.model_validate(job.result)
    output = Path(summary.output)
    if gone := not output.is_file():
        download = gr.DownloadButton(visible=False)
    else:
        download = gr.DownloadButton(f"Download {output.name}", value=downloads.offer(output), visible=True)
    gaps, review = map(for_page, summary.gaps()), _review(job.id, summary)
    return download, markup.render("label/result.html", summary=summary, gaps=gaps, gone=gone, review=review)


def label_review(job_id: int, position: int, action: str) -> str:
    """Take one step from the post at `position`: a label, "unsure", "back", or a number of posts to review."""
    job = jobs.get(job_id)
    if job.kind != "label" or job.result is None:
        raise InputError(f"Job {job_id} is not a finished labelling. Choose one in the history.")
    summary = Summary.model_validate(job.result)
    saved = SavedReview(summary)
    if action == "back":
        saved.take_back(position)
    elif action.isdecimal():
        saved.aim_for(min(int(action), len(summary.sample)))
    elif action in (*LABELS, "unsure"):
        saved.answer(position, next((label for label in LABELS if label == action), None))
    else:
        raise InputError(f"{action[:40]!r} is no step of a review. Reload the page.")
    return str(_review(job_id, summary))


def _review(job_id: int, summary: Summary) -> str:
    """Draw the blind review. The corrected share waits for the last post, since stopping early would bias it."""
    state = SavedReview(summary).read()
    done, share, problem = len(state.answers), None, None
    if done and done >= state.goal:
        try:
            share = share_of(summary, state.answers)
        except InputError as error:
            problem = str(error)
    sizes = sorted({size for size in (min(each, len(summary.sample)) for each in SIZES) if size > done})
    return markup.render(
        "label/review.html",
        job_id=job_id,
        done=done,
        goal=state.goal,
        post=sampled_post(summary, done) if done < state.goal else None,
        share=share,
        problem=problem,
        sizes=sizes,
        advised=min(DEFAULT_SIZE, len(summary.sample)),
    )
