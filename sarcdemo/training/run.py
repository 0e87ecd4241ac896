"""Trains a recipe into a checkpoint."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sarcdemo.core import digest
from sarcdemo.data import catalog
from sarcdemo.data.read_options import reading_files
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError, NoRoomError, SarcdemoError, unknown
from sarcdemo.files import remove_drafts, validated
from sarcdemo.models.clip.spec import CueSpec
from sarcdemo.models.fusion.spec import FusionSpec
from sarcdemo.models.kind import TrainingSetup
from sarcdemo.models.registry import KINDS, PictureKind
from sarcdemo.runtime import checkpoint
from sarcdemo.runtime.checkpoint import Checkpoint, Manifest
from sarcdemo.runtime.packages import require
from sarcdemo.settings import home, settings
from sarcdemo.training import cue, fusion
from sarcdemo.training.card import write_card
from sarcdemo.training.learned import Learned, Workspace
from sarcdemo.training.mix import gather
from sarcdemo.training.recipe import Recipe


def check(recipe: Recipe, later_stages: tuple[str, ...] = ()) -> None:
    """Refuse a wrong [model] table or stage before any work is done."""
    if recipe.key in later_stages:
        raise InputError(f"The recipe {recipe.name} is a stage of itself. Change its `parent` or `teacher`.")
    if recipe.kind not in KINDS:
        raise unknown("kind of model", recipe.kind, KINDS)
    require("torch")
    validated(KINDS[recipe.kind].spec, recipe.model, f"Recipe {recipe.name}, [model]")
    for stage in recipe.stages().values():
        check(stage, (*later_stages, recipe.key))


def train(recipe: Recipe, out: Path | None = None, *, compile: bool = False) -> Checkpoint | None:
    """Train, going on from a run of this recipe that was stopped. Nothing is overwritten.

    Without `out`, the checkpoint goes in the home under the recipe's name, or the next free name like it.
    Under `accelerate launch`, only the first process writes and returns it.
    """
    check(recipe)
    if out and out.exists():
        raise InputError(f"{out} exists already. Give a new folder for the checkpoint.")
    with _workspace(recipe) as folder:
        learned = _learn(_after_stages(recipe, compile), Workspace(folder, compile))
        if os.environ.get("RANK", "0") != "0":
            return None
        manifest = learned.manifest.model_copy(
            update={
                "recipe": recipe.model_dump(mode="json"),
                "summary": recipe.summary or learned.manifest.summary,
                "parent": recipe.parent or recipe.teacher,
            }
        )
        return save(out or recipe.name, manifest, learned.weights, learned.seen)


def save(
    where: Path | str,
    manifest: Manifest,
    weights: Mapping[str, Any],
    seen: Iterable[int],
    held_out: Mapping[int, float | None] | None = None,
) -> Checkpoint:
    """Write a checkpoint and its card: in a new folder, or in the home under this name or the next free one like it."""
    with FileLock(home("training") / "naming.lock"):
        remove_drafts(home("checkpoints"))
        folder = where if isinstance(where, Path) else _unused_folder(where)
        saved = checkpoint.write(folder, manifest, weights, seen, held_out)
    try:
        write_card(saved)
    except SarcdemoError:  # the next try writes both again, and needs this name free
        shutil.rmtree(saved.folder, ignore_errors=True)
        raise
    return saved


def _learn(recipe: Recipe, workspace: Workspace) -> Learned:
    kind = KINDS[recipe.kind]
    if isinstance(kind, PictureKind):
        spec = kind.spec(**recipe.model)
        if isinstance(spec, FusionSpec):
            return fusion.learn(spec, recipe, workspace)
        assert isinstance(spec, CueSpec)
        return cue.learn(spec, recipe, workspace)
    mix = gather(recipe)  # before the slow imports, so that bad data is refused at once

    import torch

    from sarcdemo.training.processes import processes
    from sarcdemo.training.text import learn_text

    texts = (row.post.text for row in mix.used())
    setup = TrainingSetup(texts, ", ".join(mix.names), processes().device.type, workspace.compile)
    torch.manual_seed(recipe.schedule.seed)
    model, manifest = kind.create(kind.spec(**recipe.model), setup)
    return learn_text(model, manifest, mix, recipe, workspace, model.autocast)


def train_once(recipe: Recipe, *, compile: bool = False) -> Checkpoint:
    """Return this recipe's checkpoint for a suite or a stage, training it if need be. No detector list has it."""
    ready = _after_stages(recipe, compile)
    data = [source.load().sha256 for source in recipe.data]
    with reading_files(recipe.files):
        data += [catalog.load_for_training(name).sha256 for name in recipe.keep_out]
    data += [registry.load(name).fingerprint for name in (ready.parent, ready.teacher) if name]
    folder = home("suite-checkpoints") / f"{recipe.name}-{digest([recipe.key, data])[:12]}"
    if not checkpoint.is_checkpoint(folder):
        from sarcdemo.training.processes import processes

        train(recipe, folder, compile=compile)
        processes().wait_for_everyone()
    return checkpoint.read(folder)


def _after_stages(recipe: Recipe, compile: bool) -> Recipe:
    """Train the recipe's stages, and return it with a checkpoint in the place of each."""
    trained = {role: str(train_once(stage, compile=compile).folder) for role, stage in recipe.stages().items()}
    return recipe.model_copy(update=trained)


def run_job(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The `train` job. Its request has `recipe` (a Recipe's values) and optionally `out` and `compile`."""
    out = Path(request["out"]) if request.get("out") else None
    saved = train(validated(Recipe, request["recipe"], "Recipe"), out, compile=request.get("compile", False))
    if saved is None:
        return {}
    name = str(saved.folder) if out else saved.folder.name
    return {"detector": name, "folder": str(saved.folder), "history": saved.manifest.history}


@contextmanager
def _workspace(recipe: Recipe) -> Iterator[Path]:
    folder = home("training", f"{recipe.name}-{recipe.key}")
    rank = os.environ.get("RANK", "0")
    try:
        with FileLock(f"{folder}.lock", timeout=0) if rank == "0" else nullcontext():
            if rank == "0":
                remove_drafts(folder)
            yield folder
            if rank == "0":
                shutil.rmtree(folder, ignore_errors=True)
    except Timeout:
        raise SarcdemoError(f"{recipe.name} is being trained already. Wait for that run, or cancel it.") from None
    except NoRoomError as error:
        raise NoRoomError(f"{error} Training goes on from its last save.") from error


def _unused_folder(name: str) -> Path:
    configured = settings()
    taken = {*checkpoint.folders(), *registry.FAMILIES, *configured.aliases, *configured.endpoints}
    folders = (home("checkpoints") / (name if number == 1 else f"{name}-{number}") for number in count(1))
    return next(folder for folder in folders if folder.name not in taken and not folder.exists())
