import shutil

import pytest

from sarcdemo.core import Options, Post, Prediction, Verdict
from sarcdemo.ui.server.access import Visitor
from sarcdemo.ui.server.rates import Rates
from sarcdemo.ui.widgets import evidence
from sarcdemo.ui.widgets.comparing import board, choices
from sarcdemo.ui.widgets.flagging import Case

ANSWERS = {
    "s": Prediction("ok", "sarcastic", 0.999, cut=True),
    "n": Prediction("ok", "non-sarcastic"),
    "u": Prediction("ok", "sarcastic", 0.52, unsure=True),
    "r": Prediction("refused", message="It declined."),
    "e": Prediction("error", message="No key."),
    "l": Prediction("unsupported", message="It is in Spanish.", language="Spanish"),
    "c": Prediction("ok", "non-sarcastic", 0.2, context_ignored=True),
}


def verdict(letter):
    return Verdict("toy", None, None, ANSWERS[letter])


@pytest.mark.parametrize(
    ("letter", "shown", "absent"),
    [
        ("s", ["&gt;99%", "only the start", 'data-flag="non-sarcastic"'], 'data-flag="sarcastic"'),
        ("n", ["Not sarcastic", "no probability"], "sd-bar"),
        ("u", ["Unsure", "leans sarcastic", "Flag: sarcastic", "Flag: not sarcastic"], "Flag as wrong"),
        ("r", ["Refused", "It declined.", "Flag: sarcastic"], "%"),
        ("e", ["Failed", "No key."], "Flag"),
        ("l", ["Spanish", "Any language"], "Flag"),
        ("c", ["ignored the context"], "Any language"),
    ],
)
def test_a_cell(letter, shown, absent):
    cell = board.arrival(Case(Post("a post"), {0: verdict(letter)}), 0, [None])["cell-0"]
    assert all(words in cell for words in shown) and absent not in cell


def test_every_kind_of_evidence_stays_text():
    tag = "<i>"
    extras = {"kept_prompts": {"sarcastic": [tag]}, "votes": {tag: "error"}, "log_likelihoods": {tag: -1.0}}
    shown = [{"text": tag, "label": "sarcastic", "similarity": 0.5, "reasoning_by": tag}]
    texts = dict.fromkeys(("prompt", "reply", "reasoning", "picture_words", "message", "passage"), tag)
    prediction = Prediction("ok", "sarcastic", 0.5, demonstrations=shown, extras=extras | {"served_by": tag}, **texts)
    html = evidence.show(Verdict("toy", "cot", None, prediction)) + evidence.show_attributions([(tag, 0.3), (tag, 0.0)])
    assert tag not in html and html.count("&lt;i&gt;") == 14 and "+30" in html


def test_a_new_checkpoint_is_on_offer_as_not_measured(home, tiny_checkpoint):
    owner = Visitor("owner", "", Rates(), is_owner=True)
    assert 'value="toy"' not in choices.show(choices.Choices(), owner)
    shutil.copytree(tiny_checkpoint, home / "checkpoints" / "toy")
    assert 'value="toy"' in choices.show(choices.Choices(), owner)
    assert choices.offer("toy", owner, Options()).score == "not measured"
    assert "five benchmarks" in choices.offer("general", owner, Options()).score
