import json
import subprocess
import sys

import pytest

from sarcdemo.runtime import checkpoint
from sarcdemo.runtime.checkpoint import Calibration

OUTSIDE = """
import json, sys
sys.modules["sarcdemo"] = None  # importing it now fails
from transformers import pipeline

def scores(answers):
    return [next(each["score"] for each in answer if each["label"] == "sarcastic") for answer in answers]

folders, posts = json.load(sys.stdin)
found = {}
for folder, trust in folders.items():
    classify = pipeline("text-classification", folder, truncation=True, trust_remote_code=trust)
    found[folder] = {
        "labels": [answer["label"] for answer in classify(posts, batch_size=8)],
        "alone": scores(classify(posts, top_k=None)),
        "padded": scores(classify(posts, top_k=None, batch_size=8)),
    }
print(json.dumps(found))
"""


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """Runs the pipeline on {folder: whether to trust its code}, in one process that cannot import sarcdemo."""
    monkeypatch.setenv("HF_MODULES_CACHE", str(tmp_path / "modules"))

    def run(folders, posts):
        asked = json.dumps([folders, posts])
        done = subprocess.run([sys.executable, "-I", "-c", OUTSIDE], input=asked, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def random_checkpoint(tmp_path):
    """Makes a checkpoint whose adapters and head are random, so that its scores spread without training."""
    import torch

    from sarcdemo.models.backbone.kind import create
    from sarcdemo.models.backbone.spec import BackboneSpec
    from sarcdemo.models.kind import TrainingSetup

    def make(name, base, threshold=0.5, **spec):
        torch.manual_seed(0)
        spec = BackboneSpec(base_model=str(base), **{"targets": "all-linear", "cleaning": "social"} | spec)
        model, manifest = create(spec, TrainingSetup(texts=[], datasets="nothing", device="cpu", compile=False))
        for key, weight in checkpoint.trainable(model).items():
            if "lora_B" in key:
                torch.nn.init.normal_(weight, std=0.02)
        model.eval()
        logits = torch.tensor(model.logits(model.encode(["oh great", "the bus is late", "@a so, so fun!", "it works"])))
        scale = 1 / logits.std().item()
        manifest.calibration = Calibration(scale=scale, shift=-scale * logits.mean().item())
        manifest.threshold = threshold
        return checkpoint.write(tmp_path / "checkpoints" / name, manifest, checkpoint.trainable(model), ()).folder

    return make
