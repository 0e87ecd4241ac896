"""Uploads of posts to queue and annotations to import, and downloads of exports."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import gradio as gr
from gradio.utils import get_upload_folder

from sarcdemo import progress
from sarcdemo.errors import SarcdemoError, one_line
from sarcdemo.settings import settings
from sarcdemo.ui import markup
from sarcdemo.ui.server import downloads

EXPORT_PREFIX = "sarcdemo-annotations-"
FORMATS = [("JSON Lines", "jsonl"), ("CSV", "csv"), ("Excel", "xlsx"), ("Parquet", "parquet")]


def build() -> None:
    with gr.Row():
        with gr.Column(elem_classes="sd-card", min_width=280):
            lead = "A table with a text column. For pictures, zip it with them and name each in a picture column."
            markup.panel(markup.heading("Queue posts", lead))
            rank = gr.Checkbox(label="Run the trained models first, so that hard posts come first", container=False)
            posts = gr.UploadButton("Upload posts", size="md", elem_id="annotate-upload-posts")
            queued = markup.panel()
        with gr.Column(elem_classes="sd-card", min_width=280):
            lead = "Another copy's export, or records of text, label, annotator and source. Twice adds nothing."
            markup.panel(markup.heading("Import annotations", lead))
            records = gr.UploadButton("Upload annotations", size="md", elem_id="annotate-upload-annotations")
            imported = markup.panel()
    with gr.Column(elem_classes="sd-card"):
        markup.panel(markup.heading("Export", "Parquet holds the pictures; the other formats come zipped with them."))
        with gr.Row():
            contents = [("Every event", "events"), ("Consensus, one label a post", "consensus")]
            content = gr.Radio(contents, value="events", label="Content", min_width=280)
            form = gr.Radio(FORMATS, value="jsonl", label="Format", min_width=280)
        make = gr.Button("Export", variant="primary", size="md")
        made, told = gr.File(visible="hidden"), markup.panel()
    posts.upload(queue_upload, [posts, rank], queued, show_progress="full")
    records.upload(import_upload, records, imported, show_progress="full")
    make.click(export, [content, form], [made, told]).success(None, made, js=downloads.SAVE)


def queue_upload(upload: str, rank: bool, bar: gr.Progress = gr.Progress()) -> str:  # noqa: B008
    from sarcdemo.annotation.enqueue import enqueue_file

    return _take(upload, bar, lambda path: enqueue_file(path, _trained_models() if rank else ()).summary())


def import_upload(upload: str, bar: gr.Progress = gr.Progress()) -> str:  # noqa: B008
    from sarcdemo.annotation.importing import import_file

    return _take(upload, bar, lambda path: import_file(path).summary())


def _trained_models() -> list[str]:
    from sarcdemo.detectors import registry

    infos = {name: registry.describe(name) for name in settings().default_detectors}
    return [name for name, info in infos.items() if not info.modes] or [settings().default_detector]


def _take(upload: str, bar: gr.Progress, read: Callable[[Path], str]) -> str:
    def show(now: progress.Progress | None) -> None:
        if now and now.total:
            bar(now.done / now.total, now.step)

    try:
        with progress.watched_by(show):
            return markup.notice(read(Path(upload)), "success")
    except SarcdemoError as error:
        return markup.notice(one_line(error), "error")
    finally:
        if Path(upload).resolve().is_relative_to(Path(get_upload_folder()).resolve()):
            Path(upload).unlink(missing_ok=True)  # or it would outlive an erasure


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
