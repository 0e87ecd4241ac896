"""The error browser: a run's rows, filtered, each with its evidence and a way to flag it."""

from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from sarcdemo import jobs
from sarcdemo.annotation import queue
from sarcdemo.core import SARCASTIC, label_of
from sarcdemo.errors import SarcdemoError
from sarcdemo.evaluation.report.formatting import ranked
from sarcdemo.runtime import checkpoint
from sarcdemo.storage.annotations.events import WRONG_GOLD
from sarcdemo.ui import markup
from sarcdemo.ui.tabs.benchmark.runs import IN_TURN, results_of
from sarcdemo.ui.widgets import evidence, flagging

if TYPE_CHECKING:
    from sarcdemo.evaluation.rows import ScoredRow

ROWS_A_PAGE = 10
SYSTEMS_A_ROW = 8
ANY_SYSTEM = "Any system"
SHOW = [
    ("Wrong", "wrong"),
    ("Missed sarcasm", "missed"),
    ("False alarms", "false alarm"),
    ("Disagreement", "disagreement"),
    ("Unanswered", "unanswered"),
    ("All", "all"),
]
CONFIDENCE = {"Any": None, "90% or more": (0.9, 1.0), "70% to 90%": (0.7, 0.9), "Under 70%": (0.0, 0.7)}


class ErrorBrowser:
    def __init__(self, job_id: gr.State, dataset: gr.Radio) -> None:
        with gr.Row():
            self.show = gr.Radio(SHOW, value="wrong", label="Show", scale=2)
            self.system = gr.Dropdown([ANY_SYSTEM], value=ANY_SYSTEM, label="By", interactive=True)
            self.confidence = gr.Dropdown(list(CONFIDENCE), value="Any", label="Confidence")
        self.start, self.shown_for = gr.State(0), gr.State(None)
        with gr.Row(elem_classes="benchmark-bar"):
            self.count = markup.panel(scale=1)
            self.back = gr.Button("Previous", size="sm", scale=0, min_width=90, elem_classes="sd-repeats")
            self.forward = gr.Button("Next", size="sm", scale=0, min_width=90, elem_classes="sd-repeats")
            self.send = gr.Button("Send these to the annotation queue", size="sm", scale=0, min_width=260)
        self.sent = markup.panel()
        self.listing = markup.panel(elem_id="benchmark-errors")
        self.parts = [self.show, self.system, self.confidence, self.start, self.shown_for, self.count]
        self.parts += [self.back, self.forward, self.send, self.sent, self.listing]

        filters = [job_id, dataset, self.show, self.system, self.confidence]
        redraw: dict[str, Any] = {"outputs": self.parts, "show_progress": "hidden", **IN_TURN}
        for field in (self.show, self.system, self.confidence):
            field.input(self._filter, [self.shown_for, *filters], trigger_mode="always_last", **redraw)
        for button, pages in ((self.back, -1), (self.forward, 1)):
            button.click(partial(self._turn, pages), [self.start, *filters], trigger_mode="multiple", **redraw)
        self.send.click(_enqueue, filters, self.sent, **IN_TURN)

    def reset(self, job_id: int | None, dataset: str) -> dict[Any, Any]:
        systems = [score.system for score in ranked(results_of(job_id), dataset)]
        return {
            self.show: "wrong",
            self.system: gr.Dropdown(choices=[ANY_SYSTEM, *systems], value=ANY_SYSTEM),
            self.confidence: "Any",
            **self._turn(0, 0, job_id, dataset, "wrong", ANY_SYSTEM, "Any"),
        }

    def _filter(self, shown_for: tuple[Any, ...] | None, *filters: Any) -> Any:
        """Redraw if a filter changed. A dropdown also fires on losing focus, and a redraw closes open evidence."""
        return gr.skip() if filters == shown_for else self._turn(0, 0, *filters)

    def _turn(
        self, pages: int, start: int, job_id: int | None, dataset: str, show: Any, system: str, confidence: str
    ) -> dict[Any, Any]:
        try:
            rows, trouble = _matching(job_id, dataset, show, system, confidence), ""
        except SarcdemoError as error:  # the scores stand even when their dataset is gone
            rows, trouble = [], markup.notice(error, "warning")
        last_start = max(0, len(rows) - 1) // ROWS_A_PAGE * ROWS_A_PAGE
        start = min(max(0, start + pages * ROWS_A_PAGE), last_start)
        page = rows[start : start + ROWS_A_PAGE]
        systems = [score.system for score in ranked(results_of(job_id), dataset)]
        systems = sorted(systems, key=lambda name: name != system)[:SYSTEMS_A_ROW]
        count = f"Rows {start + 1:,} to {start + len(page):,} of {len(rows):,}, the most confident first."
        return {
            self.start: start,
            self.shown_for: (job_id, dataset, show, system, confidence),
            self.count: markup.html('<p role="status">{}</p>', count if rows else "No row matches."),
            self.back: gr.Button(interactive=start > 0),
            self.forward: gr.Button(interactive=start < last_start),
            self.send: gr.Button(f"Send all {len(rows):,} to the annotation queue", interactive=bool(rows)),
            self.sent: trouble,
            self.listing: markup.html(
                '<div class="sd-stack">{}</div>', markup.join(_card(row, systems, dataset) for row in page)
            ),
        }


def _card(row: "ScoredRow", systems: list[str], dataset: str) -> str:
    verdicts, origin = list(row.verdicts.values()), Path(dataset).name
    checkpoints = checkpoint.folders()
    shown = [
        {
            "system": system,
            "prediction": verdict.prediction,
            "evidence": evidence.show(verdict),
            "place": list(row.verdicts).index(system),
            "has_attributions": verdict.detector in checkpoints and not row.post.image,
            "flag": flagging.control(row.post, verdict, verdicts, origin=origin, label=row.label),
        }
        for system in systems
        for verdict in [row.verdicts[system]]
    ]
    other_label = label_of(row.label != SARCASTIC)
    dispute = flagging.control(row.post, None, verdicts, origin=origin, label=other_label, kind=WRONG_GOLD)
    return markup.render("benchmark/row.html", row=row, answers=shown, dispute=dispute)


def _enqueue(job_id: int | None, dataset: str, show: Any, system: str, confidence: str) -> str:
    rows = _matching(job_id, dataset, show, system, confidence)
    added = queue.enqueue(((row.post, list(row.verdicts.values())) for row in rows), Path(dataset).name)
    before = f" The queue already had the other {len(rows) - added:,}." if added < len(rows) else ""
    return markup.notice(f"Queued {added:,} for blind review on the Annotate tab.{before}", "success")


def _matching(job_id: int | None, dataset: str, show: Any, system: str, confidence: str) -> list["ScoredRow"]:
    from sarcdemo.evaluation.rows import select

    results_of(job_id)
    assert job_id
    rows = _rows(jobs.folder(job_id), job_id, dataset)
    return select(rows, show, None if system == ANY_SYSTEM else system, CONFIDENCE[confidence])


@lru_cache(maxsize=1)
def _rows(folder: Path, job_id: int, dataset: str) -> list["ScoredRow"]:
    from sarcdemo.evaluation.rows import load_rows

    return load_rows(results_of(job_id), dataset)
