"""What a trained model does on CUDA, as far as a CPU can show it. tests/gpu has the rest."""

from types import SimpleNamespace

import pytest
import torch

from sarcdemo.core import Options, Post
from sarcdemo.detectors import registry
from sarcdemo.evaluation.measured import measured
from sarcdemo.runtime import devices
from tests.support.tiny_models import toy_rows

TEXTS = [text for text, _ in toy_rows()[:16]]


def pretend_cuda(monkeypatch, has_bfloat16=True):
    """Take CUDA's choices, while the model stays on the CPU."""
    monkeypatch.setattr(devices, "uses_cuda", lambda _: True)
    monkeypatch.setattr(devices, "has_fast_bfloat16", lambda _: has_bfloat16)
    monkeypatch.setattr("sarcdemo.models.backbone.model.pack_for_cpu", lambda _: None)


def test_bfloat16_moves_scores_a_little_and_never_shares_stored_answers(tiny_checkpoint, monkeypatch):
    name = str(tiny_checkpoint)
    on_cpu = registry.load(name)
    fingerprint, scores = on_cpu.fingerprint, [prediction.score for prediction in on_cpu.predict(TEXTS)]
    pretend_cuda(monkeypatch, has_bfloat16=False)
    assert registry.load(name).fingerprint == fingerprint

    pretend_cuda(monkeypatch)
    lowered = registry.load(name)
    assert lowered.fingerprint != fingerprint and not lowered.truncating_fingerprint
    found = [prediction.score for prediction in lowered.predict(TEXTS)]
    assert found != scores and found == pytest.approx(scores, abs=0.01)
    kept = registry.load(name, Options(float32=True))
    assert kept.fingerprint == fingerprint and [prediction.score for prediction in kept.predict(TEXTS)] == scores


def test_shipped_scores_still_show_on_a_gpu(monkeypatch):
    on_cpu = measured("general")
    pretend_cuda(monkeypatch)
    assert on_cpu and measured("general") == on_cpu


def test_batches_and_chunks_grow_with_a_card(tiny_checkpoint, monkeypatch):
    def tokens(gibibytes):
        card = SimpleNamespace(total_memory=gibibytes * 2**30)
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: card)
        return devices.batch_tokens("cuda:0")

    posts = [Post(f"post {number}") for number in range(300)]
    assert len(list(registry.load(str(tiny_checkpoint)).stream(posts))) == 2
    pretend_cuda(monkeypatch, has_bfloat16=False)
    assert len(list(registry.load(str(tiny_checkpoint)).stream(posts))) == 1
    assert devices.batch_tokens("cpu") < tokens(4) < tokens(24) < tokens(80) == tokens(140)
