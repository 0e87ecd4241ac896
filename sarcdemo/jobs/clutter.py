"""Finds and removes what the home no longer needs. Annotations, reviews and checkpoints are never among it."""

import shutil
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock

from sarcdemo.errors import InputError
from sarcdemo.files import DRAFT_PATTERN
from sarcdemo.jobs import records
from sarcdemo.settings import home
from sarcdemo.storage import jobs as store
from sarcdemo.storage import predictions

Kind = Literal["jobs", "uploads", "answers", "parts"]


@dataclass(frozen=True)
class Clutter:
    kind: Kind
    count: int
    size: int  # in bytes
    paths: Sequence[Path]


def find(keep: Collection[str] = ()) -> list[Clutter]:
    """List what could be removed, by kind. Nothing is removed yet."""
    _refuse_during_a_job()
    rows = store.newest(None, -1)
    folders = [records.folder(row["id"]) for row in rows]
    uploads = [*home("uploads").iterdir(), *home("transfers").iterdir()]
    caches = [*home("reasoning").iterdir(), *home("indexes").glob("*.npz")]
    answers = predictions.count()
    # A killed `label` leaves its draft beside its output, which may be outside the home.
    outputs = {Path(row["request"].get("output", "")).parent for row in rows if row["kind"] == "label"}
    beside = [path for folder in outputs if folder.is_absolute() for path in folder.glob(DRAFT_PATTERN)]
    drafts = sorted({*home().rglob(DRAFT_PATTERN), *beside})
    found = [
        Clutter("jobs", len(folders), _size(folders), folders),
        Clutter("uploads", len(_files(uploads)), _size(uploads), uploads),
        Clutter("answers", answers + len(caches), _size([predictions.STORE.path, *caches]), caches),
        Clutter("parts", len(drafts), _size(drafts), drafts),
    ]
    return [each for each in found if each.count and each.kind not in keep]


def remove(found: Sequence[Clutter]) -> None:
    """Remove what was found. Files go first: on a full disk, the databases need the room that they free."""
    _refuse_during_a_job()
    with FileLock(home("training") / "naming.lock"):  # held while a checkpoint's draft is written
        for path in (path for each in found for path in each.paths):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    for each in found:
        if each.kind == "jobs":
            store.delete([int(folder.name) for folder in each.paths])
        elif each.kind == "answers":
            predictions.clear()


def _refuse_during_a_job() -> None:
    records.sweep()
    if active := store.active():
        job_id = active[0]["id"]
        raise InputError(f"Job {job_id} has not ended. Wait for it, or stop it with `sarcdemo jobs cancel {job_id}`.")


def _files(paths: Iterable[Path]) -> list[Path]:
    return [each for path in paths for each in (path, *path.rglob("*")) if each.is_file()]


def _size(paths: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in _files(paths))
