import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarcdemo.core import MODES, Prediction
from sarcdemo.detectors.prompted.replies import Reply, interpret, read_label, reread

SARCASTIC = [
    "SARCASTIC!",
    "`sarcastic`",
    "1. Sarcastic",
    "Sarcastic — nobody enjoys a queue",
    "Sarcastic because a non-sarcastic guest would complain.",
    "**Final answer:** Sarcastic",
    "### Answer:\n[sarcastic]",
    '{"reason": "no one is glad of this", "label": "sarcastic"}',
    '{"is_sarcastic": true}',
    "It seems non-sarcastic on the surface.\nThe answer is sarcastic.",
    "Answer: non-sarcastic\nWait, the praise is hollow.\nAnswer: sarcastic",
    "Probably non-sarcastic...</think>sarcastic",
    "I would classify this review as highly sarcastic.",
    "Yes, it's sarcastic.",
    "The writer is being sarcastic. Nobody likes delays.",
    "Although the words are kind, the remark is sarcastic.",
]
SINCERE = [
    "non_sarcastic",
    "Non – sarcastic",
    "Nonsarcastic",
    "ＮＯＮ-ＳＡＲＣＡＳＴＩＣ",
    "Not sarcastic, though some might call it sarcastic.",
    "Sarcastic? No.",
    "Sarcastic: false",
    "Sarcastic: No - the writer is sincere.",
    "Sarcastic: No (a plain complaint)",
    "Sarcasm: Not detected.",
    "Verdict: this post is not sarcastic.",
    "No, the review doesn’t seem sarcastic.",
    "I don't think it is sarcastic.",
    "There is no sarcasm here.",
    "The remark was not meant to be sarcastic.",
    "Said: it is sarcastic in tone only. Clash: no. Answer: non-sarcastic",
]
UNDECIDED = [
    " \n",
    "sarcastic/non-sarcastic",
    "sarcastic, non-sarcastic",
    "Label: sarcastic or non-sarcastic",
    'End with "Answer: sarcastic" or "Answer: non-sarcastic".',
    "Is it sarcastic?",
    "Sarcastic: 10%\nNon-sarcastic: 90%",
    "Sarcastic: unlikely",
    "It might be sarcastic.",
    "I cannot tell whether this is sarcastic.",
    "Sarcasm is a form of irony.",
    "Sarcastic remarks often praise bad things.",
    "It sounds sarcastic, but the thanks are real.",
    "The first half is sarcastic. The second half is not sarcastic.",
    "I would never say that a child's remark is sarcastic.",
    "The opening is sarcastic.\nAnswer: unsure",
    "<think>Answer: sarcastic",
    "News",
    "Yes",
]


@pytest.mark.parametrize(
    ("replies", "label"), [(SARCASTIC, "sarcastic"), (SINCERE, "non-sarcastic"), (UNDECIDED, None)]
)
def test_replies_are_read_as_a_person_would(replies, label):
    assert {reply: read_label(reply) for reply in replies} == dict.fromkeys(replies, label)


def test_headline_mode_has_its_own_words():
    expected = {
        "Sarcasm": "sarcastic",
        "**News**.": "non-sarcastic",
        "This news headline is sarcasm.": "sarcastic",
        "This is a news headline.": "non-sarcastic",
        "Sarcasm or News": None,
        "Not news": None,
        "News anchors agree that": None,
    }
    assert {reply: read_label(reply, "headline") for reply in expected} == expected


@pytest.mark.parametrize(
    ("reply", "mode", "status"),
    [
        ("Sarcastic. The writer plainly", "zero-shot", "ok"),
        ("sarcastic", "zero-shot", "truncated"),
        ("The post is sarcastic only in the", "zero-shot", "truncated"),
        ("Sarcastic. Or so it seems until", "cot", "truncated"),
        ("Clash: yes.\nAnswer: sarcastic\n\nNote that", "cot", "ok"),
    ],
)
def test_a_cut_off_reply_counts_only_if_its_answer_was_finished(reply, mode, status):
    prediction = interpret(Reply(reply, cut_off=True), mode)
    assert prediction.status == status
    assert reread(prediction, mode) == prediction


def test_a_refusal_in_words_is_a_refusal():
    assert interpret(Reply("I’m sorry, but I can’t help with that."), "zero-shot").status == "refused"


def test_reasoning_is_kept_apart_from_the_answer():
    assert (
        interpret(Reply("Said: fine. Clash: no.\nAnswer: non-sarcastic"), "cot").reasoning == "Said: fine. Clash: no."
    )
    assert interpret(Reply("<think>Hollow praise.</think>sarcastic"), "zero-shot").reasoning == "Hollow praise."


def test_rereading_mends_an_old_misreading_and_drops_its_score():
    stored = Prediction("ok", "sarcastic", 0.9, reply="not sarcastic", input_tokens=7)
    assert reread(stored, "zero-shot") == Prediction("ok", "non-sarcastic", reply="not sarcastic", input_tokens=7)
    assert reread(Prediction("unparsed", reply="Sarcastic.", message="?"), "few-shot").label == "sarcastic"


def test_rereading_leaves_what_did_not_come_from_reading():
    scored = Prediction("ok", "sarcastic", 0.7, reply="rambling", extras={"log_likelihoods": {}})
    for prediction in (scored, Prediction("refused", reply="sarcastic"), Prediction("ok", "sarcastic", 0.7)):
        assert reread(prediction, "cot") == prediction


PIECES = ["sarcastic", "non-", "not ", "Answer:", "\n", " or ", "<think>", "</think>", "News", ". ", "is ", "{", "'"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join), st.sampled_from(MODES), st.booleans())
def test_any_reply_reads_the_same_after_storage(text, mode, cut_off):
    prediction = interpret(Reply(text, cut_off=cut_off), mode)
    assert prediction.reply == text
    assert reread(Prediction(**prediction.record()), mode) == prediction
