"""Training on a pretrained backbone, by LoRA or whole."""

from pathlib import Path

from sarcdemo import progress
from sarcdemo.files import validated
from sarcdemo.models.backbone.spec import BackboneSpec
from sarcdemo.runtime import hub
from sarcdemo.runtime.checkpoint import Manifest
from sarcdemo.training.learned import Learned, Workspace
from sarcdemo.training.mix import gather
from sarcdemo.training.recipe import Recipe

Spec = BackboneSpec


def learn(recipe: Recipe, workspace: Workspace) -> Learned:
    spec = validated(BackboneSpec, recipe.model, f"Recipe {recipe.name}, [model]")
    mix = gather(recipe)
    snapshot = hub.fetch(spec.base_model, spec.revision)
    if is_folder := Path(spec.base_model).expanduser().is_dir():
        spec = spec.model_copy(update={"base_model": str(snapshot.path.resolve())})
    progress.report(f"Loading {spec.base_model}")

    import torch
    from transformers.modeling_layers import GradientCheckpointingLayer

    from sarcdemo.models.backbone.model import BackboneClassifier
    from sarcdemo.runtime.devices import has_fast_bfloat16
    from sarcdemo.runtime.linear_layers import store_frozen_as
    from sarcdemo.training.processes import processes
    from sarcdemo.training.text import learn_text

    device = processes().device.type
    autocast = torch.bfloat16 if has_fast_bfloat16(device) else None
    torch.manual_seed(recipe.schedule.seed)
    frozen_on_gpu = device == "cuda" and spec.kind == "lora"
    model = BackboneClassifier(spec, snapshot, keep_int8=device == "cuda", dtype=autocast if frozen_on_gpu else None)
    if autocast:
        store_frozen_as(model, autocast)
    if device == "cpu":  # the fused kernel sets up a product for each head of each row, which short posts never repay
        model.backbone.set_attn_implementation("eager")
    if not spec.backbone_dropout:
        for layer in model.backbone.modules():
            if isinstance(layer, torch.nn.Dropout):
                layer.p = 0.0
    if workspace.compile:
        for layer in model.modules():
            if isinstance(layer, GradientCheckpointingLayer):
                layer.compile(dynamic=True)
    method = "with LoRA" if spec.kind == "lora" else "fine-tuned"
    manifest = Manifest(
        kind=spec.kind,
        summary=f"{Path(spec.base_model).name} {method} on {', '.join(mix.names)}.",
        base_model=spec.base_model,
        base_revision=None if is_folder else snapshot.revision,
        model=model.spec.model_dump(mode="json"),
    )
    return learn_text(model, manifest, mix, recipe, workspace, autocast)
