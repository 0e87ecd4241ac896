import json

import pytest

import sarcdemo
from sarcdemo.core import Example, Post
from sarcdemo.data import catalog
from sarcdemo.data.datasets.dataset import dataset_of
from sarcdemo.evaluation import rows
from sarcdemo.evaluation.published import published_for
from sarcdemo.evaluation.report.formatting import headline
from sarcdemo.evaluation.run import evaluate
from sarcdemo.evaluation.suite import Suite
from sarcdemo.ui.tabs.benchmark import errors

LLM = "openai/stub"


@pytest.fixture(autouse=True)
def chats(monkeypatch, stub_api):
    """A dataset in which only the context tells the label, and an LLM that goes by it."""
    test = [
        Example(Post(f"Thanks {number}", context=("Hello <b>", turn)), label)
        for number in range(6)
        for turn, label in (("A great big hole", "sarcastic"), ("All mended", "non-sarcastic"))
    ]
    info = catalog.DatasetInfo("chats", "", "", "", lambda name, files: dataset_of(name, (), (), test))
    monkeypatch.setitem(catalog.DATASETS, "chats", info)
    stub_api.reply = lambda call: "sarcastic" if "big hole" in call.prompt else "non-sarcastic"


def test_a_reader_is_scored_both_ways_and_any_other_once(stub_api):
    results = evaluate(Suite(detectors=[LLM, "baseline/never"], datasets=["chats"], context=[False, True]))
    assert [(score.system, score.context, score.metrics["accuracy"]) for score in results.scores] == [
        (f"{LLM} (zero-shot, without context)", "withheld", 0.5),
        (f"{LLM} (zero-shot, with context)", "read", 1),
        ("baseline/never", "ignored", 0.5),
    ]
    assert len(stub_api.calls) == 6 + 12
    assert ["context" in {each.kind for each in score.warnings} for score in results.scores] == [False, False, True]

    row = rows.load_rows(results, "chats")[0]
    answers = [(each.prediction.label, each.prediction.context_ignored) for each in row.verdicts.values()]
    assert answers == [("non-sarcastic", False), ("sarcastic", False), ("non-sarcastic", True)]
    card = errors._card(row, list(row.verdicts), "chats")
    assert all(words in card for words in ("A great big hole", "Hello &lt;b&gt;", "ignored the context"))


@pytest.mark.parametrize(("context", "word"), [(True, "with"), (False, "without")])
def test_every_report_says_which_it_was(stub_api, tmp_path, context, word):
    (record,) = sarcdemo.evaluate(detectors=LLM, datasets="chats", context=context, yes=True, output=["r.md", "r.csv"])
    assert record["context"] == ("read" if context else "withheld")
    assert f"Scored {word} context" in (tmp_path / "r.md").read_text()
    assert f",{record['context']}," in (tmp_path / "r.csv").read_text()
    results = evaluate(Suite(detectors=[LLM], datasets=["chats"], context=[context]))
    assert f"scored {word} their context" in headline(results)
    assert rows.load_rows(results, "chats")[0].context_withheld is not context


def test_the_flags_choose_the_context_and_leave_other_datasets_alone(cli, stub_api):
    def uses(dataset, *flags):
        outcome = cli("eval", "-d", LLM, "--dataset", dataset, "--limit", 4, "--yes", "--json", *flags)
        return [record["context"] for record in json.loads(outcome.out)]

    assert uses("chats") == ["read"]
    assert uses("chats", "--without-context") == ["withheld"]
    assert uses("chats", "--with-context", "--without-context") == ["withheld", "read"]
    assert uses("starter", "--with-context", "--without-context") == [None]


def test_a_recipe_that_learnt_no_context_is_said_to_ignore_it():
    recipe = {"recipe": "textcnn", "on": ["starter"], "set": {"schedule.epochs": 1}}
    results = evaluate(Suite(train=[recipe], datasets=["chats"]))
    assert results.scores[0].context == "ignored"
    assert not any(row.unanswered() for row in rows.load_rows(results, "chats"))


@pytest.mark.parametrize("name", ["figlang-twitter", "figlang-reddit", "mustard"])
def test_each_set_of_conversations_is_a_benchmark_with_a_published_score(name):
    assert catalog.DATASETS[name].benchmark and published_for(name, set(), whole_test_set=True)
