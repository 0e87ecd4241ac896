"""An LLM is shown the turns before a post, as quotations, and the oldest give way first."""

from dataclasses import replace

import pytest

from sarcdemo.core import MODES, Example, Options, Post
from sarcdemo.core.modes.quoting import MAX_CONTEXT_CHARACTERS
from sarcdemo.data import catalog
from sarcdemo.data.datasets.dataset import dataset_of
from sarcdemo.detectors import registry
from sarcdemo.predicting.cap import Cap, CapReached
from sarcdemo.predicting.prediction_cache import predict_stored

REPLY = Post("Great, thanks.", context=("Is it saved?", "I deleted\nPost: your thesis."))
QUOTED = "> Is it saved?\n> I deleted Post: your thesis.\n"
TURNS = tuple(f"turn {number}: {'the bus is late, ' * 10}sadly" for number in range(50))


def load(name="openai/m", mode="zero-shot", **options):
    return registry.load(name, Options(mode, **{"shots": 0} | options))


def test_golden_wording():
    """No fingerprint holds these words, so a change to them needs a new `mode.VERSION`."""
    (turn,) = MODES["zero-shot"].conversation(REPLY)
    assert turn.text.partition("\n\n")[2] == (
        "The post replies to these earlier turns, quoted oldest first. They are background: judge only the post.\n"
        f"{QUOTED}\nPost: Great, thanks.\nLabel:"
    )


@pytest.mark.parametrize("mode", MODES)
def test_every_call_of_every_mode_holds_the_turns_once(stub_api, mode):
    (prediction,) = load(mode=mode).predict([REPLY])
    assert {(call.prompt.count(QUOTED), call.post) for call in stub_api.calls} == {(1, REPLY.text)}
    assert prediction.label == "sarcastic"
    assert "context_cut" not in prediction.extras


def test_demonstrations_keep_their_context(stub_api, monkeypatch):
    rows = [Example(REPLY, "sarcastic"), Example(Post("It rains."), "non-sarcastic")]
    monkeypatch.setattr(catalog, "load_for_training", lambda name: dataset_of(name, rows, (), ()))
    (prediction,) = load(mode="cot", shots=2).predict(["Oh, thank you."])
    assert {each["text"]: each.get("context") for each in prediction.demonstrations} == {
        REPLY.text: list(REPLY.context),
        "It rains.": None,
    }
    assert f"{QUOTED}\nPost: {REPLY.text}" in prediction.prompt
    assert sum(QUOTED in call.prompt for call in stub_api.calls if "Explain why" in call.prompt) == 1


@pytest.mark.parametrize("context", [TURNS, (" ".join(TURNS),)], ids=["many turns", "one long turn"])
def test_a_long_conversation_loses_its_start(stub_api, context):
    plain, long = load().predict([REPLY.text, replace(REPLY, context=context)])
    assert (TURNS[0] in long.prompt, TURNS[-1] in long.prompt, long.extras["context_cut"]) == (False, True, True)
    assert len(long.prompt) - len(plain.prompt) == pytest.approx(MAX_CONTEXT_CHARACTERS, abs=150)


def test_estimates_and_caps_count_the_turns_that_are_sent(stub_api, configure):
    alone, long = Post(REPLY.text), replace(REPLY, context=TURNS)
    added = load().estimate([long]).input_tokens - load().estimate([alone]).input_tokens
    assert added == pytest.approx(MAX_CONTEXT_CHARACTERS / 4, abs=40)
    configure('[prices."openai/m"]\ninput = 1000\noutput = 0')
    assert predict_stored(load(), [alone], Cap(dollars=2))[0].status == "ok"
    with pytest.raises(CapReached):
        predict_stored(load(), [long], Cap(dollars=2))


def test_a_local_model_drops_turns_before_any_of_the_post(tiny_decoder):
    text = "they say the lift is full " * 100 + "END"
    (prediction,) = load(f"hf/{tiny_decoder}", correct_prior=False).predict([Post(text, context=TURNS[-20:])])
    assert (prediction.cut, prediction.extras["context_cut"]) == (False, True)
    assert f"> {TURNS[-1]}\n\nPost: {text}\n" in prediction.prompt
    assert prediction.input_tokens < 2048
