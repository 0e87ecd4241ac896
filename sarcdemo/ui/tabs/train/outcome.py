"""What a training job has to show: its curves, its detector, and the choice to make that the default."""

from pathlib import PurePath
from typing import Any

import gradio as gr

from sarcdemo import jobs
from sarcdemo.detectors import default
from sarcdemo.errors import InputError
from sarcdemo.evaluation.report import web
from sarcdemo.evaluation.report.formatting import p_value, points
from sarcdemo.evaluation.report.learning import learning_curves
from sarcdemo.evaluation.report.tables import Cell, ReportTable
from sarcdemo.jobs import Job
from sarcdemo.settings import settings
from sarcdemo.training.adapting.comparison import Comparison, comparison_in
from sarcdemo.training.learned import caution
from sarcdemo.ui import markup
from sarcdemo.ui.widgets.jobs import JobPanel
from sarcdemo.ui.widgets.opening import on_open


def build(panel: JobPanel) -> None:
    outcome = markup.panel(elem_id="train-outcome")
    with gr.Row(elem_id="train-default"):
        current = markup.panel(scale=1)
        promote = gr.Button("Make it the default", visible=False, size="md")
        back = gr.Button("Go back", visible=False, size="md")

    def show_default(job_id: int | None) -> tuple[str, Any, Any]:
        name, previous, result = settings().default_detector, default.previous(), _result(job_id)
        compared = comparison_in(result)
        trained = result.get("detector") if not compared or compared.is_better else None
        return (
            markup.html(
                '<p role="status">The default detector is <strong>{}</strong>. <span class="sd-muted">It is used '
                "wherever none is named, and comes first on the Text tab.</span></p>",
                name,
            ),
            gr.Button(f"Make {trained} the default", visible=trained not in (None, name)),
            gr.Button(_going_back_to(previous), visible=previous is not None),
        )

    def make_default(job_id: int | None) -> tuple[str, Any, Any]:
        if "detector" not in (result := _result(job_id)):
            raise InputError("No finished training is shown. Choose one from the history.")
        default.promote(result["detector"])
        return show_default(job_id)

    def go_back(job_id: int | None, pressed: str) -> tuple[str, Any, Any]:
        if pressed == _going_back_to(default.previous()):  # or a second press would go back a second step
            default.go_back()
        return show_default(job_id)

    redraw: dict[str, Any] = {
        "inputs": panel.finished,
        "outputs": [current, promote, back],
        "concurrency_id": "default-detector",
        "concurrency_limit": 1,
        "show_progress": "hidden",
    }
    panel.on_result(describe, outcome)
    on_open(show_default, **redraw)
    panel.finished.change(show_default, **redraw)
    promote.click(make_default, **redraw)
    back.click(go_back, **redraw | {"inputs": [panel.finished, back]})


def _going_back_to(name: str | None) -> str:
    return f"Go back to {name}"


def _result(job_id: int | None) -> dict[str, Any]:
    return (jobs.get(job_id).result if job_id else None) or {}


def curves(job: Job) -> str:
    so_far = job.progress.details if job.progress else {}
    try:
        history = (job.result or so_far).get("history", {})
    except InputError:  # the result's file is gone, which `describe` reports
        return ""
    return web.embedded(plots=learning_curves(history))


def describe(job: Job | None) -> str:
    if job is None or not job.result:
        return ""
    result, compared = job.result, comparison_in(job.result)
    top = markup.html('<div class="sd-stack">{}</div>', _learnt(result, compared) if compared else _trained(result))
    return str(top) + (web.embedded([benchmarks(result)]) if "results" in result else "")


def _learnt(result: dict[str, Any], compared: Comparison) -> str:
    name = result["detector"]
    following = "Use it from any detector list, or make it the default." if compared.is_better else compared.advice()
    finding = markup.html("<p>{}</p><p>{}</p>", compared.sentence(name), following)
    facts = (*result["notes"], f"Saved in {result['folder']}")
    lines = markup.join(markup.html('<p class="sd-muted">{}</p>', markup.with_code(fact)) for fact in facts)
    return markup.notice(finding, "success" if compared.is_better else "warning") + lines


def _trained(result: dict[str, Any]) -> str:
    history = result["history"]
    ready = markup.html("<strong>{}</strong> is ready, and is in every detector list.", result["detector"])
    facts = ""
    if "f1_macro" in history:
        line = '<p class="sd-muted">Best epoch: {}, with a validation macro F1 of {}. Saved in {}</p>'
        facts = markup.html(line, history["best_epoch"], points(history["f1_macro"]), result["folder"])
    weak = caution(history)
    notice = markup.notice(markup.html("{} {}", ready, weak), "warning") if weak else markup.notice(ready, "success")
    return notice + facts


def benchmarks(result: dict[str, Any]) -> ReportTable:
    from sarcdemo.evaluation.results import Results
    from sarcdemo.evaluation.retraining import cautions, changes
    from sarcdemo.training.corrections import CORRECTIONS

    rows = []
    for change in changes(result):
        before, after = change.parent_f1_macro, change.retrained_f1_macro
        numbers = [f"{change.n:,}", points(before), points(after), f"{100 * (after - before):+.1f}"]
        numbers += [f"{change.fixed:,}", f"{change.broken:,}", p_value(change.p)]
        name = "Held-out corrections" if change.dataset == CORRECTIONS else PurePath(change.dataset).name
        rows.append([Cell(name), Cell(change.finding), *(Cell(each, number=True) for each in numbers)])
    failures = Results.read(result["results"]).failures
    return ReportTable(
        f"{result['parent']} (old) against {result['detector']} (new)",
        "Macro F1, in points. Fixed rows are those that only the new one gets right. "
        "The change in macro F1 has a paired permutation test, with Holm's correction over these test sets.",
        ["Tested on", "Finding", "Rows", "Old", "New", "Change", "Fixed", "Broken", "p (Holm)"],
        rows,
        [*cautions(result), *(failure.line for failure in failures)],
    )
