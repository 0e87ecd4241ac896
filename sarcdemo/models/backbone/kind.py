"""Creates a classifier on a pretrained backbone for training, and loads a trained one."""

from pathlib import Path
from typing import TYPE_CHECKING

from sarcdemo import progress
from sarcdemo.models.backbone.spec import BackboneSpec
from sarcdemo.models.kind import TextKind, TrainingSetup
from sarcdemo.runtime import hub
from sarcdemo.runtime.checkpoint import Checkpoint, Manifest

if TYPE_CHECKING:
    from sarcdemo.models.text_model import TextModel


def create(spec: BackboneSpec, setup: TrainingSetup) -> tuple["TextModel", Manifest]:
    from sarcdemo.models.backbone.model import for_training

    snapshot = hub.fetch(spec.base_model, spec.revision)
    if is_folder := Path(spec.base_model).expanduser().is_dir():
        spec = spec.model_copy(update={"base_model": str(snapshot.path.resolve())})
    progress.report(f"Loading {spec.base_model}")
    model = for_training(spec, snapshot, setup.device, setup.compile)
    method = "with LoRA" if spec.kind == "lora" else "fine-tuned"
    return model, Manifest(
        kind=spec.kind,
        summary=f"{Path(spec.base_model).name} {method} on {setup.datasets}.",
        base_model=spec.base_model,
        base_revision=None if is_folder else snapshot.revision,
        model=model.spec.model_dump(mode="json"),
    )


def load(spec: BackboneSpec, checkpoint: Checkpoint) -> "TextModel":
    from sarcdemo.models.backbone.model import BackboneClassifier

    model = BackboneClassifier(spec, hub.fetch(spec.base_model, checkpoint.manifest.base_revision))
    checkpoint.restore(model)
    return model.freeze()


BACKBONE = TextKind(BackboneSpec, create, load)
