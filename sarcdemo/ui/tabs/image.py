"""The Text + image tab."""

import gradio as gr

from sarcdemo import jobs
from sarcdemo.detectors import registry
from sarcdemo.jobs import Job
from sarcdemo.ui import markup
from sarcdemo.ui.widgets import comparing
from sarcdemo.ui.widgets.jobs import JobPanel, submit_once
from sarcdemo.ui.widgets.opening import on_open

CUE = "cue"  # the detector, and the recipe whose newest checkpoint it is


def build() -> None:
    comparing.form("image")
    with gr.Column(elem_classes="owner-only"):
        with gr.Row(elem_classes="sd-cue"):
            state = markup.panel(scale=1)
            train = gr.Button("Train cue on 16 shots", visible=False, size="md", scale=0, min_width=200)
        panel = JobPanel("train", where=_trains_cue)
    on_open(show_cue, outputs=[state, train])
    panel.on_result(lambda _: show_cue(), [state, train])
    panel.start_on(train.click, lambda: panel.started(train_cue()), None)


def show_cue() -> tuple[str, gr.Button]:
    info = registry.describe(CUE)
    if info.unavailable:
        return markup.notice(info.unavailable, "error"), gr.Button(visible=True)
    if info.trained_on:
        return markup.notice(f"cue is trained. {info.summary}", "success"), gr.Button(visible=False)
    untrained = "cue is untrained. Training it downloads CLIP and 16 posts of each class, with as many to validate on."
    return markup.notice(untrained), gr.Button(visible=True)


def train_cue() -> int:
    from sarcdemo.training.recipe import load_recipe

    if running := [job for job in jobs.history("train") if job.active and _trains_cue(job)]:
        return running[0].id
    return submit_once("train", {"recipe": load_recipe(CUE).model_dump(mode="json")}, "Train cue on 16 shots")


def _trains_cue(job: Job) -> bool:
    return job.request["recipe"]["name"] == CUE
