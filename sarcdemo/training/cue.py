"""The few-shot protocol for cue learning and its baselines."""

from sarcdemo.models.clip import weights
from sarcdemo.models.clip.spec import CueSpec
from sarcdemo.training.cue_shots import load_shots, only_source
from sarcdemo.training.learned import Learned, Workspace
from sarcdemo.training.recipe import Recipe


def learn(spec: CueSpec, recipe: Recipe, workspace: Workspace) -> Learned:
    source = only_source(recipe, "cue learning", "calibrate")
    clip = weights.fetch(spec.base_model or weights.default_clip())  # first, so that no data is fetched in vain
    train, validation, sha256 = load_shots(source, spec, recipe.schedule.seed)

    from sarcdemo.training.cue_fit import fit_cues

    return fit_cues(clip, spec, train, validation, recipe, workspace, sha256)
