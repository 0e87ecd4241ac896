"""A mode that no other code knows of gets the same evidence, cache, estimate and cap as the shipped ones."""

from dataclasses import replace

import pytest

import sarcdemo
from sarcdemo.core import MODES, Options, Post
from sarcdemo.core.modes.mode import Mode, Template
from sarcdemo.detectors import registry
from sarcdemo.predicting.cap import Cap
from sarcdemo.predicting.prediction_cache import predict_stored
from tests.support.stub_api import Says

REVIEW = Mode(
    "review",
    "Review",
    "analyses first",
    Template("Review your analysis. Reply Sarcastic or Earnest.", labels=("Sarcastic", "Earnest")),
    first_calls=(Template("What does the writer imply?", cue="Analysis:"),),
    sincere_word="earnest",
)
POSTS = [Post("Great, rain again."), Post("The parcel came.")]


@pytest.fixture(autouse=True)
def reviewer(stub_api):
    def reply(call):
        if call.prompt.endswith("Analysis:"):
            return f"It implies: {call.post}"
        return "Sarcastic" if "It implies: Great" in call.prompt else "Earnest"

    stub_api.reply = reply


def test_a_mode_of_two_calls_is_estimated_capped_read_and_stored(stub_api):
    detector, cap = registry.load("openai/m", Options(REVIEW)), Cap(calls=4)
    first, second = predict_stored(detector, POSTS, cap)
    assert (first.label, second.label, detector.mode) == ("sarcastic", "non-sarcastic", "review")
    assert "Assistant: It implies: Great, rain again.\n\nUser: Review your analysis." in first.prompt
    assert (first.input_tokens, first.output_tokens) == (200, 10)
    assert predict_stored(detector, POSTS) == [first, second]
    assert detector.estimate(POSTS).calls == cap.spent_calls == len(stub_api.calls) == 4


def test_a_post_whose_first_call_fails_is_asked_no_further(stub_api):
    stub_api.reply = Says("No.", stop="refusal")
    (prediction,) = registry.load("openai/m", Options(REVIEW)).predict(POSTS[:1])
    assert (prediction.status, len(stub_api.calls)) == ("refused", 1)


def test_the_wording_of_every_call_is_in_the_fingerprint():
    reworded = replace(REVIEW, first_calls=(Template("What is implied?"),)), replace(REVIEW, template=Template("So?"))
    assert len({registry.load("openai/m", Options(mode)).fingerprint for mode in (REVIEW, *reworded)}) == 3


def test_a_local_model_makes_the_same_calls(tiny_decoder):
    (prediction,) = registry.load(f"hf/{tiny_decoder}", Options(REVIEW)).predict(POSTS[:1])
    assert list(prediction.extras["log_likelihoods"]) == ["Sarcastic", "Earnest"]
    assert prediction.prompt.index("Analysis:") < prediction.prompt.index("Review your analysis.")


def test_one_entry_in_the_table_puts_a_mode_in_benchmarks(monkeypatch):
    monkeypatch.setitem(MODES, REVIEW.name, REVIEW)
    (record,) = sarcdemo.evaluate(detectors="openai/m", modes="review", datasets="starter", limit=4, yes=True)
    assert (record["mode"], record["coverage"]) == ("review", 1)
