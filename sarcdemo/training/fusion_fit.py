"""Trains a fusion model's heads, and its encoders unless they are frozen."""

import tempfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from sarcdemo import progress
from sarcdemo.core import SARCASTIC, digest
from sarcdemo.models.fusion.inference import build_model, logits
from sarcdemo.models.fusion.model import Batch, FusionModel
from sarcdemo.models.fusion.spec import FusionSpec
from sarcdemo.models.fusion.weights import Pretrained
from sarcdemo.models.pixels import POSTS_AT_ONCE, PROBE_TEXTS, probe_posts
from sarcdemo.runtime.checkpoint import Manifest, Probe, text_hash, trainable
from sarcdemo.runtime.devices import by_length
from sarcdemo.training.calibration import calibrate
from sarcdemo.training.cue_shots import Shots, check_both_labels, training_data
from sarcdemo.training.learned import Learned, Workspace
from sarcdemo.training.loop import Rows, fit
from sarcdemo.training.processes import processes
from sarcdemo.training.recipe import Recipe

TOKENS_OF_A_POST = 128  # roughly, with its picture; it sets how many posts the loop runs at once


def fit_fusion(
    pretrained: Pretrained,
    spec: FusionSpec,
    train: Shots,
    validation: Shots,
    recipe: Recipe,
    workspace: Workspace,
    sha256: str,
) -> Learned:
    schedule = recipe.schedule
    torch.manual_seed(schedule.seed)
    model = build_model(spec, pretrained).to(processes().device)
    learning, checking = (_Posts(shots, model, spec.frozen, workspace.folder) for shots in (train, validation))
    base, picture = pretrained.base, pretrained.picture
    encoders = [base, picture] if picture else [base]
    state_file = workspace.state_file(digest([sha256, *(each.revision for each in encoders)])[:12])
    shares = {"encoders": spec.encoder_learning_rate / schedule.learning_rate}
    history = fit(model, lambda _: learning.rows, checking.rows, schedule, state_file, rate_shares=shares)

    data = training_data(recipe, len(learning.texts), sha256)
    on = f"{'frozen' if spec.frozen else 'fine-tuned'} {' and '.join(Path(each.name).name for each in encoders)}"
    manifest = Manifest(
        kind=recipe.kind,
        summary=f"{model.title}, on {on}; trained on {data.rows:,} posts of {data.dataset}.",
        base_model=base.name,
        base_revision=base.revision,
        model={"spec": spec.model_dump(mode="json")},
        data=[data],
        history=history,
    )
    if picture:
        manifest.model |= {"picture_model": picture.name, "picture_revision": picture.revision}
    if recipe.calibrate:
        manifest.calibration = calibrate(checking.logits(), checking.rows.targets, [data.dataset] * len(checking.texts))
    scores = map(manifest.score, logits(model, probe_posts(PROBE_TEXTS)))
    manifest.probes = [Probe(text=text, score=round(p, 4)) for text, p in zip(PROBE_TEXTS, scores, strict=True)]
    return Learned(manifest, trainable(model), [text_hash(text) for text in learning.texts if text.strip()])


class _Posts:
    """Posts as the model takes them, kept on disk: their inputs or, encoded once, the frozen encoders' features."""

    def __init__(self, shots: Shots, model: FusionModel, frozen: bool, folder: Path) -> None:
        self.model = model
        self.texts: list[str] = []
        labels: list[str] = []
        readable = (example for example in shots if example.post.image)  # the dataset has named the damaged ones
        with tempfile.TemporaryFile(dir=folder) as file:
            while examples := list(islice(readable, POSTS_AT_ONCE)):
                progress.report("Reading the posts", len(labels), len(shots.positions))
                inputs = model.inputs([example.post for example in examples])
                records = _as_records(model.encode(inputs) if frozen else inputs)
                file.write(records.tobytes())
                self.texts += [example.post.text for example in examples]
                labels += [example.label for example in examples]
            check_both_labels(labels)
            file.flush()
            self._records = np.memmap(file, records.dtype, "r", shape=len(labels))
        self.rows = Rows([float(label == SARCASTIC) for label in labels], [TOKENS_OF_A_POST] * len(labels), self._at)

    @torch.no_grad()
    def logits(self) -> list[float]:
        return by_length(self.rows.lengths, lambda positions: self.model(**self._at(positions)).tolist())

    def _at(self, positions: Sequence[int]) -> Batch:
        records = self._records[list(positions)]
        return {
            name: torch.from_numpy(records[name].copy()).to(self.model.device) for name in records.dtype.names or ()
        }


def _as_records(batch: Batch) -> np.ndarray:
    arrays = {name: tensor.cpu().numpy() for name, tensor in batch.items()}
    fields = [(name, array.dtype, array.shape[1:]) for name, array in arrays.items()]
    return np.array(list(zip(*arrays.values(), strict=True)), np.dtype(fields, align=True))
