import pytest

import sarcdemo
from sarcdemo.runtime.model_cache import MODELS
from sarcdemo.training.run import train
from tests.support.tiny_models import toy_recipe, write_labelled

POSTS = ["oh great, the bus is late", "i heard, the bus is late"]


def scores(name):
    return [prediction.score for prediction in sarcdemo.load(name).predict(POSTS)]


def test_an_llm_and_its_lora_hold_one_backbone_and_answer_as_they_do_apart(tiny_decoder, tmp_path, monkeypatch):
    monkeypatch.setenv("SARCDEMO_DEVICE", "cpu")
    tuned = train(toy_recipe(tiny_decoder, write_labelled(tmp_path / "toy.csv"))).folder
    names = [f"hf/{tiny_decoder}", tuned]
    apart = []
    for name in names:
        MODELS.clear()
        apart += scores(name)

    MODELS.clear()
    assert [score for name in names for score in scores(name)] == pytest.approx(apart, abs=1e-6)
    prompted, classifier = (MODELS.get(key, load=None) for key in MODELS.loaded())
    published = {id(weight) for weight in prompted.model.base_model.parameters()}
    assert published and published < {id(weight) for weight in classifier.parameters()}
