"""The form that starts a labelling job: a preview, the settings, and an estimate of time and cost."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from sarcdemo.data import tables
from sarcdemo.data.columns.text import find_text_column
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError, SarcdemoError, one_line
from sarcdemo.files import validated
from sarcdemo.labelling.plan import plan
from sarcdemo.labelling.request import Request
from sarcdemo.settings import all_modes, settings
from sarcdemo.ui import markup
from sarcdemo.ui.widgets import numbers
from sarcdemo.ui.widgets.jobs import JobPanel, keep_uploads, submit_once

PREVIEW_ROWS, PREVIEW_COLUMNS, PREVIEW_CHARACTERS = 5, 8, 160
FORMATS = [("CSV", ".csv"), ("Excel", ".xlsx"), ("JSON Lines", ".jsonl"), ("Parquet", ".parquet")]
FORMAT_LIKE = {".xlsx": ".xlsx", ".xlsm": ".xlsx", ".json": ".jsonl", ".jsonl": ".jsonl", ".parquet": ".parquet"}

Changes = dict[Any, Any]
Planned = tuple[tuple[Any, ...], Request] | None  # the settings that were checked, and the request that they make


class Form:
    def __init__(self) -> None:
        self._source, self._planned = gr.State(None), gr.State(None)
        upload = gr.File(label="Your posts", height=190, elem_id="label-upload")
        limits = f"up to {tables.MAX_ROWS:,} rows and {tables.MAX_BYTES / 1e9:g} GB"
        markup.panel(markup.html('<p class="sd-muted">CSV, TSV, xlsx, JSON, Parquet or lines: {}.</p>', limits))
        self._preview = markup.panel(elem_id="label-preview")
        with gr.Column(visible=False) as self._box:
            with gr.Row():
                self._sheet = gr.Dropdown([], label="Sheet", filterable=False, interactive=True, visible=False)
                self._column = gr.Dropdown([], label="Text column", filterable=False, interactive=True)
                self._detector = gr.Dropdown([], label="Detector", allow_custom_value=True, interactive=True)
                self._format = gr.Dropdown(FORMATS, label="Give it back as", filterable=False, interactive=True)
            with gr.Accordion("For LLMs", open=False), gr.Row():
                mode = gr.Dropdown(list(all_modes()), label="Mode", filterable=False, interactive=True)
                calls = numbers.field("Stop after this many API calls", "No cap")
                dollars = numbers.field("Stop before spending these dollars", "No cap")
            check = gr.Button("Check time and cost")
            self._plan = markup.panel(elem_id="label-plan")
            self._start = gr.Button("Label the file", variant="primary", visible=False)
        chosen = [self._sheet, self._column, self._detector, self._format, mode, calls, dollars]
        self._settings = [self._source, *chosen]
        self._verdict = [self._planned, self._plan, self._start]
        quiet: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "always_last"}
        read = [self._preview, self._column]
        opened = [self._source, self._box, self._sheet, *read, self._detector, self._format, *self._verdict]
        upload.change(self._open, [upload, self._detector], opened, **quiet)
        self._sheet.input(self._turn_to, [self._source, self._sheet, self._column], read, **quiet)
        self._column.input(_preview_of, [self._source, self._sheet, self._column], self._preview, **quiet)
        gr.on([each.input for each in chosen], self._expire, [self._planned, *self._settings], self._verdict, **quiet)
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
        closed = self._unplanned() | {self._source: None, self._preview: "", self._box: gr.Column(visible=False)}
        if not upload:
            return closed
        try:
            table = tables.read(upload)
            (source,) = keep_uploads([upload])
        except SarcdemoError as error:
            return closed | {self._preview: markup.notice(one_line(error), "error")}
        sheets = list(table.sheets)
        offered = [name for name in registry.listed_names() if not registry.describe(name).needs_picture]
        return closed | {
            self._source: source,
            **self._columns_of(table),
            self._box: gr.Column(visible=True),
            self._sheet: gr.Dropdown(choices=sheets, value=next(iter(sheets), None), visible=len(sheets) > 1),
            self._detector: gr.Dropdown(choices=offered, value=detector or settings().default_detector),
            self._format: FORMAT_LIKE.get(table.path.suffix.lower(), ".csv"),
        }

    def _turn_to(self, source: str | None, sheet: str | None, column: str | None) -> Any:
        return self._columns_of(tables.read(source, sheet), column) if source else gr.skip()

    def _columns_of(self, table: tables.Table, chosen: str | None = None) -> Changes:
        try:
            column = chosen if chosen in table.columns else find_text_column(table)
        except InputError:
            column = None
        choice = gr.Dropdown(choices=list(table.columns), value=column)
        return {self._preview: _preview(table, column), self._column: choice}

    def _expire(self, planned: Planned, *chosen: Any) -> Any:
        return self._unplanned() if planned and planned[0] != chosen else gr.skip()

    def _check(self, *chosen: Any) -> Iterator[Changes]:
        yield self._unplanned(
            markup.notice("Reading the file and trying the detector. A new model is downloaded first.")
        )
        try:
            planned = plan(_request(*chosen))
        except SarcdemoError as error:
            yield self._unplanned(markup.notice(one_line(error), "error"))
            return
        lines = markup.join(markup.html("<p>{}</p>", line) for line in planned.lines())
        yield {
            self._planned: (chosen, planned.request),
            self._plan: markup.notice(lines, "warning" if planned.spending.calls else "info"),
            self._start: gr.Button(visible=True),
        }


def _request(
    source: str | None,
    sheet: str | None,
    column: str | None,
    detector: str | None,
    suffix: str,
    mode: str,
    calls: str,
    dollars: str,
) -> Request:
    if not (source and column and detector):
        raise InputError("Choose a file, its text column and a detector.")
    asked = {
        "source": source,
        "output": f"{Path(source).stem[:60]}-labelled{suffix}",
        "detector": detector,
        "mode": mode,
        "sheet": sheet,
        "text_column": column,
        "max_calls": numbers.whole(calls, "the most API calls", least=0),
        "max_dollars": numbers.dollars(dollars),
    }
    return validated(Request, asked, "The settings")


def _preview_of(source: str | None, sheet: str | None, column: str | None) -> str:
    return _preview(tables.read(source, sheet), column) if source else ""


def _preview(table: tables.Table, column: str | None) -> str:
    shown = [at for at, name in enumerate(table.columns) if at < PREVIEW_COLUMNS or name == column]
    headings = [
        markup.html('{} <span class="sd-tag">the text</span>', name) if name == column else _short(name)
        for name in (table.columns[at] for at in shown)
    ]
    rows = [[_short(row[at]) for at in shown] for row in table.sample[:PREVIEW_ROWS]]
    more = f", in {len(shown)} of its {len(table.columns)} columns" if len(shown) < len(table.columns) else ""
    notices = [markup.notice(note) for note in table.notes]
    if column is None:
        notices.append(markup.notice("It is not clear which column holds the posts. Choose it below.", "warning"))
    grid = markup.table(headings, rows, f"The first rows of {table.path.name} ({table.form}){more}")
    return markup.html('<div class="sd-stack">{}{}</div>', grid, markup.join(notices))


def _short(cell: Any) -> str:
    text = tables.cell_text(cell)
    return text if len(text) <= PREVIEW_CHARACTERS else f"{text[:PREVIEW_CHARACTERS]}…"
