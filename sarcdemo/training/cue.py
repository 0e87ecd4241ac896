"""The few-shot protocol for cue learning and its baselines."""

import logging

from sarcdemo.core import digest
from sarcdemo.errors import InputError
from sarcdemo.models.clip import weights
from sarcdemo.models.clip.spec import CueSpec
from sarcdemo.training.cue_shots import draw_shots
from sarcdemo.training.learned import Learned, Workspace
from sarcdemo.training.recipe import DataSource, Recipe

log = logging.getLogger(__name__)


def learn(spec: CueSpec, recipe: Recipe, workspace: Workspace) -> Learned:
    source = _only_source(recipe)
    clip = weights.fetch(spec.base_model or weights.default_clip())  # first, so that no data is fetched in vain
    dataset = source.load()
    for note in dataset.notes:
        log.warning("%s: %s", dataset.name, note)
    train, validation = draw_shots(dataset, spec, recipe.schedule.seed)

    from sarcdemo.training.cue_fit import fit_cues

    sha256 = digest([dataset.sha256, train.positions, validation.positions])
    return fit_cues(clip, spec, train, validation, recipe, workspace, sha256)


def _only_source(recipe: Recipe) -> DataSource:
    """Return the recipe's one dataset, and refuse any key that this protocol would ignore."""
    source = recipe.data[0]
    if recipe.data != (DataSource(dataset=source.dataset, **source.chosen()),):
        raise InputError(
            f"Recipe {recipe.name}: cue learning takes one [[data]], with only `dataset`. Set model.shots."
        )
    for key in ("keep_out", "augment", "teacher", "parent", "calibrate"):
        if getattr(recipe, key):
            raise InputError(f"Recipe {recipe.name}: `{key}` does not apply to cue learning. Remove it.")
    return source
