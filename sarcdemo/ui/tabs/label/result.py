"""A finished job: its file, its raw share, the blind review that corrects it, and the choice of a threshold."""

from pathlib import Path
from typing import Any

import gradio as gr

from sarcdemo import jobs
from sarcdemo.core import LABELS
from sarcdemo.errors import InputError
from sarcdemo.files import validated
from sarcdemo.labelling import threshold
from sarcdemo.labelling.formatting import counted
from sarcdemo.labelling.plan import plan
from sarcdemo.labelling.request import Request
from sarcdemo.labelling.review import DEFAULT_SIZE, SavedReview, sampled_post, share_of
from sarcdemo.labelling.tally import Summary
from sarcdemo.training.adapting.comparison import ADVISED_REVIEWS
from sarcdemo.ui import markup
from sarcdemo.ui.server import downloads
from sarcdemo.ui.server.access import endpoint
from sarcdemo.ui.tabs.label import adapt, groups
from sarcdemo.ui.tabs.label.finished import labelled_by
from sarcdemo.ui.widgets.jobs import JobPanel, submit_once
from sarcdemo.ui.widgets.reading import for_page

SIZES = (50, 100, DEFAULT_SIZE, ADVISED_REVIEWS, 500, 1_000)
# Gradio reuses the elements when another job is shown, and they would keep the last job's choice and plot.
_ON_LOAD = """
element.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-threshold]");
  if (button) trigger("threshold", { job: button.closest("[data-job]").dataset.job, chosen: button.dataset.threshold });
  if (target.matches("[data-adapt=start]") && !target.disabled) {
    target.disabled = true;
    trigger("adapt", { job: target.closest("[data-job]").dataset.job });
  }
});
watch("value", () => element.querySelectorAll("form").forEach((form) => form.reset()));
"""


def build(panel: JobPanel) -> None:
    download = gr.DownloadButton("Download the labelled file", variant="primary", visible=False)
    shown = markup.panel(elem_id="label-result", js_on_load=_ON_LOAD)
    chosen = gr.State(None)
    panel.on_result(_show, [download, shown], trigger_mode="always_last")
    endpoint(label_review)
    endpoint(label_groups)
    clicked = shown.threshold(_threshold_clicked, None, chosen, show_progress="hidden")
    panel.start_on(clicked.success, lambda asked: panel.started(_label_again(*asked)), chosen)
    endpoint(adapt.label_adapt_plan)
    to_adapt = gr.State(None)
    clicked = shown.adapt(_adapt_clicked, None, to_adapt, show_progress="hidden")
    panel.start_on(clicked.success, lambda job_id: panel.started(adapt.start(job_id)), to_adapt)


def _adapt_clicked(event: gr.EventData) -> int:
    return int(event.job)


def _threshold_clicked(event: gr.EventData) -> tuple[int, str]:
    return int(event.job), event.chosen


def _label_again(job_id: int, chosen: str) -> int:
    """Queue a finished job again at another threshold. It writes a new file, and never pays for a call."""
    job = labelled_by(job_id)
    asked = job.request | {"threshold": chosen, "output": Path(job.summary.output).name, "max_calls": 0}
    planned = plan(validated(Request, asked, "The threshold"))
    if planned.request.sha256 != job.request.get("sha256"):
        raise InputError(f"{planned.request.source.name} has changed. Upload it, and set “Threshold” above.")
    if calls := planned.spending.calls:
        raise InputError(
            f"That would take {counted(calls, 'API call')}, for posts with no stored answer. "
            "Upload the file again, set “Threshold” above, and check the cost."
        )
    return submit_once("label", planned.request.model_dump(mode="json"), planned.request.title)


def label_groups(job_id: int, column: str, period: str, order: str) -> str:
    """Plot the share of each group of a column. An empty period or order of dates is worked out from it."""
    return groups.draw(labelled_by(job_id).summary, column, period, order)


def _show(job: jobs.Job | None) -> tuple[Any, str]:
    if job is None:
        return gr.DownloadButton(visible=False), ""
    summary = labelled_by(job.id).summary
    output = Path(summary.output)
    if gone := not output.is_file():
        download = gr.DownloadButton(visible=False)
    else:
        download = gr.DownloadButton(f"Download {output.name}", value=downloads.offer(output), visible=True)
    gaps, review = map(for_page, summary.gaps()), _review(job.id, summary)
    parts = {"gaps": gaps, "gone": gone, "review": review, "columns": groups.columns_of(summary)}
    return download, markup.render(
        "label/result.html", job_id=job.id, summary=summary, adapted=adapt.outcome(job), **parts
    )


def label_review(job_id: int, position: int, action: str) -> str:
    """Take one step from the post at `position`: a label, "unsure", "back", or a number of posts to review."""
    summary = labelled_by(job_id).summary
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
        choices=threshold.choices(summary, state.answers) if share and any(summary.histogram) else None,
        headings=threshold.HEADINGS,
        threshold=summary.threshold,
        sizes=sizes,
        advised=min(DEFAULT_SIZE, len(summary.sample)),
    )
