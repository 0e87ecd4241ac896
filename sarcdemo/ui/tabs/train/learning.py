"""The form that learns from the reviews. It says what it needs and how long it will take."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from sarcdemo.errors import InputError, SarcdemoError, one_line
from sarcdemo.labelling.formatting import duration
from sarcdemo.runtime import checkpoint
from sarcdemo.settings import settings
from sarcdemo.training.adapting import reviews, timing
from sarcdemo.training.adapting.comparison import ADVISED_REVIEWS
from sarcdemo.ui import markup
from sarcdemo.ui.tabs.train.forms import Started, Starter, as_name
from sarcdemo.ui.widgets.jobs import submit_once
from sarcdemo.ui.widgets.opening import on_open

LEAD = (
    "Fit a detector to posts that were sampled at random and reviewed, and see whether it gets better on posts that it "
    "was not fitted on. Flagged posts are a biased sample, so they are left out."
)


def form(inner_tab: gr.Tab) -> Starter:
    markup.panel(markup.html("<p>{}</p>", LEAD))
    with gr.Row():
        parent = gr.Dropdown([], label="Detector to improve", interactive=True)
        name = gr.Textbox(label="New detector's name", placeholder="NAME-corrected", max_lines=1)
    deep = gr.Checkbox(label="Train the whole adapter", info="Much slower, and worth it only with thousands of labels.")
    about = markup.panel(elem_id="train-needs")
    start = gr.Button("Learn and compare", variant="primary")
    is_open = gr.State(False)  # until then no model is loaded for a trial
    quiet: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "always_last"}
    telling: dict[str, Any] = {"fn": describe, "inputs": [parent, deep, is_open], "outputs": about, **quiet}
    on_open(_offer_parents, parent, parent).then(**telling)
    # One may have been trained since.
    inner_tab.select(lambda chosen: (_offer_parents(chosen), True), parent, [parent, is_open], **quiet).then(**telling)
    gr.on([parent.input, deep.input], **telling)
    return start, submit, [parent, name, deep]


def _offer_parents(chosen: str | None) -> Any:
    parents = list(filter(reviews.can_learn, checkpoint.folders()))
    first = next((name for name in (settings().default_detector, *parents) if name in parents), None)
    return gr.Dropdown(choices=parents, **({} if chosen in parents else {"value": first}))


def describe(parent: str | None, deep: bool, is_open: bool = True) -> Iterator[str]:
    """Count the posts at once, and then time the detector on a few of them."""
    if not (parent and is_open):
        yield ""
        return
    try:
        usable = reviews.from_annotations(parent)
        yield _needs(usable, "Timing the detector…")
        if not usable.shortfall():
            yield _needs(usable, _time(usable, deep))
    except SarcdemoError as error:
        yield markup.notice(one_line(error), "error")


def _needs(usable: reviews.Reviews, time: str) -> str:
    facts = {"count": len(usable.examples), "shortfall": usable.shortfall(), "notes": usable.notes, "time": time}
    return markup.render("train/needs.html", advised=ADVISED_REVIEWS, how_to_collect=reviews.HOW_TO_COLLECT, **facts)


def _time(usable: reviews.Reviews, deep: bool) -> str:
    if (pace := timing.seconds_a_post(usable.parent, usable.posts)) is None:
        return "The model is downloaded first, so the time cannot be told yet."
    passes = len(usable.examples) * (timing.DEEP_PASSES if deep else 1)
    return f"Time, by a short trial: {duration(timing.START_SECONDS + pace * passes)}."


def submit(parent: str | None, name: str, deep: bool) -> Started:
    from sarcdemo.evaluation.retraining import request_for

    if not parent:
        raise InputError("Choose the detector to improve.")
    return submit_once("corrections", request_for(parent, as_name(name), deep=deep), f"Improve {parent}"), []
