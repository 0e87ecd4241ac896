import csv
import shutil

import pytest

from sarcdemo.core import Options, Prediction, Verdict
from sarcdemo.detectors import registry
from sarcdemo.evaluation import measured as module
from sarcdemo.evaluation.measured import BENCHMARKS, Figure, Measured, measured, score_line
from sarcdemo.evaluation.summary import ranking, summarise
from sarcdemo.runtime import checkpoint
from sarcdemo.settings import SMALL_LLM

ANSWERS = {
    "s": Prediction("ok", "sarcastic", 0.9),
    "n": Prediction("ok", "non-sarcastic"),
    "u": Prediction("ok", "sarcastic", 0.52, unsure=True),
    "e": Prediction("error", message="No key."),
}


def scored(margin=0.03, **figures):
    return Measured({name: Figure(value, value - margin, 1000, False) for name, value in figures.items()})


def test_every_shipped_checkpoint_has_scores_of_its_own_weights():
    scores = {name: measured(name) for name in checkpoint.folders()}
    assert all(score and tuple(score.figures) == BENCHMARKS for score in scores.values())
    assert scores["general"].beats_chance and not scores["headlines"].beats_chance


def test_nothing_unproven_can_lead():
    names = ("cue", "baseline/always", "baseline/random", "baseline/tfidf", "openai/gpt-6-luna", "headlines")
    assert ranking([measured(name) for name in names]) == []
    assert measured("baseline/tfidf") is None  # here it learns from starter, not from each benchmark
    assert measured("baseline/tfidf", options=Options(pool="no-such-set")) is None


def test_a_score_follows_an_alias_and_not_other_weights_of_the_same_name(home, tiny_checkpoint):
    (home / "sarcdemo.toml").write_text('[aliases]\nbest = "general"')
    assert measured("best") == measured("general") is not None
    shutil.copytree(tiny_checkpoint, home / "checkpoints" / "general")
    assert score_line(measured("general")) == score_line(measured("best")) == "not measured"


def test_a_score_is_that_of_the_largest_run_in_the_same_mode(tmp_path, monkeypatch):
    never = registry.load("baseline/never").fingerprint
    with (tmp_path / "results.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ("detector", "mode", "shots", "pool", "dataset", "n", "f1_macro", "f1_macro_low", "fingerprints"),
                ("baseline/never", "", "", "", "semeval", 784, 0.514, 0.478, never),
                ("baseline/never", "", "", "", "semeval", 100, 0.99, 0.9, never),
                ("baseline/never", "", "", "", "headlines", 2330, 0.99, 0.9, never),
                (SMALL_LLM, "few-shot", 2, "starter", "semeval", 200, 0.7, 0.6, "any"),
            ]
        )
    monkeypatch.setattr(module, "shipped", lambda *_: tmp_path)
    assert score_line(measured("baseline/never")) == "51.4 on semeval only (no better than guessing)"
    assert score_line(measured(SMALL_LLM, "few-shot")) == "70.0 on semeval only, sampling 200 posts"
    assert measured(SMALL_LLM, "zero-shot") is None
    for options in (Options(shots=4), Options(pool="pairs"), Options(generate=True), Options(int8=True)):
        assert measured(SMALL_LLM, "few-shot", options) is None


def test_detectors_are_ranked_on_the_benchmarks_that_they_share():
    broad, narrow, lucky = scored(semeval=0.75, isarcasm=0.55), scored(semeval=0.7), scored(0.2, semeval=0.8)
    assert narrow.f1_macro > broad.f1_macro
    assert ranking([lucky, narrow, None, broad]) == [3, 1, 0]
    assert ranking([scored(ghosh=0.9), broad]) == [1, 0]


@pytest.mark.parametrize(
    ("letters", "headline", "details", "leader"),
    [
        ("nnns", "Sarcastic", ["3 disagree"], "best"),
        ("eusu", "Unsure, leaning sarcastic", ["1 other agrees", "1 is unsure", "1 gave no verdict"], "best"),
        ("ssne", "Not sarcastic", ["2 disagree", "1 gave no verdict"], "good"),
        ("---s", "Sarcastic", ["3 still to come"], "best"),
        ("sss-", "Asking the detectors…", ["1 still to come"], None),
        ("ssee", "No proven verdict", ["2 of 2 say sarcastic", "2 gave no verdict"], None),
        ("eeee", "No detector gave a verdict", [], None),
        ("-eee", "Asking the detectors…", [], None),
    ],
)
def test_the_best_measured_verdict_leads(letters, headline, details, leader):
    scores = {"new": None, "coin": scored(semeval=0.514), "good": scored(semeval=0.68), "best": scored(semeval=0.73)}
    answers = enumerate(zip(scores, letters, strict=True))
    verdicts = {at: Verdict(name, None, None, ANSWERS[letter]) for at, (name, letter) in answers if letter != "-"}
    summary = summarise(verdicts, [*scores.values()])
    assert (summary.headline, summary.details) == (headline, details)
    assert (summary.leader and summary.leader.detector) == leader
