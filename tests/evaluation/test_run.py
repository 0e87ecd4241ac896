import json
import logging
import traceback
from statistics import fmean, stdev

import numpy as np
import pytest

from sarcdemo import progress
from sarcdemo.core import Example, Options, Post
from sarcdemo.data import catalog
from sarcdemo.data.datasets.dataset import dataset_of
from sarcdemo.data.pictures import ocr
from sarcdemo.data.pictures.loading import load_picture
from sarcdemo.detectors import registry
from sarcdemo.detectors.prompted.neighbours import Pool
from sarcdemo.errors import InputError, SarcdemoError, UnavailableError
from sarcdemo.evaluation import api, rows, spending
from sarcdemo.evaluation.results import METRICS, Results
from sarcdemo.evaluation.run import evaluate
from sarcdemo.evaluation.suite import Suite
from sarcdemo.runtime import hub
from sarcdemo.runtime.model_cache import MODELS
from sarcdemo.training import run as training
from tests.support.stub_api import BAD_KEY, Fails
from tests.support.tiny_models import toy_rows, write_labelled

LLM = "openai/stub"


@pytest.fixture
def posts(tmp_path):
    """Twenty posts. The stub, which goes by the word "great", misses two of the eight sarcastic ones."""
    sarcastic = [(f"Oh {'great' if number < 6 else 'joy'}, delay {number}", "sarcastic") for number in range(8)]
    sincere = [(f"The bus is at stop {number}", "non-sarcastic") for number in range(12)]
    return write_labelled(tmp_path / "posts.csv", sarcastic + sincere).name


def with_splits(path, texts):
    lines = [json.dumps({"text": text, "label": label, "split": split}) for text, label, split in texts]
    path.write_text("\n".join(lines))
    return path.name


def kinds(score):
    return {warning.kind for warning in score.warnings}


def test_a_run_has_scores_floors_warnings_and_tests(stub_api, posts):
    results = evaluate(Suite(detectors=[LLM, "baseline/always"], modes=["zero-shot", "headline"], datasets=[posts]))
    llm, _, always = results.scores
    assert [score.mode for score in results.scores] == ["zero-shot", "headline", None]
    assert llm.confusion.model_dump() == {"tn": 12, "fp": 0, "fn": 2, "tp": 6}
    assert llm.intervals["accuracy"][0] < llm.metrics["accuracy"] == 0.9 <= llm.intervals["accuracy"][1]
    assert (llm.input_tokens, llm.output_tokens, llm.seen_in_training) == (2000, 100, None)
    assert (kinds(llm), kinds(always)) == (set(), {"collapsed", "floor"})
    assert results.datasets[0].floors["always"] == always.metrics
    assert [(pair.only_first_right, pair.only_second_right) for pair in results.comparisons] == [
        (0, 0),
        (12, 2),
        (12, 2),
    ]
    assert Results.read(json.loads(json.dumps(results.model_dump(mode="json"), allow_nan=False))) == results


def test_headline_mode_is_reported_both_ways(stub_api, posts):
    stub_api.reply = lambda call: "Sarcasm" if "great" in call.post else "The weather today"
    (score,) = evaluate(Suite(detectors=[LLM], modes=["headline"], datasets=[posts])).scores
    assert (score.metrics["accuracy"], score.metrics["coverage"], score.unanswered) == (0.3, 0.3, {"unparsed": 14})
    assert score.unparsed_as_news["accuracy"] == 0.9
    assert "unanswered" in kinds(score)


def test_seeds_give_a_mean_and_a_spread_on_one_sample():
    suite = Suite(detectors=["baseline/random", "baseline/never"], datasets=["starter"], seeds=range(5), limit=40)
    coin, never = evaluate(suite).scores
    each = [run.metrics["accuracy"] for run in coin.runs]
    assert len({run.fingerprint for run in coin.runs}) == 5
    assert (coin.n, coin.metrics["accuracy"], coin.spread["accuracy"]) == (40, fmean(each), stdev(each))
    assert never.spread["accuracy"] == 0


def test_a_second_run_retries_only_errors_and_a_rescore_makes_no_call(stub_api, posts, monkeypatch):
    suite = Suite(detectors=[LLM], datasets=[posts])
    answer = stub_api.reply
    stub_api.reply = lambda call: Fails(400) if call.post.endswith("stop 3") else answer(call)
    assert evaluate(suite).scores[0].unanswered == {"error": 1}
    stub_api.reply = answer
    stub_api.calls.clear()
    with monkeypatch.context() as keyless:
        keyless.delenv("OPENAI_API_KEY")
        assert evaluate(suite.model_copy(update={"rescore": True})).scores[0].metrics["coverage"] == 0.95
    assert (stub_api.calls, spending.estimate(suite).calls) == ([], 1)
    assert evaluate(suite).scores[0].metrics["coverage"] == 1
    assert [call.post for call in stub_api.calls] == ["The bus is at stop 3"]


def test_a_bad_key_stops_at_once_and_spoils_no_other_detector(stub_api, posts, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", BAD_KEY)
    suite = Suite(detectors=[LLM, "baseline/never"], modes=["zero-shot", "headline"], datasets=[posts, "starter"])
    results = evaluate(suite)
    assert len(stub_api.calls) == 1
    assert [score.detector for score in results.scores] == ["baseline/never"] * 2
    assert [(failure.detector, failure.dataset) for failure in results.failures] == [(LLM, None)]
    assert BAD_KEY not in results.model_dump_json()
    with pytest.raises(UnavailableError, match=LLM):
        evaluate(Suite(detectors=[LLM], datasets=[posts]))


@pytest.mark.parametrize("fault", [Fails(401), Fails(402)])
def test_a_refused_key_is_not_sent_again_by_any_model_or_vote(stub_api, posts, fault):
    stub_api.reply = lambda call: fault if call.protocol == "openai" else "sarcastic"
    refused = [f"vote/{LLM}+baseline/always+baseline/never", LLM, "openai/other"]
    results = evaluate(Suite(detectors=[*refused, "anthropic/m"], datasets=[posts, "starter"], seeds=[0, 1], limit=2))
    assert [call.protocol for call in stub_api.calls].count("openai") == 1
    assert [failure.detector for failure in results.failures] == [f"{name} (zero-shot)" for name in refused]
    assert [score.detector for score in results.scores] == ["anthropic/m"] * 2


def test_a_key_that_the_server_quotes_reaches_no_log_or_traceback(stub_api, posts, monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", BAD_KEY)
    with caplog.at_level(logging.INFO, "sarcdemo.evaluation.run"), pytest.raises(UnavailableError) as raised:
        evaluate(Suite(detectors=[LLM], datasets=[posts]))
    assert BAD_KEY not in caplog.text + "".join(traceback.format_exception(raised.value))


def test_a_server_that_answers_nothing_gets_no_score(stub_api, posts):
    stub_api.reply = Fails(400)
    with pytest.raises(SarcdemoError, match="No row was answered"):
        evaluate(Suite(detectors=[LLM], datasets=[posts], limit=4))


def test_the_estimate_counts_shared_answers_once_and_the_cap_spans_the_run(stub_api, posts, home):
    (home / "sarcdemo.toml").write_text(f'[prices."{LLM}"]\ninput = 1000\noutput = 1000')
    suite = Suite(detectors=[LLM, f"vote/{LLM}+baseline/always+baseline/never"], datasets=[posts], seeds=[0, 1])
    planned = spending.estimate(suite)
    assert (planned.calls, stub_api.calls) == (40, [])
    assert "40 calls" in planned.lines()[0] and "about $" in planned.lines()[0]
    with pytest.raises(SarcdemoError, match="cap of 25 calls"):
        evaluate(suite.model_copy(update={"max_calls": 25}))
    assert len(stub_api.calls) == 25
    alone, vote = evaluate(suite).scores
    assert (len(stub_api.calls), vote.metrics) == (40, alone.metrics)
    assert alone.dollars == pytest.approx(40 * 0.105)


def test_progress_counts_the_whole_job(stub_api, posts):
    heard = []
    with progress.watched_by(heard.append):
        evaluate(Suite(detectors=["baseline/never", LLM], datasets=[posts], seeds=[0, 1]))
    counted = [each for each in heard if each and each.step.endswith(f" on {posts}")]
    assert {each.total for each in counted} == {60}
    assert [each.done for each in counted] == sorted(each.done for each in counted)
    assert (counted[-1].done, counted[-1].details["seconds_left"]) == (60, 0)
    assert any(each.details["seconds_left"] for each in counted)


def test_pools_make_a_grid_that_learns_from_no_test_row(tmp_path):
    toy = toy_rows()
    first = with_splits(tmp_path / "a.jsonl", [(*row, "test" if at < 20 else "train") for at, row in enumerate(toy)])
    second = with_splits(tmp_path / "b.jsonl", [(*row, "test" if at > 171 else "train") for at, row in enumerate(toy)])
    results = evaluate(Suite(detectors=["baseline/tfidf"], datasets=[first, second], pool=[first, second]))
    scores = results.scores
    assert len({(score.system, score.dataset) for score in scores}) == 4
    for score in scores:
        assert score.seen_in_training == 0
        assert score.metrics["auc"] > 0.9 and score.calibration and score.roc
    assert f"of the pool {second}, for being test rows" in results.dataset(first).notes[-1]


def test_no_test_row_is_a_demonstration_even_outside_the_sample(stub_api, posts, tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "fetch", lambda name: hub.Snapshot(name, tmp_path, "any"))
    monkeypatch.setattr(Pool, "_embed", lambda self, texts: np.ones((len(texts), 1)))  # so earlier rows are nearer
    tested = [(f"{row.post.text.upper()}!", row.label, "train") for row in catalog.load(posts).test]
    others = [("Lovely, hail", "sarcastic", "train"), ("It rains", "non-sarcastic", "train")]
    pool = with_splits(tmp_path / "pool.jsonl", [*tested, *others, ("Fine", "non-sarcastic", "validation")])
    vote = f"vote/{LLM}+baseline/always+baseline/never"
    suite = Suite(detectors=[vote, LLM], modes=["few-shot"], datasets=[posts], pool=pool, limit=4)
    assert spending.estimate(suite).calls == 4
    results = evaluate(suite)
    assert len(stub_api.calls) == 4
    assert all(text in call.prompt for call in stub_api.calls for text, *_ in others)
    assert f"Left out 20 of the 22 rows of the pool {pool}, for being test rows here." in results.datasets[0].notes
    whole_pool = registry.load(LLM, Options("few-shot", pool=pool))
    assert results.scores[1].runs[0].fingerprint != whole_pool.fingerprint
    with pytest.raises(InputError, match="without the test rows in it, is too small"):
        evaluate(suite.model_copy(update={"shots": (4,)}))


def test_a_model_is_unloaded_before_the_next_detector_runs(posts):
    evaluate(Suite(detectors=["baseline/tfidf", "baseline/never"], datasets=[posts]))
    assert MODELS.loaded() == []


def test_a_file_with_no_splits_is_never_learnt_from(posts):
    results = evaluate(Suite(detectors=["baseline/tfidf"], train=[{"recipe": "lstm", "on": ["own"]}], datasets=[posts]))
    assert results.scores[0].trained_on == ["starter"]
    assert "draw on starter" in results.datasets[0].notes[-1]
    assert "rows that it is tested on" in results.failures[0].message
    with pytest.raises(SarcdemoError, match="rows that it is tested on"):
        evaluate(Suite(detectors=[LLM], modes=["few-shot"], datasets=[posts], pool=f"./{posts}"))


def test_a_suite_trains_each_point_of_a_curve_once(tmp_path, monkeypatch):
    data = with_splits(
        tmp_path / "toy.jsonl", [(*row, "train" if at % 5 else "test") for at, row in enumerate(toy_rows())]
    )
    curve = {"recipe": "textcnn", "on": ["own"], "vary": "schedule.epochs", "values": [1, 2]}
    suite = Suite(train=[curve], datasets=[data])
    results = evaluate(suite)
    assert not results.failures
    assert [(score.system, score.value) for score in results.scores] == [(f"textcnn (epochs={n})", n) for n in (1, 2)]
    assert [(score.trained_on, score.seen_in_training) for score in results.scores] == [([data], 0)] * 2
    monkeypatch.setattr(training, "train", lambda *_: pytest.fail("trained again"))
    assert evaluate(suite).scores == results.scores


def test_captions_alone_against_captions_with_the_pictures_words(monkeypatch):
    from PIL import Image

    red, blue = (load_picture(Image.new("RGB", (8, 8), colour)) for colour in ("red", "blue"))
    examples = [Example(Post("Monday", red), "sarcastic"), Example(Post("Monday", blue), "non-sarcastic")]
    monkeypatch.setattr(catalog, "load", lambda name: dataset_of(name, (), (), examples))
    monkeypatch.setattr(ocr, "read_words", lambda picture: "lovely #not" if picture == red else "")
    results = evaluate(Suite(detectors=["baseline/hashtag"], datasets=["memes"], picture_words=[False, True]))
    assert [(score.picture, score.metrics["accuracy"]) for score in results.scores] == [("ignored", 0.5), ("words", 1)]
    verdicts = rows.load_rows(results, "memes")[0].verdicts.values()
    assert [verdict.prediction.picture_words for verdict in verdicts] == [None, "lovely #not"]


def test_rows_can_be_filtered_until_the_file_changes(stub_api, posts, tmp_path, monkeypatch):
    vote = f"vote/{LLM}+baseline/always+baseline/never"
    results = evaluate(Suite(detectors=[LLM, "baseline/never", "baseline/tfidf", vote], datasets=[posts]))
    monkeypatch.chdir(tmp_path.parent)
    found, llm = rows.load_rows(results, posts), results.scores[0].system
    missed = rows.select(found, "wrong", llm)
    assert [(row.post.text, row.verdicts[llm].prediction.reply) for row in missed] == [
        (f"Oh joy, delay {number}", "non-sarcastic") for number in (6, 7)
    ]
    assert (rows.select(found, "missed", llm), rows.select(found, "false alarm", llm)) == (missed, [])
    assert {row.position for row in rows.select(found, "disagreement")} >= set(range(6))
    assert rows.select(found, "unanswered") == rows.select(found, system=llm, confidence=(0, 1)) == []
    sure = [
        row.confidence("baseline/tfidf") for row in rows.select(found, system="baseline/tfidf", confidence=(0.5, 1))
    ]
    assert (len(sure), sure) == (20, sorted(sure, reverse=True))
    write_labelled(tmp_path / posts)
    with pytest.raises(InputError, match="has changed"):
        rows.load_rows(results, posts)


def test_the_python_function_returns_what_the_command_prints(cli, posts, tmp_path):
    records = api.evaluate(detectors="baseline/always", datasets=tmp_path / posts, modes=["cot", "few-shot"], limit=10)
    printed = cli("eval", "-d", "baseline/always", "--dataset", tmp_path / posts, "--limit", 10, "--json").json()
    assert records == printed
    assert list(records[0])[:13] == ["detector", "mode", "dataset", "n", *METRICS]
    assert (records[0]["mode"], records[0]["n"], records[0]["accuracy"]) == (None, 10, 0.4)


def test_the_python_function_writes_its_files_and_then_raises_for_a_failure(posts, tmp_path):
    with pytest.raises(SarcdemoError, match="OPENAI_API_KEY"):
        api.evaluate(detectors=["baseline/always", LLM], datasets=[posts], output="out.csv")
    assert "baseline/always" in (tmp_path / "out.csv").read_text()
