"""The job panel that tabs share: progress, time left, cancel, resume and history. It outlives a reload.

panel = JobPanel("label")
panel.start_on(button.click, submit, inputs)            # a handler that returns panel.started(submit_once(...))
panel.on_result(show, outputs)                          # show(job), with None unless the job shown is done
save.click(write, panel.finished, file)                 # the id of that same job, or None
"""

import json
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr

from sarcdemo import jobs
from sarcdemo.core import digest
from sarcdemo.errors import SarcdemoError, one_line
from sarcdemo.files import replacing, sha256_of
from sarcdemo.jobs import Job
from sarcdemo.settings import home
from sarcdemo.ui import markup
from sarcdemo.ui.widgets.opening import on_open

LIVE_EVERY_SECONDS = 3  # drawing takes time from the job
STATE_WORDS = {
    "queued": "Waiting",
    "running": "Running",
    "done": "Done",
    "failed": "Failed",
    "cancelled": "Cancelled",
    "interrupted": "Interrupted",
}


SCROLL_TO = "() => requestAnimationFrame(() => document.getElementById('{}')?.scrollIntoView({{ block: 'nearest' }}))"

_submitting = threading.Lock()


def submit_once(kind: str, request: dict[str, Any], title: str) -> int:
    """Queue a job, unless the same one is waiting or running: a second press or a second tab gets that one's id."""
    as_stored = json.loads(json.dumps(request))
    with _submitting:
        same = (job.id for job in jobs.history(kind) if job.active and not job.stopping and job.request == as_stored)
        return next(same, None) or jobs.submit(kind, request, title)


@dataclass(frozen=True)
class Drawn:
    """What one browser shows, so that a tick sends only what changed and closes no open list."""

    job_id: int | None = None
    outline: str = ""
    live_at: float = 0


class JobPanel:
    """Shows the newest job of its kinds, until another is chosen. `live` draws more of a job, such as its curves."""

    def __init__(
        self, *kinds: str, where: Callable[[Job], bool] = lambda job: True, live: Callable[[Job], str] | None = None
    ) -> None:
        self._kinds, self._where, self._draw_live = kinds, where, live
        self.shown, self.finished, self._drawn = gr.State(None), gr.State(None), gr.State(Drawn())
        self._timer = gr.Timer(1, active=False)
        self._message = markup.panel(visible=False, elem_id=f"job-message-{self.shown._id}")
        with gr.Column(visible=False, elem_classes="sd-job") as self._box:
            with gr.Row(elem_classes="sd-job-history"):
                markup.panel(markup.html("<strong>History</strong>"), elem_classes="sd-job-label")
                self._history = gr.Dropdown([], label="History", filterable=False, interactive=True, container=False)
            with gr.Row(elem_classes="sd-job-now"):
                self._status = markup.panel(scale=1)
                self._cancel = gr.Button("Cancel", visible=False, size="md", scale=0, min_width=100)
                self._resume = gr.Button("Resume", visible=False, size="md", scale=0, min_width=100)
            self._live = markup.panel(visible=live is not None)
        parts = [self._box, self._history, self._status, self._cancel, self._resume, self._live]
        # One at a time, in order: a late tick must not undo what a click has just shown.
        redraw: dict[str, Any] = {
            "inputs": [self.shown, self._drawn],
            "outputs": [*parts, self._timer, self.finished, self._drawn],
            "concurrency_id": f"job-panel-{id(self)}",
            "concurrency_limit": 1,
            "show_progress": "hidden",
        }
        on_open(self._reopen, **redraw)
        self._timer.tick(self._refresh, **redraw)
        self.shown.change(self._refresh, trigger_mode="multiple", **redraw)
        self._cancel.click(self._stop, **redraw)
        self._resume.click(self._go_on, **redraw)
        self._history.input(_as_id, self._history, self.shown, show_progress="hidden", trigger_mode="always_last")

    def start_on(
        self,
        trigger: Callable[..., Any],
        handler: Callable[..., dict[Any, Any]],
        inputs: Any,
        outputs: Sequence[Any] = (),
    ) -> Any:
        """Run `handler`, and show its error at the top of the panel, which stands right below the button."""

        def start(*values: Any) -> dict[Any, Any]:
            try:
                return self._saying("") | handler(*values)
            except SarcdemoError as error:
                return self._saying(markup.notice(one_line(error), "error"))

        event = trigger(start, inputs, [*outputs, self.shown, self._message], show_progress="hidden")
        event.success(None, js=SCROLL_TO.format(self._message.elem_id))
        return event

    def started(self, job_id: int, notes: Sequence[str] = ()) -> dict[Any, Any]:
        """Return the changes that show a job, with notes for its owner, such as rows that were skipped."""
        return {self.shown: job_id} | self._saying(markup.join(markup.notice(note, "warning") for note in notes))

    def _saying(self, message: str) -> dict[Any, Any]:
        return {self._message: gr.update(value=message, visible=bool(message))}

    def on_result(self, handler: Callable[[Job | None], Any], outputs: Any, **options: Any) -> Any:
        def show_result(job_id: int | None) -> Any:
            return handler(jobs.get(job_id) if job_id else None)

        return self.finished.change(show_result, self.finished, outputs, **{"show_progress": "hidden"} | options)

    def _reopen(self, shown: int | None, drawn: Drawn) -> dict[Any, Any]:
        return self._refresh(shown, Drawn())

    def _stop(self, shown: int | None, drawn: Drawn) -> dict[Any, Any]:
        if drawn.job_id:
            jobs.cancel(drawn.job_id)
        return self._refresh(shown, drawn)

    def _go_on(self, shown: int | None, drawn: Drawn) -> dict[Any, Any]:
        if drawn.job_id and jobs.get(drawn.job_id).resumable:
            jobs.resume(drawn.job_id)
        return self._refresh(shown, drawn)

    def _refresh(self, shown: int | None, drawn: Drawn) -> dict[Any, Any]:
        found = [job for kind in self._kinds for job in jobs.history(kind) if self._where(job)]
        history = sorted(found, key=lambda job: -job.id)
        if not history:
            return {self._drawn: Drawn()}
        job = next((each for each in history if each.id == shown), history[0])
        choices = [(_entry(each), each.id) for each in history]
        outline = digest([job.id, job.stopping, job.finished, choices])
        changes: dict[Any, Any] = {self._status: status(job)}
        if outline != drawn.outline:
            changes |= {
                self._box: gr.Column(visible=True),
                self._history: gr.Dropdown(choices=choices, value=job.id),
                self._cancel: gr.Button(visible=job.active, interactive=not job.stopping),
                self._resume: gr.Button(visible=job.resumable),
                self._timer: gr.Timer(active=any(each.active for each in history)),
                self.finished: job.id if job.state == "done" else None,
            }
        live_at = drawn.live_at
        is_due = job.state == "running" and time.monotonic() - live_at > LIVE_EVERY_SECONDS
        if self._draw_live and (outline != drawn.outline or is_due):
            changes[self._live] = self._draw_live(job)
            live_at = time.monotonic()
        return changes | {self._drawn: Drawn(job.id, outline, live_at)}


def _as_id(chosen: int | None) -> int | None:
    return chosen


def _entry(job: Job) -> str:
    started = time.strftime("%d %b, %H:%M", time.localtime(job.created))
    return f"#{job.id} · {job.title[:110]} · {STATE_WORDS[job.state]} · {started}"


def status(job: Job) -> str:
    step = job.progress
    share = min(1.0, step.done / step.total) if step and step.total else None
    facts = []
    if job.state == "queued":
        facts = ["It is starting, or will once the jobs before it end"]
    elif job.state == "running" and step:
        facts = [step.step, *([f"{step.done:,.0f} of {step.total:,.0f}"] if step.total else [])]
        facts += [f"about {duration(job.seconds_left)} left"] if job.seconds_left is not None else []
    elif job.state == "done" and job.started and job.finished:
        facts = [f"in {duration(job.finished - job.started)}"]
    elif job.state == "cancelled":
        facts = ["What it had done is kept; Resume goes on from there"]
    word = "Stopping" if job.stopping else STATE_WORDS[job.state]
    return markup.render("job.html", job=job, word=word, facts=facts, share=share)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def keep_uploads(uploads: Sequence[str] | None) -> list[str]:
    """Copy uploads into the home. Gradio deletes its own within a day, and a job may be resumed later."""
    kept = []
    for upload in map(Path, uploads or ()):
        copy = home("uploads", sha256_of(upload)[:16]) / upload.name
        if not copy.exists():
            with replacing(copy) as draft:
                shutil.copyfile(upload, draft)
        kept.append(str(copy))
    return kept
