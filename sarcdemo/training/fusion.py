"""Gathers the posts and the encoders for Multi-view CLIP or ResNet+BERT, and trains the model."""

from sarcdemo.models.fusion import weights
from sarcdemo.models.fusion.spec import FusionSpec
from sarcdemo.training.cue_shots import load_shots, only_source
from sarcdemo.training.learned import Learned, Workspace
from sarcdemo.training.recipe import Recipe


def learn(spec: FusionSpec, recipe: Recipe, workspace: Workspace) -> Learned:
    source = only_source(recipe, recipe.kind)
    pretrained = weights.fetch(spec)  # first, so that no data is fetched in vain
    train, validation, sha256 = load_shots(source, spec, recipe.schedule.seed)

    from sarcdemo.training.fusion_fit import fit_fusion

    return fit_fusion(pretrained, spec, train, validation, recipe, workspace, sha256)
