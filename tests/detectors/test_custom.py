"""Users' own detectors, from a working folder outside the checkout."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sarcdemo
from sarcdemo.detectors import registry

TEXTS = ["Oh great, rain", "It rains.", "A great queue", "Lunch was fine"]
ROWS = [{"text": text, "label": label} for text, label in zip(TEXTS, [1, 0, 1, 0], strict=True)]
LABELS = ["sarcastic", "non-sarcastic"]
SCRIPT = """
from pathlib import Path
import helper

WORD = Path(__file__).with_name("weights.txt").read_text()
print("loading")


def judge(texts):
    print("judging")
    return [helper.HIGH if WORD in text else 0.25 for text in texts]
"""


def great(texts):
    return [0.9 if "great" in text else 0.2 for text in texts]


def accuracy(detector):
    (record,) = sarcdemo.evaluate(detectors=detector, datasets=ROWS)
    return record["accuracy"]


def write_script(folder, high=0.75, word="great"):
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    for name, text in {"mine.py": SCRIPT, "helper.py": f"HIGH = {high}", "weights.txt": word}.items():
        if not (folder / name).exists() or (folder / name).read_text() != text:
            (folder / name).write_text(text)


@pytest.fixture
def posts():
    pd.DataFrame(ROWS).to_csv("posts.csv", index=False)
    return "posts.csv"


@pytest.mark.parametrize(
    ("output", "scores"),
    [
        ([0.75, 0.25], [0.75, 0.25]),
        ((0.5, 0), [0.5, 0]),
        (np.array([0.75, 0.25], dtype=np.float32), [0.75, 0.25]),
        (np.array([[0.75], [0.25]]), [0.75, 0.25]),
        (pd.Series([0.75, 0.25], index=[7, 3]), [0.75, 0.25]),
        ([sarcdemo.Prediction("ok", "sarcastic", np.float32(0.25)), 0.25], [0.25, 0.25]),
        (LABELS, [None, None]),
        (np.array(["Irony", "not sarcastic"]), [None, None]),
        ([True, np.False_], [None, None]),
        ([1, 0], [None, None]),
        (np.array([1, 0]), [None, None]),
        (iter([1, 0]), [None, None]),
    ],
)
def test_each_kind_of_answer_is_taken_and_a_label_gets_no_score(output, scores):
    predictions = sarcdemo.load(lambda texts: output).predict(TEXTS[:2])
    assert [(each.label, each.score) for each in predictions] == list(zip(LABELS, scores, strict=True))
    assert json.dumps([each.record() for each in predictions])


def test_tensors_are_taken():
    import torch

    logits = torch.tensor([[2.0], [-2.0]], requires_grad=True)
    for output, scored in ((logits.sigmoid().bfloat16(), True), (logits > 0, False), (list(logits.sigmoid()), True)):
        predictions = sarcdemo.load(lambda texts, output=output: output).predict(TEXTS[:2])
        assert [(each.label, each.score is not None) for each in predictions] == [(label, scored) for label in LABELS]
    assert sarcdemo.load(lambda texts: torch.tensor([0.75]).squeeze()).predict(["One"])[0].score == 0.75


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda texts: [0.5] * 3, "returned 3 answers for 4 posts"),
        (lambda texts: np.array([0.5, np.nan, 0.5, 0.5]), "returned nan for 'It rains.'. NaN is no probability"),
        (lambda texts: [0.5, 0.5, 0.5, 1.7], "1.7 for 'Lunch was fine'.*between 0 and 1"),
        (lambda texts: [-1, 1, -1, 1], "between 0 and 1"),
        (lambda texts: [float("inf")] * 4, "between 0 and 1"),
        (lambda texts: np.full((4, 2), 0.5), r"probabilities\[:, 1\]"),
        (lambda texts: ["LABEL_1"] * 4, "returned 'LABEL_1'"),
        (lambda texts: [{"label": "sarcastic", "score": 0.9}] * 4, "Return the probability of sarcasm"),
        (lambda texts: [sarcdemo.Prediction("ok", "maybe")] * 4, "Return the probability of sarcasm"),
        (lambda text: "great" in text, "returned False, which is no list"),
        (lambda texts: "yyyy", "no list"),
        (lambda texts: None, "returned None"),
        (lambda texts: (1 / 0 for _ in texts), r"failed at .*test_custom.py, line \d+: ZeroDivisionError"),
        (lambda texts: sys.exit(3), "SystemExit: 3"),
        (lambda: [], "TypeError"),
    ],
)
def test_a_wrong_answer_is_an_error_that_names_it(function, complaint):
    for run in (lambda: accuracy(function), lambda: sarcdemo.load(function).predict(TEXTS)):
        with pytest.raises(sarcdemo.SarcdemoError, match=complaint):
            run()


def test_functions_are_compared_with_ours_under_names_of_their_own():
    calls = []

    def fast(texts):
        calls.append(texts)
        return [True, None, True, False]

    systems = [great, fast, partial(great), lambda texts: [1] * 4, "baseline/never", "vote/great+great 2+function"]
    records = sarcdemo.evaluate(detectors=systems, datasets=ROWS, seeds=[0, 1], rows="rows.csv")
    assert [(each["detector"], each["accuracy"], each["auc"]) for each in records][:4] == [
        ("great", 1, 1),
        ("fast 2", 0.75, None),
        ("great 2", 1, 1),
        ("function", 0.5, None),
    ]
    assert (calls, records[1]["coverage"], records[-1]["accuracy"]) == ([TEXTS], 0.75, 1)
    assert (len(records[0]["differences"]), len(pd.read_csv("rows.csv"))) == (5, 24)
    for wrong in (object(), dict, 7):
        with pytest.raises(sarcdemo.InputError, match="A detector is a name"):
            accuracy(wrong)


def test_a_subclass_gets_whole_posts_and_no_stale_answer():
    class Contrast(sarcdemo.Detector):
        fingerprint = "never changed"
        word = "broke"

        def answer(self, posts):
            return [self.word in " ".join(post.context) for post in posts]

    replies = [
        {"text": "Great.", "context": [turn], "label": turn == "It broke."} for turn in ("It broke.", "It works.")
    ]
    detector = Contrast()
    first, ignoring = sarcdemo.evaluate(detectors=[detector, great], datasets=replies)
    assert (first["detector"], first["accuracy"], first["context"]) == ("Contrast", 1, "read")
    assert ignoring["context"] == "ignored"
    detector.word = "works"
    assert sarcdemo.evaluate(detectors=detector, datasets=replies)[0]["accuracy"] == 0
    assert isinstance(sarcdemo.load(great), sarcdemo.Detector)
    assert sarcdemo.load(great).predict([sarcdemo.Post("Great.", context="It broke.")])[0].context_ignored


def test_a_changed_closure_is_asked_again():
    state = {"answers": [1, 0, 1, 0]}
    loaded = sarcdemo.load(lambda texts: state["answers"])
    assert accuracy(loaded) == 1
    state["answers"] = [0, 1, 0, 1]
    assert accuracy(loaded) == 0


def test_one_of_ours_keeps_the_options_that_it_was_loaded_with(posts):
    (record,) = sarcdemo.evaluate(detectors=sarcdemo.load("baseline/random", seed=3), datasets="starter")
    assert record["runs"] == sarcdemo.evaluate(detectors="baseline/random", datasets="starter", seeds=3)[0]["runs"]
    with pytest.raises(sarcdemo.SarcdemoError, match="rows that it is tested on"):
        sarcdemo.evaluate(detectors=sarcdemo.load("baseline/tfidf", pool=posts), datasets=posts)


def test_no_answer_outlives_the_file_its_helper_or_its_weights(cli, posts):
    def scores():
        cli("eval", "-d", "lab/mine.py:judge", "--dataset", posts, "--rows", "rows.csv", "--json").json()
        return list(pd.read_csv("rows.csv")["score"])

    write_script("lab")
    assert scores() == [0.75, 0.25, 0.75, 0.25]
    write_script("lab", high=0.95)
    assert scores() == [0.95, 0.25, 0.95, 0.25]
    write_script("lab", high=0.95, word="Lunch")
    assert scores() == [0.25, 0.25, 0.25, 0.95]
    Path("lab/mine.py").write_text(SCRIPT.replace("0.25", "0.15"))
    assert scores() == [0.15, 0.15, 0.15, 0.95]


def test_the_page_imports_a_file_once_and_again_after_an_edit(capsys):
    def score():
        return registry.load("lab/mine.py:judge").predict(["great"])[0].score

    write_script("lab")
    assert (registry.describe("lab/mine.py:judge").unavailable, capsys.readouterr().err) == (None, "")
    assert (score(), score(), capsys.readouterr().err.count("loading")) == (0.75, 0.75, 1)
    write_script("lab", high=0.625)
    assert score() == 0.625


def test_a_file_works_in_votes_suites_settings_and_labelling(cli, posts, home):
    write_script("baseline")  # a folder with the name of a family of ours
    write_script("other", high=0.5)
    both = cli("predict", "great", "-d", "baseline/mine.py:judge", "-d", "other/mine.py:judge", "--json").json()
    assert [each["score"] for each in both] == [0.75, 0.5]  # each has its own helper

    vote = "vote/mine.py:judge+baseline/always+baseline/never"
    Path("other/suite.toml").write_text(f'detectors = ["mine.py:judge", "{vote}"]\ndatasets = ["{posts}"]')
    records = cli("eval", "other/suite.toml", "--json").json()
    assert [(each["detector"], each["accuracy"]) for each in records] == [
        ("other/mine.py:judge", 1),
        (vote.replace("mine", "other/mine"), 1),
    ]

    write_script(home, high=0.875)
    write_script(".", high=0.5)  # another file of that name, which the settings do not mean
    (home / "sarcdemo.toml").write_text(f'default_detector = "mine"\n[aliases]\nmine = "mine.py:judge"\nall = "{vote}"')
    assert cli("predict", "great", "-d", "all", "--json").json()[0]["label"] == "sarcastic"
    assert cli("label", posts, "-o", "out.csv").status == 0
    assert list(pd.read_csv("out.csv")["sarcasm_score"]) == [0.875, 0.25, 0.875, 0.25]


@pytest.mark.parametrize(
    ("code", "name", "status", "complaint"),
    [
        ("", "gone.py:judge", 2, "Cannot read"),
        ("", "mine.py", 2, "mine.py:FUNCTION"),
        ("def judge(texts): ...", "mine.py:jugde", 2, "Did you mean 'judge'"),
        ("judge = 3", "mine.py:judge", 2, "not int"),
        ("def judge(texts)", "mine.py:judge", 1, "SyntaxError: expected ':' (mine.py, line 1)"),
        ("import absent\ndef judge(texts): ...", "mine.py:judge", 1, "mine.py, line 1: ModuleNotFoundError"),
        ("def judge(texts):\n    return texts.lower()", "mine.py:judge", 1, "mine.py, line 2: AttributeError"),
        ("def judge(texts): return []", "mine.py:judge", 2, "0 answers for 4 posts"),
    ],
)
def test_a_fault_in_a_file_is_one_line(cli, posts, code, name, status, complaint):
    Path("mine.py").write_text(code)
    outcome = cli("eval", "-d", name, "--dataset", posts)
    assert (outcome.status, outcome.out) == (status, "")
    assert complaint in outcome.err.splitlines()[-1]


def test_a_new_process_runs_a_class_from_a_file(posts):
    code = """from __future__ import annotations
import dataclasses, sarcdemo
@dataclasses.dataclass
class Mine(sarcdemo.Detector):
    word: str = "great"
    def answer(self, posts): return [self.word in post.text for post in posts]
if __name__ == "__main__": raise SystemExit("only when it is run by itself")
"""
    Path("mine.py").write_text(code)
    command = [sys.executable, "-m", "sarcdemo", "eval", "-d", "mine.py:Mine", "--dataset", posts, "--json"]
    environment = os.environ | {"PYTHONPATH": str(Path(sarcdemo.__file__).parents[1])}
    printed = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert json.loads(printed)[0]["accuracy"] == 1
