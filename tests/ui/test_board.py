import csv
import shutil

import pytest

from sarcdemo.core import Post, Prediction, Verdict
from sarcdemo.detectors import registry
from sarcdemo.ui.server.access import Visitor
from sarcdemo.ui.server.rates import Rates
from sarcdemo.ui.widgets import evidence
from sarcdemo.ui.widgets.comparing import board, choices, scores
from sarcdemo.ui.widgets.flagging import Case

ANSWERS = {
    "s": Prediction("ok", "sarcastic", 0.999, cut=True),
    "n": Prediction("ok", "non-sarcastic"),
    "u": Prediction("ok", "sarcastic", 0.52, unsure=True),
    "r": Prediction("refused", message="It declined."),
    "e": Prediction("error", message="No key."),
}


def verdict(letter):
    return Verdict("toy", None, None, ANSWERS[letter])


@pytest.mark.parametrize(
    ("letters", "expected", "headline", "details"),
    [
        ("sssn", 4, "3 of 4 say sarcastic", ["1 disagrees"]),
        ("nue", 5, "1 of 2 says not sarcastic", ["1 is unsure", "1 gave no verdict", "2 still to come"]),
        ("ssnn", 4, "Split: 2 say sarcastic, 2 say not", []),
        ("uu", 2, "Too close to call", []),
        ("er", 2, "No detector gave a verdict", []),
        ("e", 2, "Asking the detectors…", []),
    ],
)
def test_the_summary_counts_no_failure_and_no_doubt_as_a_verdict(letters, expected, headline, details):
    summary = board.summarise([verdict(letter) for letter in letters], expected)
    assert (summary.headline, summary.details) == (headline, details)


@pytest.mark.parametrize(
    ("letter", "shown", "absent"),
    [
        ("s", ["&gt;99%", "Truncated", 'data-flag="non-sarcastic"'], 'data-flag="sarcastic"'),
        ("n", ["Not sarcastic", "no probability"], "sd-bar"),
        ("u", ["Unsure", "leans sarcastic", "Flag: sarcastic", "Flag: not sarcastic"], "Flag as wrong"),
        ("r", ["Refused", "It declined.", "Flag: sarcastic"], "%"),
        ("e", ["Failed", "No key."], "Flag"),
    ],
)
def test_a_cell(letter, shown, absent):
    cell = board.arrival(Case(Post("a post"), {0: verdict(letter)}), 0, 1)["cell-0"]
    assert all(words in cell for words in shown) and absent not in cell


def test_every_kind_of_evidence_stays_text():
    tag = "<i>"
    extras = {"kept_prompts": {"sarcastic": [tag]}, "votes": {tag: "error"}, "log_likelihoods": {tag: -1.0}}
    shown = [{"text": tag, "label": "sarcastic", "similarity": 0.5, "reasoning_by": tag}]
    texts = dict.fromkeys(("prompt", "reply", "reasoning", "picture_words", "message"), tag)
    prediction = Prediction("ok", "sarcastic", 0.5, demonstrations=shown, extras=extras | {"served_by": tag}, **texts)
    html = evidence.show(Verdict("toy", "cot", None, prediction)) + evidence.show_attributions([(tag, 0.3), (tag, 0.0)])
    assert tag not in html and html.count("&lt;i&gt;") == 13 and "+30" in html


def test_a_new_checkpoint_is_on_offer_with_only_its_own_scores(home, tmp_path, tiny_checkpoint, monkeypatch):
    owner = Visitor("owner", "", Rates(), is_owner=True)
    assert 'value="toy"' not in choices.show(choices.Choices(), owner)
    shutil.copytree(tiny_checkpoint, home / "checkpoints" / "toy")
    assert 'value="toy"' in choices.show(choices.Choices(), owner)

    toy = registry.load("toy")
    with (tmp_path / "results.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ("detector", "mode", "dataset", "n", "f1_macro", "fingerprints"),
                ("toy", "", "semeval", 784, 0.714, toy.fingerprint),
                ("toy", "", "semeval", 100, 0.99, toy.fingerprint),
                ("toy", "", "isarcasm", 1400, 0.99, "of other weights"),
            ]
        )
    monkeypatch.setattr(scores, "shipped", lambda *_: tmp_path)
    assert scores.line(toy.info) == "Macro F1: SemEval 71"
    assert scores.line(registry.describe("baseline/never")) is None
