"""Exports a detector to a folder."""

import shutil
from pathlib import Path

from sarcdemo.detectors import registry
from sarcdemo.detectors.trained import TrainedDetector
from sarcdemo.errors import InputError
from sarcdemo.exporting import layout
from sarcdemo.exporting.card import write_card
from sarcdemo.files import replacing
from sarcdemo.models.backbone.kind import BACKBONE
from sarcdemo.models.registry import KINDS
from sarcdemo.runtime import checkpoint
from sarcdemo.runtime.checkpoint import Checkpoint
from sarcdemo.runtime.packages import require


def exportable(name: str) -> Checkpoint:
    detector = registry.load(name)
    if isinstance(detector, TrainedDetector) and KINDS[detector.checkpoint.manifest.kind] is BACKBONE:
        return detector.checkpoint
    saved = getattr(detector, "checkpoint", None)
    cure = (
        f"To use it in another sarcdemo, copy its folder, {saved.folder}." if saved else "Choose one, such as general."
    )
    raise InputError(
        f"{name} cannot be exported: only a text classifier trained here on a transformers backbone can. {cure}"
    )


def holds_export(folder: Path, saved: Checkpoint) -> bool:
    is_export = (folder / layout.WEIGHTS).is_file() and checkpoint.is_checkpoint(folder)
    return is_export and checkpoint.read(folder).manifest == saved.manifest


def export(saved: Checkpoint, folder: Path) -> None:
    """Write the folder, whole or not at all. It must be new or empty."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and is not an empty folder. Name a new one.")
    if (folder := folder.resolve()) == Path.cwd():  # it is replaced, which would leave the user's shell nowhere
        raise InputError("Cannot export to the current folder. Name a new folder inside it.")
    require("torch")
    from sarcdemo.exporting import model_files

    with replacing(folder) as draft:
        draft.mkdir()
        model_files.write(saved, draft)
        for name in (checkpoint.MANIFEST, checkpoint.WEIGHTS, checkpoint.SEEN):
            if (saved.folder / name).is_file():
                shutil.copyfile(saved.folder / name, draft / name)
        write_card(saved, draft)
        if folder.exists():  # Windows replaces no folder, however empty
            folder.rmdir()
