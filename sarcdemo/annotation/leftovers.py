"""Removes erased posts from the rest of the home: stored answers, jobs, uploads and the page's files."""

import json
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sarcdemo.annotation.redacting import Redactor
from sarcdemo.core import Post, digest
from sarcdemo.data import posts, tables
from sarcdemo.data.columns.headings import VERDICT_COLUMNS
from sarcdemo.errors import InputError
from sarcdemo.files import DRAFT_PATTERN, remove_drafts, replacing
from sarcdemo.settings import home
from sarcdemo.storage import jobs, predictions
from sarcdemo.storage.annotations import quotes
from sarcdemo.storage.backup.redactions import ERASED

# These cannot be searched, and are made again when needed: downloads, embeddings, and LLMs' accounts of demonstrations.
EMPTIED_FOLDERS = ("transfers", "indexes", "reasoning")


def remove(erasable: quotes.Erasable) -> None:
    """Remove every copy of the posts. Call it before the erasure, after which nothing says what to look for."""
    if running := [row["id"] for row in jobs.running() if row["kind"] != "train"]:
        raise InputError(
            f"Nothing was erased, because job {running[0]} is running and could store the text again. Wait for it, "
            f"or stop it with `sarcdemo jobs cancel {running[0]}` and resume it afterwards."
        )
    redactor = Redactor(erasable.texts, erasable.details)
    quotes.redact_evidence(redactor.redacted)
    predictions.erase(erasable.post_keys | {Post(text).key for text in erasable.texts}, redactor.redacted)
    jobs.redact_errors(redactor.redacted)
    for folder in home("jobs").iterdir():
        if folder.name.isdecimal():
            _clear_job(folder, redactor, erasable.post_keys)
    for upload in home("uploads").glob("*/*"):
        if (erasable.has_pictures and upload.suffix.lower() == ".parquet") or _may_hold(upload, redactor):
            upload.unlink()
    for name in EMPTIED_FOLDERS:
        shutil.rmtree(home(name))


def _clear_job(folder: Path, redactor: Redactor, post_keys: set[str]) -> None:
    row = jobs.one(int(folder.name))
    if not row or row["kind"] != "train":  # which may be running, and writes no posts
        remove_drafts(folder)
    for path in list(folder.iterdir()):
        if path.suffix == ".log":  # a traceback can quote a post in any form
            path.write_bytes(b"")
        elif path.suffix == ".json" and not path.match(DRAFT_PATTERN):
            _redact_json(path, redactor)
        elif path.suffix in tables.WRITABLE and _may_hold(path, redactor):
            _redact_table(path, row["request"] if row else {}, redactor, post_keys)


def _may_hold(path: Path, redactor: Redactor) -> bool:
    """Whether a file may hold an erased text. One that cannot be read as a table may hold anything."""
    try:
        table = tables.read(path)
        if any(text.encode() in content for content in _contents(path) for text in redactor.distinctive):
            return True  # perhaps outside the rows, in a title or a hidden sheet
        sheets = [table, *(tables.read(path, name) for name in table.sheets[1:])]
        return any(
            redactor.holds(list(row)) for each in sheets for rows in ([each.headings], each.rows) for row in rows
        )
    except InputError:
        return True


def _contents(path: Path) -> Iterator[bytes]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())
    else:
        yield path.read_bytes()


def _redact_json(path: Path, redactor: Redactor) -> None:
    try:
        old = json.loads(path.read_bytes())
    except ValueError:
        path.unlink()
        return
    if (new := redactor.redacted(old)) != old:
        if "sample" in old and "sample_key" not in old:  # an older labelling result finds its review by these texts
            new["sample_key"] = digest([[drawn["row"], drawn["text"]] for drawn in old["sample"]])[:32]
        with replacing(path) as draft:
            draft.write_text(json.dumps(new), encoding="utf-8")


def _redact_table(path: Path, request: dict[str, Any], redactor: Redactor, post_keys: set[str]) -> None:
    """Blank an erased post's row but for its verdict, so that the counts and a review of the file still hold."""

    def redacted(row: posts.PostRow) -> tables.Row:
        cells, post = dict(zip(table.columns, redactor.redacted(list(row.cells)), strict=True)), row.post()
        if redactor.is_post(post.text) or post.key in post_keys:
            cells = {column: cell if column in VERDICT_COLUMNS else None for column, cell in cells.items()}
            cells[str(row.columns.text)] = ERASED
        return list(cells.values())

    try:
        options = posts.ReadOptions(
            text_column=request.get("text_column"), context_column=request.get("context_column")
        )
        file = posts.read(path, options, keep_blank_rows=True)
        table = file.table
        types = {**table.types, str(file.reading.columns.text): "string"}
        like = None if table.workbook else table  # a workbook's copy would have its old cells and its other sheets
        tables.write(path, table.headings, map(redacted, file.rows()), types=types, like=like)
    except InputError:
        path.unlink()
