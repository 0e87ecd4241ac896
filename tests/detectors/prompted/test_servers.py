"""How the vendors and the compatible servers differ, in what they take and in how they fail."""

import json

import pytest

from sarcdemo.core import Post
from sarcdemo.detectors import registry
from sarcdemo.detectors.prompted import calls
from sarcdemo.errors import UnavailableError
from sarcdemo.predicting import prediction_cache
from tests.support.stub_api import TRICKLES, Fails, Raw, Says

POSTS = [f"Great, delay number {number}." for number in range(100)]
both = pytest.mark.parametrize("name", ["openai/m", "anthropic/m"])


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(calls, "FIRST_WAIT_SECONDS", 0.001)


def ask(name="openai/m"):
    return registry.load(name).predict(POSTS[:1])[0]


def sent(body, status=200):
    return Raw(json.dumps(body), status=status)


def gemini(status, message, **more):
    return sent([{"error": {"code": status, "message": message, **more}}], status)


def anthropic(status, code):
    return sent({"type": "error", "error": {"message": "No.", "details": {"error_code": code}}}, status)


def completion(choice, **more):
    return sent({"model": "m", "choices": [choice], **more})


def test_thinking_is_off_unless_asked_for(stub_api, configure):
    def settings_sent():
        ask("openai/m"), ask("anthropic/m")
        return stub_api.calls[-2].body.get("reasoning_effort"), stub_api.calls[-1].body.get("thinking")

    assert settings_sent() == ("none", {"type": "disabled"})
    configure('[api]\nreasoning_effort = "low"')
    assert settings_sent() == ("low", {"type": "disabled"})
    configure("[api]\nthinking = true")
    assert settings_sent() == (None, None)


@pytest.mark.parametrize(
    ("name", "parameter", "rejection"),
    [
        ("openai/m", "reasoning_effort", Fails(400, "Unsupported value: 'none'.", param="reasoning_effort")),
        ("openai/m", "reasoning_effort", Fails(400, "Reasoning is mandatory and cannot be disabled.")),
        ("anthropic/m", "thinking", Fails(400, '"thinking.type.disabled" is not supported for this model.')),
        ("openai/m", "seed", gemini(400, 'Invalid JSON payload received. Unknown name "seed": Cannot find field.')),
        ("openai/m", "logprobs", gemini(400, "Logprobs is not enabled for models/m")),
        (
            "openai/m",
            "seed",
            sent({"message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"]}]}}, 422),
        ),
    ],
)
def test_a_model_that_rejects_a_parameter_is_asked_without_it(stub_api, name, parameter, rejection):
    stub_api.reply = lambda call: rejection if parameter in call.body else "sarcastic"
    predictions = registry.load(name).predict(POSTS[:3])
    assert all(each.label and parameter in each.extras["rejected_parameters"] for each in predictions)
    assert len(stub_api.calls) == 1 + 3


def test_an_effort_that_the_user_chose_is_never_dropped(stub_api, configure):
    configure('[api]\nreasoning_effort = "high"')
    stub_api.reply = gemini(400, "Unknown name reasoning_effort")
    with pytest.raises(UnavailableError, match=r"api\.reasoning_effort"):
        ask()


def test_a_server_that_lists_fewer_tokens_still_gives_a_score(stub_api):
    answer = Says("sarcastic", first_token={"sar": 0.75, "non": 0.25})
    stub_api.reply = lambda call: Fails(400, "top_logprobs must be <= 5") if call.body["top_logprobs"] > 5 else answer
    assert ask().score == pytest.approx(0.75)


def test_the_reply_limit_goes_by_the_name_that_the_server_obeys(stub_api):
    ask()
    assert stub_api.calls[-1].body["max_tokens"] == 1024  # Ollama ignores the newer name
    stub_api.script(Fails(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.", param="max_tokens"))
    assert ask().status == "ok"
    assert stub_api.calls[-1].body["max_completion_tokens"] == 1024 and "max_tokens" not in stub_api.calls[-1].body


@pytest.mark.parametrize(
    ("name", "fault", "words"),
    [
        ("anthropic/m", anthropic(429, "enforced_spend_limit_reached"), "spending limit"),
        ("anthropic/m", Fails(400, "You have reached your specified API usage limits."), "spending limit"),
        ("anthropic/m", anthropic(400, "organization_on_hold"), "on hold"),
        ("openai/m", Fails(400, "Invalid model: m"), "has no model"),
        ("openai/m", Fails(400, "m is not a valid model ID"), "has no model"),
        ("openai/m", gemini(400, "API key not valid. Please pass a valid API key."), "rejected the API key"),
        ("openai/m", gemini(429, "Quota exceeded.", details=[{"quotaId": "RequestsPerDay"}]), "today"),
        ("openai/m", gemini(429, "Quota exceeded.", details=[{"retryDelay": "3600s"}]), "60 minutes"),
        ("openai/m", sent({"error": {"code": 402, "message": "Insufficient credits"}}), "out of credit"),
    ],
)
def test_a_fault_that_no_retry_can_cure_costs_one_call(stub_api, name, fault, words):
    stub_api.reply = fault
    with pytest.raises(UnavailableError, match=words):
        registry.load(name).predict(POSTS)
    assert len(stub_api.calls) == 1


@both
def test_an_unknown_rejection_stops_the_run_only_if_any_request_would_get_it(stub_api, configure, name):
    configure("[api]\nconcurrency = 1")
    stub_api.reply = Fails(400, "Your region is not served.")
    with pytest.raises(UnavailableError, match="region is not served"):
        registry.load(name).predict(POSTS)
    assert len(stub_api.calls) < 10
    stub_api.reply = lambda call: Fails(400, "Inspection failed.") if "delay" in call.prompt else "OK"
    assert [each.status for each in registry.load(name).predict(POSTS[:12])] == ["error"] * 12


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (sent({"error": {"code": 429, "message": "Rate limit exceeded"}}), "rate-limiting"),
        (completion({"finish_reason": "error", "message": {"content": "sarcastic"}}), "Try again"),
        (completion({"finish_reason": "error", "error": {"code": 503, "message": "Provider down"}}), "Provider down"),
    ],
)
def test_an_error_inside_http_200_is_that_error(stub_api, fault, words):
    stub_api.script(fault)
    assert (ask().status, len(stub_api.calls)) == ("ok", 2)
    stub_api.reply = fault
    assert words in ask().message


def test_content_may_come_in_parts_and_thinking_may_be_counted_only_in_the_total(stub_api):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hollow praise."}]}
    message = {"content": [thought, {"type": "text", "text": "Sarcastic"}]}
    usage = {"prompt_tokens": 50, "completion_tokens": 2, "total_tokens": 90}
    stub_api.reply = completion({"finish_reason": "stop", "message": message}, usage=usage)
    prediction = ask()
    assert (prediction.label, prediction.reasoning, prediction.output_tokens) == ("sarcastic", "Hollow praise.", 40)


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (Fails(400, "Could not finish the message because max_tokens or model output limit was reached."), "truncated"),
        (completion({"finish_reason": "model_length", "message": {"content": "It is"}}), "truncated"),
        (completion({"finish_reason": "content_filter: PROHIBITED_CONTENT"}), "refused"),
        (Fails(429, "Request too large for m on tokens per min."), "error"),
    ],
)
def test_a_fault_of_one_post_is_not_retried(stub_api, answer, status):
    stub_api.reply = answer
    assert (ask().status, len(stub_api.calls)) == (status, 1)


@both
@pytest.mark.timeout(30)
def test_the_time_out_is_for_the_whole_call(stub_api, configure, name):
    configure("[api]\ntimeout_seconds = 0.3")
    stub_api.reply = TRICKLES
    assert "timeout_seconds" in ask(name).message


def labels(name, count):
    return [
        each.label
        for each in prediction_cache.predict_stored(registry.load(name), [Post(text) for text in POSTS[:count]])
    ]


@pytest.mark.parametrize("listing", [lambda name: {"id": name}, lambda name: {"id": "m", "root": name}])
def test_an_endpoint_that_lists_another_model_is_asked_afresh(stub_api, configure, listing):
    configure(f'[endpoints.lab]\nbase_url = "{stub_api.openai_url}"\nmodel = "m"')
    for weights, label in [("old", "sarcastic"), ("new", "non-sarcastic"), ("old", "sarcastic")]:
        stub_api.models, stub_api.reply = [listing(weights)], Says(label, model=weights)
        assert labels("lab", 2) == [label] * 2
    stub_api.models = None  # as when it is switched off, and a run is scored again
    assert (labels("lab", 2), len(stub_api.calls)) == (["sarcastic"] * 2, 4)


@both
def test_the_answers_of_two_models_behind_one_name_are_never_mixed(stub_api, name):
    stub_api.reply = Says("sarcastic", model="m-march")
    before = registry.load(name).fingerprint
    assert labels(name, 2) == ["sarcastic"] * 2
    assert registry.load(name).fingerprint == before
    stub_api.reply = Says("non-sarcastic", model="m-june")
    with pytest.raises(UnavailableError, match="m-june"):
        labels(name, 3)
    assert labels(name, 3) == ["non-sarcastic"] * 3
    assert [each.label for each in prediction_cache.recall(before, None, [Post(POSTS[1]), Post(POSTS[2])])] == [
        "sarcastic",
        None,
    ]


def test_a_single_verdict_from_a_new_model_has_a_new_fingerprint(stub_api):
    stub_api.script(Says("sarcastic", model="m-march"), Says("sarcastic", model="m-june"))
    detector, seen = registry.load("openai/m"), set()
    for _ in range(2):
        assert detector.predict(POSTS[:1])[0].status == "ok"
        seen.add(detector.fingerprint)
    assert len(seen) == 2
