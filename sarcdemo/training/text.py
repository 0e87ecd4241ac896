"""Trains any text classifier on a recipe's mix."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from sarcdemo import progress
from sarcdemo.core import SARCASTIC, Example, Options, digest
from sarcdemo.data.context import with_context
from sarcdemo.data.language import languages_taught
from sarcdemo.detectors import registry
from sarcdemo.detectors.trained import TrainedDetector, load_model
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.models.text_model import TextModel
from sarcdemo.predicting.prediction_cache import predict_stored
from sarcdemo.runtime import checkpoint
from sarcdemo.runtime.checkpoint import Manifest, Probe
from sarcdemo.runtime.model_cache import MODELS, release_memory
from sarcdemo.training.augment import augmented
from sarcdemo.training.calibration import calibrate
from sarcdemo.training.corrections import CORRECTIONS, parent_checkpoint
from sarcdemo.training.learned import Learned, Workspace
from sarcdemo.training.loop import Rows, fit
from sarcdemo.training.mix import Mix
from sarcdemo.training.processes import processes
from sarcdemo.training.recipe import Recipe

TEACHER_SHARE = 0.7  # of a row's target; its label gives the rest
PROBE_TEXTS = (
    "Oh good, the printer is jammed again.",
    "The library closes at six on Fridays.",
    "Thanks for waiting up, that was kind of you.",
    "local man heroically finishes entire sandwich",
)


def learn_text(
    model: TextModel,
    manifest: Manifest,
    mix: Mix,
    recipe: Recipe,
    workspace: Workspace,
    autocast: torch.dtype | None = None,
) -> Learned:
    """Train a fresh `model`. `manifest` says how to rebuild it, and comes back with the rest filled in."""
    data = mix.described()
    seen = {checkpoint.text_hash(row.post.text) for row in mix.used()}
    inherited = []
    for name in filter(None, (recipe.parent, recipe.teacher)):
        if isinstance(earlier := registry.load(name), TrainedDetector):  # the new model inherits what it saw
            seen |= earlier.checkpoint.seen_hashes() or set()
            inherited += earlier.checkpoint.manifest.data
    parent = parent_checkpoint(recipe.parent) if recipe.parent else None
    if parent:
        parent.restore(model)
    target_of = _targets(recipe, mix)

    @lru_cache(maxsize=1)
    def rows_of_epoch(epoch: int) -> Rows:
        examples, chance = mix.draw(epoch), random.Random(f"{mix.seed}/{epoch}")
        texts = [with_context(augmented(row.post, recipe.augment, chance)) for row in examples]
        # When one reply comes under two contexts in the same batch, only the context can lower the loss.
        groups = [row.post.text if row.post.context else position for position, row in enumerate(examples)]
        return replace(_rows(model, texts, [target_of(row) for row in examples]), groups=groups)

    sources, examples = zip(*mix.validation(), strict=True)
    texts, targets = [with_context(row.post) for row in examples], [_gold(row) for row in examples]
    validation = replace(_rows(model, texts, targets), sources=sources)
    state_file = workspace.state_file(digest([[part.sha256 for part in data], manifest.base_revision])[:12])
    history = fit(
        model, rows_of_epoch, validation, recipe.schedule, state_file, autocast, parent_share=recipe.parent_share
    )

    reads_context = any(row.post.context for row in mix.used())
    names = {part.dataset for part in data}
    data += {part.dataset: part for part in inherited if part.dataset not in names}.values()
    manifest = manifest.model_copy(update={"data": data, "history": history, "reads_context": reads_context})
    manifest.languages = _languages(mix, parent.manifest.known_languages if parent else [])
    if parent and recipe.parent_share:  # a blend stays near its parent, so the parent's fit still serves
        manifest.pooling = parent.manifest.pooling
    weights = {name: weight.detach().cpu() for name, weight in checkpoint.trainable(model).items()}
    for name, _ in list(model.named_children()):  # make room for the copy that is loaded next
        delattr(model, name)
    release_memory()
    if processes().is_main_process:
        progress.report("Checking the checkpoint", history=history)
        with TemporaryDirectory(dir=workspace.folder) as folder:
            draft = checkpoint.write(Path(folder, "draft"), manifest, weights, ())
            _calibrate_and_probe(load_model(draft), manifest, mix, recipe)
    return Learned(manifest, weights, seen)


def _languages(mix: Mix, inherited: list[str] | None) -> list[str] | None:
    """Name the languages that the model learnt from. They are unknown if its parent's are."""
    if inherited is None:
        return None
    taught = (languages_taught([row.post.text for row in mix.used(part.source.dataset)]) for part in mix.parts)
    return sorted(set(inherited).union(*taught))


def _calibrate_and_probe(loaded: TextModel, manifest: Manifest, mix: Mix, recipe: Recipe) -> None:
    """Calibrate the model and record its probe scores as users will load it, since training may be less precise."""
    # Corrections are chosen for being errors, so they say nothing of how often a score is right.
    rows = [(source, row) for source, row in mix.validation() if source != CORRECTIONS]
    if recipe.calibrate and rows:
        logits = loaded.logits(loaded.encode([with_context(row.post) for _, row in rows]))
        manifest.calibration = calibrate(logits, [_gold(row) for _, row in rows], [source for source, _ in rows])
    scores = map(manifest.score, loaded.logits(loaded.encode(PROBE_TEXTS)))
    manifest.probes = [Probe(text=text, score=round(p, 4)) for text, p in zip(PROBE_TEXTS, scores, strict=True)]


def _rows(model: TextModel, texts: Sequence[str], targets: Sequence[float]) -> Rows:
    encoded = model.encode(texts)
    return Rows(targets, [len(row.ids) for row in encoded], lambda batch: model.collate([encoded[at] for at in batch]))


def _gold(row: Example) -> float:
    return float(row.label == SARCASTIC)


def _targets(recipe: Recipe, mix: Mix) -> Callable[[Example], float]:
    if recipe.teacher is None:
        return _gold
    teacher = registry.load(recipe.teacher, Options(any_language=True))
    if teacher.info.remote:
        raise InputError(f"{recipe.teacher} would be paid for with no cap. Choose a teacher that runs on this machine.")
    posts = [row.post for row in mix.used()]
    scores = {}
    for post, prediction in zip(posts, predict_stored(teacher, posts), strict=True):
        if prediction.score is None:
            raise SarcdemoError(f"The teacher {recipe.teacher} gave no score. Choose a detector that gives scores.")
        scores[post] = prediction.score
    MODELS.clear()
    return lambda row: TEACHER_SHARE * scores[row.post] + (1 - TEACHER_SHARE) * _gold(row)
