import pytest

from sarcdemo.core import Options, Prediction
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError

THREE = "vote/baseline/always+baseline/never+baseline/hashtag"
BALLOTS = {
    "S": Prediction("ok", "sarcastic", 0.9),
    "N": Prediction("ok", "non-sarcastic", 0.2),
    "?": Prediction("unparsed"),
    "!": Prediction("error", message="The server is down."),
}


def test_the_majority_decides_and_gives_no_probability():
    tagged, plain = registry.load(THREE).predict(["Great. #not", "Great."])
    assert (tagged.label, plain.label, tagged.score) == ("sarcastic", "non-sarcastic", None)
    assert tagged.extras["votes"]["baseline/never"] == "non-sarcastic"


@pytest.mark.parametrize(
    ("ballots", "outcome"),
    [
        ("SS!", "sarcastic"),
        ("N??", "non-sarcastic"),
        ("SN?", "unparsed"),
        ("???", "unparsed"),
        ("SN!", "error"),
        ("S?!", "error"),
    ],
)
def test_a_failure_never_decides_a_vote(ballots, outcome):
    result = registry.load(THREE).combine([BALLOTS[letter] for letter in ballots])
    assert (result.label or result.status) == outcome


def test_the_fingerprint_follows_the_voters_but_not_their_order():
    def fingerprint(name, seed=0):
        return registry.load(name, Options(seed=seed)).fingerprint

    coin_first = "vote/baseline/random+baseline/never"
    assert fingerprint(coin_first) == fingerprint("vote/baseline/never+baseline/random") != fingerprint(coin_first, 1)


def test_a_vote_takes_on_what_its_voters_need():
    vote = registry.load("vote/baseline/always+openai/some-model", Options(mode="cot"))
    assert (vote.mode, vote.info.remote) == ("cot", True)
    assert "OPENAI_API_KEY" in vote.info.unavailable


@pytest.mark.parametrize(
    "name", ["vote", "vote/baseline/always", "vote/baseline/always+", "vote/baseline/never+baseline/never"]
)
def test_a_vote_needs_two_different_voters(name):
    with pytest.raises(InputError, match="two or more"):
        registry.load(name)


def test_a_vote_cannot_hold_itself(home):
    (home / "sarcdemo.toml").write_text('[aliases]\nloop = "vote/loop+baseline/always"\n')
    with pytest.raises(InputError, match="vote among its voters"):
        registry.load("loop")
