"""A kind of model that is one module, as CONTRIBUTING.md describes, and one line in the table."""

from typing import Literal

from sarcdemo.detectors import registry
from sarcdemo.models.kind import TextKind
from sarcdemo.models.registry import KINDS
from sarcdemo.runtime.checkpoint import Manifest
from sarcdemo.settings.section import Section
from sarcdemo.training import run
from sarcdemo.training.recipe import Recipe


class BagSpec(Section):
    kind: Literal["bag"]
    max_tokens: int = 500


def build(spec):
    import torch

    from sarcdemo.models.text_model import Encoded, TextModel

    class BagOfBytes(TextModel):
        def __init__(self):
            super().__init__()
            self.weights = torch.nn.Parameter(torch.zeros(256))

        def encode(self, texts):
            rows = [list(text.encode()) or [0] for text in texts]
            return [Encoded(row[: spec.max_tokens], len(row) > spec.max_tokens) for row in rows]

        def forward(self, ids, mask):
            return (self.weights[ids] * mask).sum(1)

    return BagOfBytes()


def create(spec, setup):
    return build(spec), Manifest(kind="bag", summary=f"A bag of bytes, on {setup.datasets}.", model=spec.model_dump())


def load(spec, checkpoint):
    checkpoint.restore(model := build(spec))
    return model.eval()


def test_a_new_kind_trains_and_predicts_with_no_other_change(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "bag", TextKind(BagSpec, create, load))
    rows = "".join(f"post {number} {'!!!,1' if number % 2 else '...,0'}\n" for number in range(100))
    (data := tmp_path / "marks.csv").write_text(f"text,label\n{rows}")
    schedule = {"epochs": 3, "learning_rate": 0.1}
    run.train(Recipe(name="bag", model={"kind": "bag"}, data=[{"dataset": str(data)}], schedule=schedule))
    found = registry.load("bag").predict(["post !!!", "post ..."])
    assert [each.label for each in found] == ["sarcastic", "non-sarcastic"]
