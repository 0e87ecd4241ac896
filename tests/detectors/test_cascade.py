import csv
import shutil
from pathlib import Path

import pytest

import sarcdemo
from sarcdemo.core import Detector, DetectorInfo, Options, Post, Prediction, label_of
from sarcdemo.detectors import cascade, registry
from sarcdemo.detectors.picture_words import reading_pictures
from sarcdemo.errors import InputError
from sarcdemo.predicting import cost, prediction_cache
from sarcdemo.storage import budget
from sarcdemo.ui.server import allowance
from sarcdemo.ui.server.access import Visitor
from sarcdemo.ui.server.rates import Rates
from tests.support.stub_api import OPENAI_KEY, Fails

PAID = "cascade/dial/a+openai/stub"
PRICED = '[api]\nmax_output_tokens = 10\n[prices."openai/stub"]\ninput = 0\noutput = 1e5\n'  # 0.5 a reply, 1 at most


class Dial(Detector):
    """Scores a post with its first word."""

    def __init__(self, name, asked):
        self.info, self._asked = DetectorInfo(name, "Reads a score off the post."), asked

    @property
    def fingerprint(self):
        return self.info.name

    def answer(self, posts):
        self._asked += [(self.info.name, post.text) for post in posts]
        return [self._read(post) for post in posts]

    def _read(self, post):
        if (word := post.text.split()[0]) == "?":
            return Prediction("unparsed")
        return Prediction("ok", label_of(float(word) >= 0.5), float(word), context_ignored=self.ignores_context(post))


@pytest.fixture(autouse=True)
def asked(monkeypatch):
    asked = []
    monkeypatch.setitem(registry.FAMILIES, "dial", registry.Family(lambda name, options: Dial(name, asked)))
    return asked


def test_the_first_answers_where_it_is_sure_and_the_verdict_says_who_answered():
    sure, unsure, silent = sarcdemo.load("cascade/dial/a+baseline/never").predict(["0.9", "0.55", "?"])
    assert [(each.label, each.score, each.notes()) for each in (sure, unsure, silent)] == [
        ("sarcastic", 0.9, ["Answered by dial/a."]),
        ("non-sarcastic", None, ["Answered by baseline/never, since dial/a was not sure."]),
        ("non-sarcastic", None, ["Answered by baseline/never, since dial/a gave no verdict."]),
    ]
    assert unsure.extras["passed_on_by"] == {"detector": "dial/a", "status": "ok", "score": 0.55}


@pytest.mark.parametrize("wrap", [lambda detector: detector, reading_pictures])
def test_each_part_stores_its_own_answers_and_the_second_reads_only_the_band(asked, wrap):
    posts = [Post(text) for text in ("0.1", "0.45", "0.65", "0.9")]
    both = wrap(registry.load("cascade/dial/a+dial/b"))
    answers = prediction_cache.predict_stored(both, posts)
    assert [text for name, text in asked if name == "dial/b"] == ["0.45"]
    assert prediction_cache.missing(both, posts) == []
    assert prediction_cache.rescore(both, posts) == prediction_cache.recall(both.fingerprint, None, posts) == answers
    asked.clear()
    assert not prediction_cache.predict_stored(wrap(registry.load("dial/a")), posts)[0].extras
    wider = wrap(registry.load("cascade/dial/a+dial/b@0.3-0.7"))
    assert wider.fingerprint != both.fingerprint
    prediction_cache.predict_stored(wider, posts)
    assert asked == [("dial/b", "0.65")]


def test_a_reply_goes_on_if_only_the_second_reads_its_context(cli, stub_api):
    stub_api.reply = "non-sarcastic"
    posts = [Post("0.9 great", context=("I passed!",)), Post("0.9 great")]
    for _ in range(2):  # the second time, from stored answers
        reply, alone = prediction_cache.predict_stored(registry.load(PAID), posts)
        assert (reply.label, alone.label, len(stub_api.calls)) == ("non-sarcastic", "sarcastic", 1)
        assert reply.notes() == ["Answered by openai/stub, since dial/a cannot read the context."]
    assert registry.load("cascade/dial/a+dial/b").predict(posts)[0].extras == {"answered_by": "dial/a"}
    Path("in.csv").write_text("text,context\n" + "".join(f"0.9 reply {n},How was day {n}?\n" for n in range(9)))
    assert cli("label", "in.csv", "-o", "out.csv", "-d", PAID, "--estimate", "--json").json()["calls"] == 9


def test_a_failure_of_the_second_is_reported_and_asked_again(stub_api):
    detector, posts = registry.load(PAID), [Post("0.9 fine"), Post("0.55 great")]
    stub_api.reply = Fails(400, "The post is too odd.")
    sure, failed = prediction_cache.predict_stored(detector, posts)
    assert (sure.label, failed.status, failed.label, failed.score) == ("sarcastic", "error", None, None)
    assert failed.notes()[0] == "It went to openai/stub, since dial/a was not sure." and "odd" in failed.message
    stub_api.reply = "non-sarcastic"
    assert prediction_cache.predict_stored(detector, posts)[1].label == "non-sarcastic"


def test_a_paid_cascade_is_estimated_capped_and_resumed(cli, stub_api):
    Path("sarcdemo.toml").write_text(PRICED)
    Path("in.txt").write_text("".join(f"{0.9 if n % 4 else 0.55} post {n}\n" for n in range(24)))
    command = ("label", "in.txt", "-o", "out.csv", "-d", PAID)
    for _ in range(2):
        planned = cli(*command, "--estimate", "--json").json()
        assert (planned["calls"], stub_api.calls) == (6, []) and planned["dollars"] > 0
    assert "needs --yes" in cli(*command).err
    assert (cli(*command, "--max-dollars", 2).status, len(stub_api.calls), Path("out.csv").exists()) == (1, 3, False)
    assert (cli(*command, "--max-calls", 1).status, len(stub_api.calls)) == (1, 4)
    done = cli(*command, "--yes")
    assert len(stub_api.calls) == 6 and "About 2 of them will go on from dial/a to openai/stub" in done.err
    assert "6 from openai/stub and 18 from dial/a" in done.out
    with Path("out.csv").open(newline="") as file:
        notes = [row["sarcasm_note"] for row in csv.DictReader(file)]
    assert notes[:2] == ["Answered by openai/stub, since dial/a was not sure.", "Answered by dial/a."]
    assert cost.spent(registry.load(PAID), registry.load(PAID).predict(["0.9 a", "0.5 b"])) == pytest.approx(0.5)


def test_a_large_estimate_rests_on_a_sample_of_the_whole_file_and_does_not_drift(cli, stub_api, asked):
    Path("in.txt").write_text("".join(f"{0.9 if n < 1500 else 0.55} post {n}\n" for n in range(2000)))
    for _ in range(3):
        asked.clear()
        assert 400 < cli("label", "in.txt", "-o", "out.csv", "-d", PAID, "--estimate", "--json").json()["calls"] < 600
        assert len(asked) <= cost.TRIAL_POSTS
    detector, posts = registry.load(PAID), [Post(f"{0.9 if n % 4 else 0.5} other {n}") for n in range(1000)]
    assert 190 < len(cost.likely_asked(detector, detector.parts()[1], posts)) < 310


def test_a_benchmark_pays_only_for_the_band(cli, stub_api):
    rows = "".join(f"{0.9 if n % 4 else 0.55} is post {n},{n % 2}\n" for n in range(24))
    Path("test.csv").write_text(f"text,label\n{rows}")
    command = ("eval", "-d", PAID, "--dataset", "test.csv")
    unconfirmed = cli(*command)
    assert "openai/stub: 6 calls" in unconfirmed.err and not stub_api.calls
    assert cli(*command, "--yes").status == 0 and len(stub_api.calls) == 6


def test_a_visitor_needs_it_listed_and_spends_only_the_budget(home, stub_api):
    def ask(text, **options):
        (cell,) = allowance.plan(Visitor("someone", "203.0.113.7", Rates()), [PAID], (), Options(**options))
        return cell.judge(Post(text)).prediction

    with pytest.raises(InputError, match="Unknown detector"):
        ask("0.5")
    (home / "sarcdemo.toml").write_text(listed := f'{PRICED}[sharing]\ndetectors = ["{PAID}"]\n')
    assert "key of your own" in ask("0.5").message and ask("0.5", api_key="sk-my-own").status == "ok"
    (home / "sarcdemo.toml").write_text(f"{listed}daily_budget_dollars = 1.2")
    assert [ask(text).status for text in ("0.5 a", "0.5 b", "0.9 c")] == ["ok", "error", "ok"]
    assert [call.key for call in stub_api.calls] == ["sk-my-own", OPENAI_KEY]
    assert not budget.reserve(budget.today(), 1, 1.2)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cascade", "two different"),
        ("cascade/fast", "two different"),
        ("cascade/fast+fast", "two different"),
        ("cascade/fast+general+headlines", "two different"),
        ("cascade/fast+generall", "Unknown detector"),
        ("cascade/baseline/hashtag+general", "gives no score"),
        ("cascade/fast+general@0.7-0.3", "not a band"),
        ("cascade/fast+general@30-70", "not a band"),
        ("loop", "as a part"),
        ("vote/loop+fast", "cascade among its voters"),
    ],
)
def test_a_wrong_name_is_explained(home, name, cause):
    (home / "sarcdemo.toml").write_text('[aliases]\nloop = "cascade/fast+loop"\n')
    with pytest.raises(InputError, match=cause):
        registry.load(name)


def test_the_shipped_band_was_chosen_for_the_shipped_weights_and_only_they_get_it(home):
    chosen, shipped = cascade.chosen_bands()[cascade.SHIPPED], registry.load(cascade.SHIPPED)
    assert chosen["weights"] == cascade.weights_of(*shipped.parts()), "Run python scripts/cascade.py --test --speed"
    assert list(shipped.band) == chosen["band"] and cascade.SHIPPED in registry.listed_names()
    shutil.copytree(registry.load("headlines").checkpoint.folder, home / "checkpoints" / "fast")
    assert registry.load(cascade.SHIPPED).band == (0.4, 0.6)
