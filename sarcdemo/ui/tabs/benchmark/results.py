"""A finished run: its tables and plots, a dataset at a time, and its exports."""

from functools import partial
from typing import Any

import gradio as gr

from sarcdemo import jobs
from sarcdemo.evaluation import report
from sarcdemo.evaluation.report import web
from sarcdemo.evaluation.report.formatting import dataset_name, scored_datasets
from sarcdemo.jobs import Job
from sarcdemo.ui import markup
from sarcdemo.ui.server import downloads
from sarcdemo.ui.tabs.benchmark.errors import ErrorBrowser
from sarcdemo.ui.tabs.benchmark.runs import IN_TURN, results_of
from sarcdemo.ui.widgets.jobs import JobPanel


def build(panel: JobPanel) -> None:
    with gr.Column(visible=False, elem_id="benchmark-results") as box:
        with gr.Row(elem_classes="benchmark-bar"):
            markup.panel(markup.heading("Results"), scale=1)
            buttons = {
                extension: gr.Button(f"↓ {name}", size="sm", scale=0, min_width=0)
                for extension, name in report.FORMATS.items()
            }
        file = gr.File(visible="hidden")
        summary = markup.panel()
        dataset = gr.Radio([], label="Look at one dataset", interactive=True)
        with gr.Tabs():
            with gr.Tab("Scores and plots"):
                details = markup.panel()
            with gr.Tab("Errors"):
                browser = ErrorBrowser(panel.finished, dataset)

    def show_run(job: Job | None) -> dict[Any, Any]:
        if job is None:
            return {box: gr.Column(visible=False)}
        results = results_of(job.id)
        names = scored_datasets(results)
        choices = [(dataset_name(results, name), name) for name in names]
        return {
            box: gr.Column(visible=True),
            summary: web.style() + web.summary(results),
            dataset: gr.Radio(choices=choices, value=names[0], visible=len(names) > 1),
            details: show_dataset(job.id, names[0]),
            **browser.reset(job.id, names[0]),
        }

    def change_dataset(job_id: int | None, name: str) -> dict[Any, Any]:
        return {details: show_dataset(job_id, name), **browser.reset(job_id, name)}

    panel.on_result(show_run, [box, summary, dataset, details, *browser.parts], **IN_TURN)
    dataset.input(
        change_dataset,
        [panel.finished, dataset],
        [details, *browser.parts],
        trigger_mode="always_last",
        show_progress="minimal",
        **IN_TURN,
    )
    for extension, button in buttons.items():
        button.click(partial(export, extension), panel.finished, file).success(None, file, js=downloads.SAVE)


def show_dataset(job_id: int | None, dataset: str) -> str:
    results = results_of(job_id)
    return web.on_dataset(results, dataset) + web.provenance(results)


def export(extension: str, job_id: int) -> str:
    results = results_of(job_id)
    path = jobs.folder(job_id) / f"benchmark-{job_id}{extension}"
    report.export(results, path)
    return downloads.offer(path)
