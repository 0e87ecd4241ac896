"""The form that starts a labelling job: a preview, the settings, and an estimate of time and cost."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import gradio as gr

from sarcdemo.data import posts, tables
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.files import validated
from sarcdemo.labelling.plan import LARGE_FILE_ROWS, plan, quicker_than
from sarcdemo.labelling.request import Request
from sarcdemo.settings import all_modes, settings
from sarcdemo.ui import markup
from sarcdemo.ui.widgets import numbers, reading
from sarcdemo.ui.widgets.jobs import JobPanel, submit_once

FORMATS = [("CSV", ".csv"), ("TSV", ".tsv"), ("Excel", ".xlsx"), ("JSON Lines", ".jsonl"), ("Parquet", ".parquet")]
FORMAT_LIKE = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), ".xlsx"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json", ".js"), ".jsonl"),
    **{suffix: suffix for suffix in (".csv", ".tsv", ".parquet")},
}

Changes = dict[Any, Any]
Planned = tuple[tuple[Any, ...], Request] | None  # the settings that were checked, and the request that they make


class Form:
    def __init__(self) -> None:
        self._planned = gr.State(None)
        upload = gr.File(label="Your posts", height=190, elem_id="label-upload")
        limits = f"up to {tables.MAX_ROWS:,} rows and {tables.MAX_BYTES / 1e9:g} GB"
        markup.panel(markup.html('<p class="sd-muted">CSV, a workbook, JSON, Parquet or lines: {}.</p>', limits))
        preview = reading.TablePreview(upload, "texts", "label-preview")
        with gr.Column(visible=False) as self._box:
            with gr.Row():
                self._detector = gr.Dropdown([], label="Detector", allow_custom_value=True, interactive=True)
                self._format = gr.Dropdown(FORMATS, label="Give it back as", filterable=False, interactive=True)
                threshold = numbers.field("Threshold", "The detector's own")
            any_language = gr.Checkbox(
                label="Judge other languages too",
                info="Otherwise a post in a language that the detector does not know stays out of the share.",
            )
            with gr.Accordion("For LLMs", open=False), gr.Row():
                mode = gr.Dropdown(list(all_modes()), label="Mode", filterable=False, interactive=True)
                calls = numbers.field("Stop after this many API calls", "No cap")
                dollars = numbers.field("Stop before spending these dollars", "No cap")
            check = gr.Button("Check time and cost")
            self._plan = markup.panel(elem_id="label-plan")
            self._start = gr.Button("Label the file", variant="primary", visible=False)
        chosen = [self._detector, self._format, threshold, any_language, mode, calls, dollars]
        self._settings = [preview.chosen, *chosen]
        self._verdict = [self._planned, self._plan, self._start]
        quiet: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "always_last"}
        upload.change(
            self._open, [upload, self._detector], [self._box, self._detector, self._format, *self._verdict], **quiet
        )
        changes = [preview.chosen.change, *(each.input for each in chosen)]
        gr.on(changes, self._expire, [self._planned, *self._settings], self._verdict, **quiet)
        check.click(self._check, self._settings, self._verdict, **quiet)

    def submit_to(self, panel: JobPanel) -> None:
        def start(planned: Planned, *chosen: Any) -> Changes:
            if not planned or planned[0] != chosen:
                raise InputError("These settings have not been checked. Check the time and cost first.")
            request = planned[1]
            job_id = submit_once("label", request.model_dump(mode="json"), request.title)
            return self._unplanned() | panel.started(job_id)

        panel.start_on(self._start.click, start, [self._planned, *self._settings], self._verdict)

    def _unplanned(self, message: str = "") -> Changes:
        return {self._planned: None, self._plan: message, self._start: gr.Button(visible=False)}

    def _open(self, upload: str | None, detector: str | None) -> Changes:
        if not upload:
            return self._unplanned() | {self._box: gr.Column(visible=False)}
        offered = [name for name in registry.listed_names() if not registry.describe(name).needs_picture]
        default, why = settings().default_detector, ""
        if (quicker := quicker_than(default)) and detector in (None, default, quicker):
            detector = default
            if _is_large(upload) and not _has_context(upload):
                detector = quicker
                why = f"For a file this large we suggest {quicker}: much quicker than {default}, if less accurate."
        return self._unplanned() | {
            self._box: gr.Column(visible=True),
            self._detector: gr.Dropdown(choices=offered, value=detector or default, info=why),
            self._format: _format_like(upload),
        }

    def _expire(self, planned: Planned, *chosen: Any) -> Any:
        return self._unplanned() if planned and planned[0] != chosen else gr.skip()

    def _check(self, *chosen: Any) -> Iterator[Changes]:
        yield self._unplanned(
            markup.notice("Reading the file and trying the detector. A new model is downloaded first.")
        )
        try:
            planned = plan(_request(*chosen))
        except SarcdemoError as error:
            yield self._unplanned(markup.notice(reading.for_page(error), "error"))
            return
        lines = markup.join(markup.html("<p>{}</p>", reading.for_page(line)) for line in planned.lines())
        yield {
            self._planned: (chosen, planned.request),
            self._plan: markup.notice(lines, "warning" if planned.spending.calls else "info"),
            self._start: gr.Button(visible=True),
        }


def _request(
    uploads: reading.Chosen,
    detector: str | None,
    suffix: str,
    threshold: str | None,
    any_language: bool,
    mode: str,
    calls: str,
    dollars: str,
) -> Request:
    if not (uploads and detector):
        raise InputError("Choose a file and a detector.")
    ((source, options),) = reading.kept(uploads).items()
    asked = {
        "source": source,
        "output": f"{Path(source).stem[:60]}-labelled{suffix}",
        "detector": detector,
        "mode": mode,
        "any_language": any_language,
        "threshold": (threshold or "").strip().replace(",", ".") or None,
        **options.chosen(),
        "max_calls": numbers.whole(calls, "the most API calls", least=0),
        "max_dollars": numbers.dollars(dollars),
    }
    return validated(Request, asked, "The settings")


def _is_large(path: str) -> bool:
    with suppress(SarcdemoError):  # the preview says what is wrong with it
        return any(True for _ in islice(tables.read(Path(path)).rows, LARGE_FILE_ROWS - 1, None))
    return False


def _has_context(path: str) -> bool:
    with suppress(SarcdemoError):
        return bool(posts.read(Path(path)).reading.columns.context)
    return False


def _format_like(path: str) -> str:
    """Return the output's extension that is nearest to the input's, looking inside a name such as posts.tsv.gz."""
    suffixes = (suffix.lower() for suffix in reversed(Path(path).suffixes))
    return next((FORMAT_LIKE[suffix] for suffix in suffixes if suffix in FORMAT_LIKE), ".csv")
