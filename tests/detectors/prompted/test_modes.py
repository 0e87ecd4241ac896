"""A mode that no other code knows of gets the same evidence, cache, estimate and cap as the shipped ones."""

from dataclasses import replace

import pytest

import sarcdemo
from sarcdemo.core import MODES, Options, Post
from sarcdemo.core.modes.mode import Mode, Template
from sarcdemo.detectors import registry
from sarcdemo.predicting.cap import Cap, CapReached
from sarcdemo.predicting.prediction_cache import predict_stored
from tests.support.stub_api import Fails, Says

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


@pytest.mark.parametrize(("mode", "calls"), [("contradiction", 1), ("pragmatic", 2)])
@pytest.mark.parametrize("name", ["openai/m", "anthropic/m"])
def test_the_later_methods_keep_their_steps_as_evidence(stub_api, name, mode, calls):
    stub_api.reply = lambda call: (
        "They hate rain." if call.prompt.endswith("Analysis:") else "A clash.\nAnswer: sarcastic"
    )
    detector = registry.load(name, Options(mode))
    (prediction,) = detector.predict(POSTS[:1])
    assert (prediction.label, prediction.reasoning) == ("sarcastic", "A clash.")
    assert prediction.extras.get("first_replies", []) == ["They hate rain."] * (calls - 1)
    assert detector.estimate(POSTS[:1]).calls == len(stub_api.calls) == calls


def test_a_stopped_run_does_not_pay_for_first_calls_again(stub_api, home):
    detector = registry.load("openai/m", Options(REVIEW))
    with pytest.raises(CapReached):
        predict_stored(detector, POSTS, Cap(calls=2))
    assert detector.estimate(POSTS).calls == 2
    stub_api.script(Fails(400))
    assert sorted(each.status for each in predict_stored(detector, POSTS)) == ["error", "ok"]
    resumed = predict_stored(detector, POSTS)
    assert [(each.label, each.input_tokens) for each in resumed] == [("sarcastic", 200), ("non-sarcastic", 200)]
    assert sum(call.prompt.endswith("Analysis:") for call in stub_api.calls) == 2
    assert not list((home / "reasoning").iterdir())


def test_a_post_that_is_only_looked_at_leaves_no_analysis_on_disk(stub_api, home):
    stub_api.script("They hate rain.", Fails(400))
    assert registry.load("openai/m", Options(REVIEW)).predict(POSTS[:1])[0].status == "error"
    assert not list(home.glob("reasoning/*"))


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
