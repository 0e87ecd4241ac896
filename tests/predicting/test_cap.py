import pytest

from sarcdemo.core import Options, Post
from sarcdemo.detectors import registry
from sarcdemo.detectors.prompted import calls
from sarcdemo.errors import InputError
from sarcdemo.predicting import prediction_cache
from sarcdemo.predicting.cap import Cap, CapReached
from tests.support.stub_api import DROPS, Fails, Says

POSTS = [Post(f"post {number}") for number in range(40)]
LLM = "openai/stub"


@pytest.fixture(autouse=True)
def priced(stub_api, home, monkeypatch):
    """A short reply costs $0.005, and the longest $1."""
    monkeypatch.setattr(calls, "FIRST_WAIT_SECONDS", 0.001)
    (home / "sarcdemo.toml").write_text(f'[api]\nmax_output_tokens = 1000\n[prices."{LLM}"]\ninput = 0\noutput = 1000')


def run(cap, posts=POSTS, **options):
    return prediction_cache.predict_stored(registry.load(LLM, Options(**options)), posts, cap)


def test_a_cap_in_calls_spans_chunks(stub_api):
    cap = Cap(calls=25)
    run(cap, POSTS[:20])
    with pytest.raises(CapReached, match="25 calls"):
        run(cap, POSTS[20:])
    assert (len(stub_api.calls), len(prediction_cache.missing(registry.load(LLM), POSTS))) == (25, 15)


def test_a_cap_counts_the_calls_for_demonstrations_reasoning(stub_api, tmp_path):
    pool = tmp_path / "pool.csv"
    pool.write_text("text,label\n" + "".join(f"post {number} again,{number % 2}\n" for number in range(40)))
    cap = Cap(calls=10)
    with pytest.raises(CapReached):
        run(cap, mode="cot", pool=str(pool))
    assert len(stub_api.calls) == cap.spent_calls == 10


def test_a_cap_in_calls_counts_retries(stub_api):
    stub_api.reply = Fails(500)
    with pytest.raises(CapReached):
        run(Cap(calls=3))
    assert len(stub_api.calls) == 3


def test_a_cap_in_dollars_needs_a_price(stub_api):
    with pytest.raises(InputError, match="needs the price"):
        prediction_cache.predict_stored(registry.load("openai/other"), POSTS, Cap(dollars=1))
    assert not stub_api.calls


def test_a_cap_in_dollars_holds_when_replies_grow_long(stub_api):
    stub_api.script(*["sarcastic"] * 3)
    stub_api.reply = Says("sarcastic", output_tokens=1000)
    cap = Cap(dollars=4.5)
    with pytest.raises(CapReached, match=r"\$4.5"):
        run(cap)
    assert len(stub_api.calls) == 3 + 4
    assert cap.spent_dollars == pytest.approx(4.015)
    assert len(prediction_cache.missing(registry.load(LLM), POSTS)) == 33


def test_what_a_call_did_not_use_goes_to_the_next(stub_api):
    stub_api.script(Fails(429), Fails(429))
    assert all(each.label for each in run(Cap(dollars=1.25)))


@pytest.mark.parametrize("fault", [DROPS, Fails(504)])
def test_a_call_that_may_have_been_charged_keeps_its_reservation(stub_api, fault):
    stub_api.reply = fault
    with pytest.raises(CapReached):
        run(Cap(dollars=2.5))
    assert len(stub_api.calls) == 2


def test_a_cap_below_one_calls_worst_cost_sends_nothing_and_says_why(stub_api):
    with pytest.raises(CapReached, match=r"could cost \$1\b.*max_output_tokens"):
        run(Cap(dollars=0.5))
    assert not stub_api.calls


def test_a_server_that_passes_the_reply_limit_is_expected_to_do_so_again(stub_api):
    stub_api.reply = Says("sarcastic", output_tokens=3000)
    with pytest.raises(CapReached):
        run(Cap(dollars=10))
    assert len(stub_api.calls) == 3
