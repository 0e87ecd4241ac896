"""Uploads of posts to queue and annotations to import, and downloads of exports."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.events import Dependency
from gradio.utils import get_upload_folder

from sarcdemo import progress
from sarcdemo.annotation.enqueue import Queued, enqueue_file
from sarcdemo.annotation.importing import Imported, import_file
from sarcdemo.annotation.study.gold import Loaded
from sarcdemo.data.read_options import ReadOptions
from sarcdemo.detectors import registry
from sarcdemo.errors import SarcdemoError
from sarcdemo.settings import settings
from sarcdemo.ui import markup
from sarcdemo.ui.server import downloads
from sarcdemo.ui.widgets import reading

EXPORT_PREFIX = "sarcdemo-annotations-"
UPLOAD = "annotate-upload"
FORMATS = [("JSON Lines", "jsonl"), ("CSV", "csv"), ("Excel", "xlsx"), ("Parquet", "parquet"), ("Label Studio", "json")]

Outcome = tuple[str, Any]  # what to tell, and the upload box, which is emptied once its file is taken
Reader = Callable[[Path, ReadOptions], Queued | Imported | Loaded]


def build() -> None:
    with gr.Column(elem_classes="sd-card"):
        lead = "A table of posts. Its other columns come back in the exports. For pictures, zip it with them."
        markup.panel(markup.heading("Queue posts", lead))
        posts = gr.File(label="Posts to queue", height=150, elem_id="annotate-upload-posts", elem_classes=UPLOAD)
        chosen = reading.TablePreview(posts, "posts").chosen
        rank = gr.Checkbox(label="Run the trained models first, so that hard posts come first", container=False)
        start_button("Queue these posts", queue_upload, [chosen, rank], posts)
    with gr.Column(elem_classes="sd-card"):
        tools = "Label Studio, Prodigy, doccano, Argilla, Mechanical Turk or Prolific"
        lead = f"An export from another copy, {tools}, or a table of votes. Importing it twice adds nothing."
        markup.panel(markup.heading("Import annotations", lead))
        records = gr.File(
            label="Annotations to import", height=150, elem_id="annotate-upload-annotations", elem_classes=UPLOAD
        )
        start_button(
            "Import these annotations", import_upload, [reading.TablePreview(records, "votes").chosen], records
        )
    with gr.Column(elem_classes="sd-card"):
        markup.panel(markup.heading("Export", "Parquet holds the pictures; the other formats come zipped with them."))
        with gr.Row():
            contents = [("Every event", "events"), ("Consensus, one label a post", "consensus")]
            content = gr.Radio(contents, value="events", label="Content", min_width=280)
            form = gr.Radio(FORMATS, value="jsonl", label="Format", min_width=280)
        make = gr.Button("Export", variant="primary", size="md")
        made, told = gr.File(visible="hidden"), markup.panel()
    make.click(export, [content, form], [made, told]).success(None, made, js=downloads.SAVE)


def start_button(title: str, handler: Callable[..., Outcome], inputs: list[Any], upload: gr.File) -> Dependency:
    button, told = gr.Button(title, variant="primary", size="md"), markup.panel()
    upload.upload(None, None, told, js="() => ''")
    return button.click(handler, inputs, [told, upload], show_progress="full", show_progress_on=told)


def queue_upload(chosen: reading.Chosen, rank: bool, bar: gr.Progress = gr.Progress()) -> Outcome:  # noqa: B008
    return take(chosen, bar, lambda path, options: enqueue_file(path, _trained_models() if rank else (), options))


def import_upload(chosen: reading.Chosen, bar: gr.Progress = gr.Progress()) -> Outcome:  # noqa: B008
    return take(chosen, bar, import_file)


def _trained_models() -> list[str]:
    infos = {name: registry.describe(name) for name in settings().default_detectors}
    return [name for name, info in infos.items() if not info.modes] or [settings().default_detector]


def take(chosen: reading.Chosen, bar: gr.Progress, read: Reader) -> Outcome:
    def show(now: progress.Progress | None) -> None:
        if now and now.total:
            bar(now.done / now.total, now.step)

    if not chosen:
        return markup.notice("Upload a file first.", "warning"), gr.skip()
    try:
        ((name, options),) = reading.settled(chosen)
        with progress.watched_by(show):
            result = read(upload := Path(name), options)
    except SarcdemoError as error:
        return markup.notice(reading.for_page(error), "error"), gr.skip()
    if upload.resolve().is_relative_to(Path(get_upload_folder()).resolve()):
        upload.unlink(missing_ok=True)
    notes = markup.join(markup.html('<p class="sd-muted">{}</p>', reading.for_page(line)) for line in result.notes)
    return markup.notice(result.summary(), "success") + notes, None


def export(content: str, form: str) -> tuple[str, str]:
    from sarcdemo.annotation import exporting

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / f"{EXPORT_PREFIX}{content}"
        path = folder / f"{folder.name}.{form}"
        exported = exporting.export(path, only_consensus=content == "consensus")
        if exported.picture_folder:
            path = Path(shutil.make_archive(str(folder), "zip", folder))
        told = f"Exported {path.name}. Rows: {exported.rows:,}. {exported.note}".strip()
        return downloads.offer(path), markup.notice(told, "success")
