"""[prompts.NAME] in the settings makes a mode."""

import pytest

import sarcdemo
from sarcdemo.core import Post
from sarcdemo.detectors.prompted.protocols import first_token_score
from sarcdemo.detectors.prompted.verdicts import read_label
from sarcdemo.errors import InputError
from sarcdemo.settings import settings
from sarcdemo.settings.prompts import Prompt
from tests.support.stub_api import Says

IRONY = """[prompts.irony]
template = '''
Is this ironic? Reply {"answer": "Yes"} or No.
Tweet: {post}
'''
labels = ["Yes", "No"]
"""


@pytest.fixture
def irony(configure, stub_api):
    configure(IRONY)
    stub_api.reply = lambda call: "Yes." if "great" in call.prompt.lower() else "No"


def test_the_model_gets_the_template_and_nothing_else(irony, stub_api):
    stub_api.script(Says("Yes", first_token={"Yes": 0.6, "No": 0.2}))
    detector = sarcdemo.load("openai/m", mode="irony")
    alone, reply = detector.predict(["Great {context}", Post("Fine.", context="How is it?")])
    assert stub_api.calls[0].prompt == 'Is this ironic? Reply {"answer": "Yes"} or No.\nTweet: Great {context}'
    assert (alone.label, alone.score, reply.label) == ("sarcastic", pytest.approx(0.75), "non-sarcastic")
    assert reply.prompt.endswith("> How is it?\n\nTweet: Fine.")


def test_the_context_goes_where_the_template_says():
    mode = Prompt(template="Reply: {post}\n{context}\nNon-sarcastic?").mode("mine")
    assert mode.conversation(Post("Fine."))[0].text == "Reply: Fine.\nNon-sarcastic?"
    assert mode.conversation(Post("Fine.", context="So?"))[0].text.endswith("> So?\n\nNon-sarcastic?")


def test_it_works_in_every_command_with_an_estimate_a_cap_and_the_cache(irony, cli, stub_api, tmp_path):
    (verdict,) = cli("predict", "Great.", "-d", "openai/m", "--mode", "irony", "--json").json()
    assert (verdict["mode"], verdict["label"], verdict["reply"]) == ("irony", "sarcastic", "Yes.")
    benchmark = ("eval", "-d", "openai/m", "--mode", "irony", "--dataset", "starter", "--limit", 6, "--json")
    assert cli(*benchmark, "--estimate").json()["calls"] == 6
    assert "cap of 4 calls" in cli(*benchmark, "--max-calls", 4).err
    (record,) = cli(*benchmark, "--yes").json()
    assert (record["mode"], record["coverage"], len(stub_api.calls)) == ("irony", 1, 1 + 6)
    (tmp_path / "posts.csv").write_text("text\nGreat job.\n")
    assert cli("label", "posts.csv", "-o", "out.csv", "-d", "openai/m", "--mode", "irony", "--yes").status == 0
    assert ",sarcastic" in (tmp_path / "out.csv").read_text()
    assert "Did you mean 'irony'" in cli("predict", "Great.", "-d", "openai/m", "--mode", "ironi").err


def test_a_local_model_scores_its_labels(configure, tiny_decoder):
    configure(IRONY + "demonstrations = true")
    (prediction,) = sarcdemo.load(f"hf/{tiny_decoder}", mode="irony").predict(["hi"])
    assert (list(prediction.extras["log_likelihoods"]), "uncorrected" in prediction.extras) == (["Yes", "No"], True)
    assert prediction.prompt.count("Is this ironic?") == 1 + len(prediction.demonstrations) == 3


def test_any_change_to_it_retires_its_stored_answers(configure, stub_api):
    changes = ("reasons = true", "first_calls = ['Explain {post}']")
    variants = [IRONY, IRONY.replace('"No"]', '"Nope"]'), IRONY.replace("{post}", "{post}{context}")]
    seen = []
    for text in [*variants, *(IRONY + change for change in changes)]:
        configure(text)
        seen.append(sarcdemo.load("openai/m", mode="irony").fingerprint)
    assert len(set(seen)) == len(seen)


@pytest.mark.parametrize(
    ("labels", "reply", "label"),
    [
        (("Yes", "No"), "**No**, it is not sarcastic.", "non-sarcastic"),
        (("Yes", "No"), '{"answer": "yes"}', "sarcastic"),
        (("Yes", "No"), "Yes, they seem happy.\nAnswer: No", "non-sarcastic"),
        (("Yes", "No"), "Yes or no? Hard to say.", None),
        (("Yes", "No"), "No idea.", None),
        (("Yes", "No"), "No, it is sarcastic.", None),
        (("No", "Yes"), "No.", "sarcastic"),
        (("Ironic", "Not ironic"), "Not ironic", "non-sarcastic"),
        (("1", "0"), "Label: 1", "sarcastic"),
        (("1", "0"), "0.9", None),
        (("1", "0"), "1. The words are kind.", None),
    ],
)
def test_a_reply_is_read_in_its_own_words(labels, reply, label):
    assert read_label(reply, Prompt(template="{post}", labels=labels).mode("mine")) == label


def test_a_first_token_that_fits_both_labels_gives_no_score():
    token = {"token": "Class", "logprob": 0}
    assert first_token_score(token | {"top_logprobs": [token]}, ("Class A", "Class B")) is None


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("[prompts.a]\ntemplate = 'Sarcastic or non-sarcastic?'", r"prompts.a.template: .* Write \{post\} where"),
        ("[prompts.a]\ntemplate = 'Judge {text}'", r"\{text\} is not a placeholder"),
        ("[prompts.a]\ntemplate = 'Judge {{post}}'", r"\{\{post\}\} is not a placeholder"),
        ("[prompts.a]\ntemplate = 'Yes or no? {post}'", "as its labels"),
        ("[prompts.a]\ntemplate = '{post}'\nlabels = ['Yes']", "give the two replies"),
        ("[prompts.a]\ntemplate = '{post}'\nlabels = ['yes', 'Yes']", "could mean either"),
        (IRONY + "reasons = true\ndemonstrations = true", "shows only a label"),
        (IRONY.replace("irony", "cot"), "cot is a built-in mode"),
    ],
)
def test_a_bad_prompt_is_refused_with_its_cure(configure, table, complaint):
    configure(table)
    with pytest.raises(InputError, match=complaint):
        settings()
