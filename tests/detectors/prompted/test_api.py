"""Both real SDKs against the loopback stub."""

import base64
import io
import threading
import time

import pytest
from PIL import Image

from sarcdemo import progress
from sarcdemo.core import MODES, Estimate, Options, Post
from sarcdemo.detectors import registry
from sarcdemo.detectors.picture_words import reading_pictures
from sarcdemo.detectors.prompted import calls
from sarcdemo.errors import Cancelled, UnavailableError
from sarcdemo.predicting import cost
from tests.support.stub_api import DROPS, HANGS, Fails, Raw, Says, by_keyword

POSTS = [f"{'Great' if number % 3 else 'Noted'}, delay number {number}." for number in range(60)]
both = pytest.mark.parametrize("name", ["openai/m", "anthropic/m"])


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(calls, "FIRST_WAIT_SECONDS", 0.001)


def ask(name, post="Great, rain again.", **options):
    return registry.load(name, Options(**options)).predict([post])[0]


@both
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_answers_with_its_evidence(stub_api, name, mode):
    posts = ["Great, rain again.", "The parcel came."]
    first, second = registry.load(name, Options(mode, shots=0)).predict(posts)
    assert (first.label, second.label) == ("sarcastic", "non-sarcastic")
    assert first.score is None
    calls = [call for call in stub_api.calls if call.post == posts[0]]
    sent = [f"{each['role'].capitalize()}: {each['content']}" for each in calls[-1].body["messages"]]
    assert first.prompt == "\n\n".join(sent)
    assert (first.input_tokens, first.output_tokens) == (100 * len(calls), 5 * len(calls))
    assert bool(first.reasoning) == MODES[mode].reasons


@both
@pytest.mark.parametrize(
    ("answer", "status", "words", "tries"),
    [
        (Says("No.", stop="refusal"), "refused", "declined", 1),
        (Says("The post is", stop="length"), "truncated", "max_output_tokens", 1),
        (Says("", stop="length"), "truncated", "max_output_tokens", 1),
        ("Nice weather!", "unparsed", "commit", 1),
        (Fails(400, "Flagged under our content policy"), "refused", "content policy", 1),
        (Fails(400, "The prompt is too long"), "error", "Shorten", 1),
        (Fails(429), "error", "rate-limiting", 5),
        (Fails(503), "error", "HTTP 503", 5),
        (DROPS, "error", "Cannot reach", 5),
        (Raw("<html>Sign in</html>", "text/html"), "error", "base URL", 1),
        (Raw("{}"), "error", "base URL", 1),
    ],
)
def test_a_fault_is_a_status_and_never_a_label(stub_api, name, answer, status, words, tries):
    stub_api.reply = answer
    prediction = ask(name)
    assert (prediction.status, prediction.label, len(stub_api.calls)) == (status, None, tries)
    assert words in prediction.message


@both
def test_passing_faults_are_retried(stub_api, name):
    stub_api.script(Fails(429, retry_after=None), Fails(529), DROPS)
    assert ask(name).label == "sarcastic"
    assert len(stub_api.calls) == 4


@both
def test_a_time_out_says_which_setting_to_raise(stub_api, configure, name):
    configure("[api]\ntimeout_seconds = 0.05")
    stub_api.reply = HANGS
    prediction = ask(name)
    assert prediction.status == "error"
    assert "timeout_seconds" in prediction.message


def test_retry_after_is_honoured(stub_api):
    arrived = []

    def busy_at_first(call):
        arrived.append(time.monotonic())
        return Fails(429, retry_after=0.2) if len(arrived) == 1 else "sarcastic"

    stub_api.reply = busy_at_first
    assert ask("openai/m").status == "ok"
    assert arrived[1] - arrived[0] >= 0.15


@both
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fails(401), "rejected the API key"),
        (Fails(403), "denied access"),
        (Fails(404), "has no model"),
        (Fails(429, "Your credit balance is too low"), "out of credit"),
        (Fails(429, retry_after=3600), "60 minutes"),
    ],
)
def test_a_fault_that_no_post_can_escape_stops_the_run_at_once(stub_api, name, fault, words):
    stub_api.reply = fault
    with pytest.raises(UnavailableError, match=words):
        registry.load(name).predict(POSTS)
    assert len(stub_api.calls) == 1


def test_answers_in_flight_are_kept_when_the_key_is_revoked(stub_api, configure):
    configure("[api]\nconcurrency = 4")
    stub_api.reply = Fails(401)
    stub_api.script(*["sarcastic"] * 6)
    arrived = []
    with pytest.raises(UnavailableError):
        for group in registry.load("openai/m").stream([Post(text) for text in POSTS]):
            arrived += group
    assert len(arrived) == 6
    assert len(stub_api.calls) <= 6 + 4


def test_a_server_that_stays_down_stops_the_run(stub_api, configure):
    configure("[api]\nretries = 0\nconcurrency = 4")
    stub_api.reply = Fails(500)
    with pytest.raises(UnavailableError, match="in a row"):
        registry.load("openai/m").predict(POSTS)
    assert len(stub_api.calls) <= calls.FAILED_POSTS_IN_A_ROW + 4


def test_one_failing_post_leaves_the_others_and_their_order(stub_api):
    stub_api.reply = lambda call: Fails(400) if call.post == POSTS[7] else by_keyword(call)
    labels = [each.label for each in registry.load("openai/m").predict(POSTS)]
    assert labels == [None if at == 7 else "sarcastic" if at % 3 else "non-sarcastic" for at in range(60)]


def test_calls_overlap_but_never_outrun_the_consumer(stub_api, configure):
    configure("[api]\nconcurrency = 8")
    together = threading.Barrier(8, timeout=120)
    stub_api.script("sarcastic", *[lambda call: (together.wait(), "sarcastic")[1]] * 8)
    consumed = 0
    for group in registry.load("openai/m").stream([Post(text) for text in POSTS]):
        assert len(stub_api.calls) - consumed <= 8
        consumed += len(group)
    assert (consumed, stub_api.most_in_flight) == (60, 8)


@both
def test_a_cancel_ends_a_long_back_off(stub_api, name):
    def cancel_once_called(_):
        if stub_api.calls:
            raise Cancelled

    stub_api.reply = Fails(429, retry_after=290)
    with progress.watched_by(cancel_once_called), pytest.raises(Cancelled):
        ask(name)
    assert len(stub_api.calls) == 1


def test_rejected_parameters_are_learnt_once_and_recorded(stub_api):
    def choosy(call):
        for name in ("temperature", "logprobs", "max_tokens", "reasoning_effort"):
            if name in call.body:
                return Fails(400, f"Unsupported parameter: '{name}'.", param=name)
        return "sarcastic"

    stub_api.reply = choosy
    predictions = registry.load("openai/m").predict(POSTS[:5])
    assert ask("openai/m").status == "ok"
    assert len(stub_api.calls) == 4 + 6
    assert stub_api.calls[-1].body.keys() == {"model", "messages", "seed", "max_completion_tokens"}
    assert all("temperature" in each.extras["rejected_parameters"] for each in predictions)


def test_an_error_that_merely_quotes_a_parameter_does_not_drop_it_for_good(stub_api):
    stub_api.reply = Fails(400, "Invalid body: {'temperature': 0}")
    assert ask("openai/m").status == "error"
    stub_api.reply = "sarcastic"
    ask("openai/m")
    assert stub_api.calls[-1].body["temperature"] == 0


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        (Says("sarcastic", first_token={"sar": 0.5, "S": 0.1, "non": 0.15, " Not": 0.05, "The": 0.2}), 0.75),
        (Says("non-sarcastic", first_token={"non": 0.9999}), 0),
        (Says("sarcastic", first_token={"sar": 0.6, "The": 0.4}), None),
        (Says("The post is sarcastic.", first_token={"The": 0.8, "sar": 0.1, "non": 0.1}), None),
    ],
)
def test_a_score_comes_only_from_log_probabilities_that_settle_it(stub_api, answer, score):
    stub_api.reply = answer
    prediction = ask("openai/m")
    assert prediction.status == "ok"
    assert prediction.score == (None if score is None else pytest.approx(score))


@both
def test_a_picture_is_sent_shrunk_in_the_vendors_form(stub_api, picture, name):
    assert ask(name, Post("Love this view.", picture(size=(40, 3000)))).label == "sarcastic"
    (part,) = stub_api.calls[0].pictures
    data = part["source"]["data"] if name == "anthropic/m" else part["image_url"]["url"].partition("base64,")[2]
    assert Image.open(io.BytesIO(base64.b64decode(data))).height == 1568


def test_a_picture_that_cannot_be_seen_is_unsupported(stub_api, configure, picture):
    post = Post("Love this view.", picture())
    configure(f'[endpoints.lab]\nbase_url = "{stub_api.openai_url}"\nmodel = "m"')
    assert ask("lab", post).status == ask("openai/m", post, mode="headline").status == "unsupported"
    assert not stub_api.calls
    stub_api.reply = Fails(500, "image input is not supported")
    assert ask("openai/m", post).status == "unsupported"
    assert len(stub_api.calls) == 1


def test_an_estimate_makes_no_call_and_uses_the_prices(stub_api, configure, picture):
    posts = [Post(text) for text in POSTS]
    assert registry.load("openai/m").estimate(posts).dollars is None
    configure('[prices."openai/m"]\ninput = 2\noutput = 10')
    detector = registry.load("openai/m")
    estimate = detector.estimate(posts)
    assert estimate.calls == 60
    assert 60 * 30 < estimate.input_tokens < 60 * 120
    assert estimate.dollars == pytest.approx((2 * estimate.input_tokens + 10 * estimate.output_tokens) / 1e6)
    assert detector.estimate([Post("x", picture())]).input_tokens > 1000
    assert registry.load("baseline/always").estimate(posts) == Estimate()
    assert not stub_api.calls
    assert cost.spent(detector, [ask("openai/m")]) == pytest.approx(250 / 1e6)


def test_an_estimate_sees_through_the_reader_of_pictures(stub_api, configure, picture):
    configure(f'[endpoints.lab]\nbase_url = "{stub_api.openai_url}"\nmodel = "m"')
    detector = registry.load("lab")
    assert reading_pictures(detector).estimate([Post("x", picture())]) == detector.estimate([Post("x")])
