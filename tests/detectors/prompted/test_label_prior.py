"""A local model's score is corrected for the label that it leans to."""

import math
from dataclasses import replace
from statistics import fmean

import pytest

from sarcdemo.core import Options, Post
from sarcdemo.data import catalog
from sarcdemo.data.datasets.duplicates import row_key, row_keys
from sarcdemo.detectors import registry
from sarcdemo.detectors.prompted.label_prior import REFERENCE_POSTS, log_odds_of
from sarcdemo.detectors.prompted.local_model import LocalModel
from sarcdemo.evaluation.suite import load_suite
from sarcdemo.predicting.prediction_cache import predict_stored

POSTS = [Post(post.text) for post in REFERENCE_POSTS]


@pytest.fixture
def load(tiny_decoder):
    return lambda mode="zero-shot", **options: registry.load(f"hf/{tiny_decoder}", Options(mode, **options))


def test_a_model_that_gives_one_label_to_everything_gives_both_once_corrected(load):
    raw, corrected = predict_stored(load(correct_prior=False), POSTS), predict_stored(load(), POSTS)
    assert (len({each.label for each in raw}), len({each.label for each in corrected})) == (1, 2)
    assert "uncorrected" not in raw[0].extras
    for before, after in zip(raw, corrected, strict=True):
        assert after.extras["uncorrected"] == {"label": before.label, "score": pytest.approx(before.score, rel=1e-3)}


@pytest.mark.parametrize("context", [(), ("Is it here?",)])
def test_the_prior_is_the_mean_log_odds_of_posts_in_the_same_form(load, context):
    reference = [post if context else replace(post, context=()) for post in REFERENCE_POSTS]
    prior = fmean(map(log_odds_of, load(correct_prior=False).predict(reference)))
    (prediction,) = load().predict([Post("hi", context=context)])
    assert prediction.score == pytest.approx(1 / (1 + math.exp(prior - log_odds_of(prediction))), abs=1e-3)
    assert prediction.extras["label_prior"] == pytest.approx(1 / (1 + math.exp(-prior)), rel=1e-3)


def test_it_is_measured_once_for_each_mode_and_never_for_written_replies(load, monkeypatch):
    scored, score = [], LocalModel.log_likelihoods
    monkeypatch.setattr(
        LocalModel,
        "log_likelihoods",
        lambda self, prompts, *rest: scored.extend(prompts) or score(self, prompts, *rest),
    )
    for mode in ("zero-shot", "headline", "zero-shot", "headline"):
        load(mode).predict(["hi"])
    load(generate=True).predict(["hi"])
    assert len(scored) == 4 + 2 * len(REFERENCE_POSTS)
    assert load(generate=True).fingerprint == load(generate=True, correct_prior=False).fingerprint


def test_no_reference_post_is_a_test_row():
    assert not {row_key(post.text) for post in REFERENCE_POSTS} & row_keys(catalog.load("starter").test)


@pytest.mark.parametrize("name", ["sarcasmbench", "sarcasmbench-small", "lora-paper", "lora-paper-small"])
def test_the_papers_suites_are_uncorrected(name):
    assert not load_suite(name).correct_prior
