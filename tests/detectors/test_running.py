"""Batches, the memory budget, and several detectors at once."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarcdemo.core import Post
from sarcdemo.errors import UnavailableError
from sarcdemo.predicting.compare import compare, plan
from sarcdemo.runtime import hub
from sarcdemo.runtime.devices import by_length
from sarcdemo.runtime.model_cache import ModelCache


@given(st.lists(st.integers(1, 60)), st.integers(60, 400))
def test_batches_keep_the_order_and_shrink_until_they_fit(lengths, memory):
    def run(batch):
        if len(batch) * max(lengths[position] for position in batch) > memory:
            raise RuntimeError("CUDA out of memory")
        return batch

    assert by_length(lengths, run, 1000) == list(range(len(lengths)))


def test_the_least_recently_used_model_is_unloaded(home):
    (home / "sarcdemo.toml").write_text("memory_budget_gb = 2.5")
    cache = ModelCache()
    for key in "abac":
        cache.get(key, object, lambda _: 10**9)
    assert cache.loaded() == ["a", "c"]


def test_threads_get_the_same_load():
    cache = ModelCache()
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: cache.get("a", object, lambda _: 1), range(32)))) == 1


def test_one_failing_detector_does_not_block_the_others():
    cells = plan(["openai/any", "baseline/always"], ["zero-shot", "headline"])
    verdicts = [verdict for _, verdict in sorted(compare(Post("Lovely."), cells), key=lambda pair: pair[0])]
    assert [(verdict.mode, verdict.prediction.status) for verdict in verdicts] == [
        ("zero-shot", "error"),
        ("headline", "error"),
        (None, "ok"),
    ]
    assert "OPENAI_API_KEY" in verdicts[0].prediction.message


def test_a_model_without_its_head_is_refused_rather_than_made_up(tiny_encoder):
    from transformers import AutoModelForSequenceClassification

    with pytest.raises(UnavailableError, match="has no weight classifier"):
        hub.load_pretrained(AutoModelForSequenceClassification, hub.fetch(str(tiny_encoder)))
