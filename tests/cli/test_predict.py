import pytest


def test_json_has_a_record_for_each_detector(cli, tiny_checkpoint):
    trained, floor = cli(
        "predict", "oh great, the lift broke", "-d", tiny_checkpoint, "-d", "baseline/never", "--json"
    ).json()
    assert (trained["status"], trained["label"], trained["mode"]) == ("ok", "sarcastic", None)
    assert trained["score"] > 0.5
    assert (floor["label"], floor["score"]) == ("non-sarcastic", None)


def test_the_best_measured_verdict_comes_first_and_each_score_is_beside_its_name(cli, tiny_checkpoint, tmp_path):
    (tmp_path / "toy").symlink_to(tiny_checkpoint)
    detectors = ("-d", "baseline/always", "-d", "toy", "-d", "fast")
    summary, _, _, always, toy, fast = cli("predict", "Thanks.", "--context", "Done.", *detectors).out.splitlines()
    assert "According to fast" in summary and "on the five benchmarks" in fast
    assert "no better than guessing" in always and "not measured" in toy and "ignored the context" in toy


def test_another_language_gets_a_verdict_only_on_request(cli):
    spanish = "Qué maravilla, otra vez se ha estropeado el ascensor y tengo que subir la compra por las escaleras."
    refusal = cli("predict", spanish, "-d", "fast").out
    assert all(words in refusal for words in ("unsupported", "Spanish", "--any-language"))
    assert cli("predict", spanish, "-d", "fast", "--any-language", "--json").json()[0]["status"] == "ok"


def test_context_reaches_an_llm_oldest_turn_first(cli, stub_api):
    (record,) = cli(
        "predict", "Thanks.", "--context", "Any news?", "--context", "It broke.", "-d", "openai/x", "--json"
    ).json()
    assert record["prompt"].index("Any news?") < record["prompt"].index("It broke.")
    assert not record["context_ignored"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([""], "empty"),
        (["a" * 20_001], "limit is 20,000"),
        (["Hi", "-d", "baseline/alwys"], "baseline/always"),
        (["Hi", "-d", "baseline/always", "--mode", "cto"], "Unknown mode"),
        (["Hi", "--context", "a" * 20_001], "context has 20,001"),
        (["Hi", "--image", "nowhere.png"], "nowhere.png"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, cause):
    outcome = cli("predict", *arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


def test_it_fails_when_no_detector_answers(cli):
    outcome = cli("predict", "Hi", "-d", "openai/any")
    assert outcome.status == 1
    assert "OPENAI_API_KEY" in outcome.err


def test_listings_say_what_cannot_run_and_who_made_the_data(cli):
    detectors = {info["name"]: info for info in cli("detectors", "--json").json()}
    assert detectors["general"]["unavailable"] is None
    assert detectors["general"]["benchmark"]["beats_chance"] and detectors["cue"]["benchmark"] is None
    assert any("ANTHROPIC_API_KEY" in (info["unavailable"] or "") for info in detectors.values())
    datasets = {info["name"]: info for info in cli("datasets", "--json").json()}
    assert (datasets["starter"]["cached"], datasets["semeval"]["cached"]) == (True, False)
    assert "Van Hee" in cli("datasets").out


def test_an_error_that_nobody_foresaw_is_one_line_too(cli):
    outcome = cli("label", "~nobody-at-all/posts.csv", "-o", "out.csv")
    assert outcome.status and len(outcome.err.splitlines()) == 1
