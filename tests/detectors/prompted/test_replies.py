import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarcdemo.core import MODES, Prediction
from sarcdemo.detectors.prompted.replies import Reply, interpret, reread
from sarcdemo.detectors.prompted.verdicts import read_label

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
    assert {reply: read_label(reply, MODES["zero-shot"]) for reply in replies} == dict.fromkeys(replies, label)


TAKEN_BACK = {
    "Sarcastic.\n\nOn reflection, no: it is sincere, so non-sarcastic.": "non-sarcastic",
    "Non-sarcastic. Wait, the praise is hollow. It is sarcastic.": "sarcastic",
    "Answer: sarcastic\n\nOn second thought, this is not sarcastic.": "non-sarcastic",
    "Sarcastic. Correction: non-sarcastic": "non-sarcastic",
    "Label: non-sarcastic\nActually, it's sarcastic.": None,
    "Sarcastic: yes\nScratch that. The post is not sarcastic.": "non-sarcastic",
    "It is sarcastic. Hmm, wait, it is not sarcastic.": "non-sarcastic",
    "Sarcastic. Wait, no.": None,
    "Sarcastic. Hmm, no. It is literal.": None,
    "Sarcastic. But if you look closer it is not sarcastic.": None,
    "Non-sarcastic. While the words are kind, the post is sarcastic.": None,
    "Sarcastic. I take that back.": None,
    "Sarcastic... not!": None,
    "Sarcastic, it is not.": None,
    "Sarcastic. Or maybe non-sarcastic.": None,
    "Sarcastic. Actually, the writer is sincere.": None,
    "The post is sarcastic. No, it isn't.": None,
    "Sarcastic\n\nThe thanks are real, so I will go with non-sarcastic.": None,
    "Non-sarcastic. Reading it again, this is a sarcastic remark.": None,
    "Non-sarcastic.\nThe last word changes things -> sarcastic": None,
    "Answer: sarcastic\nSarcastic: no": None,
    "Answer: sarcastic\nFinal answer: hard to say": None,
}
DENIED = [
    "I doubt it is sarcastic.",
    "It is unlikely to be sarcastic.",
    "It is barely sarcastic.",
    "It is only superficially sarcastic.",
    "Nobody would say that this is sarcastic.",
    "None of it is sarcastic.",
    "It would be wrong to call it sarcastic.",
    "It is false that the post is sarcastic.",
    "There is little to suggest that it is sarcastic.",
    "I don't think, on balance, that it is sarcastic.",
    "I don't think the answer is sarcastic.",
    "I would not choose the label: sarcastic.",
    "It is easily mistaken as sarcastic.",
    "The claim that it is sarcastic is wrong.",
    "The writer avoids using sarcasm.",
    "Sarcastic: nope",
]
EXPLAINED = {
    "Sarcastic\n\nA non-sarcastic guest would not thank them for the wait.": "sarcastic",
    "Sarcastic. The first sentence is not sarcastic, but the second is.": "sarcastic",
    "Sarcastic. No one enjoys a queue, and the writer is actually annoyed.": "sarcastic",
    'Sarcastic. "Wait, I love this" is hollow, and it is not sincere.': "sarcastic",
    "Sarcastic. Actually, it is very sarcastic.": "sarcastic",
    "Sarcastic. Nobody likes delays, so it is sarcastic.": "sarcastic",
    "The words are not meant, so the answer is sarcastic.": "sarcastic",
    "Sarcastic. It is unlikely that the writer is sincere.": "sarcastic",
    "The post is sarcastic. The writer doesn't love it and uses sarcasm to complain.": "sarcastic",
    "Non-sarcastic. It doesn't use irony, hyperbole, or mockery to convey sarcasm.": "non-sarcastic",
    "Clash: no Answer: non-sarcastic": "non-sarcastic",
    "Non-sarcastic. It is grateful rather than sarcastic.": "non-sarcastic",
    "Non-sarcastic. Nothing in the wording suggests that it is sarcastic.": "non-sarcastic",
    "Non-sarcastic. There is no irony, mockery, or sarcasm.": "non-sarcastic",
    "Non-sarcastic. It does not sound bitter, mocking, or sarcastic.": "non-sarcastic",
    "Non-sarcastic. Sarcasm needs a clash, and this lacks the markers of sarcasm.": "non-sarcastic",
    "Non-sarcastic. If the train were late, it would be sarcastic.": "non-sarcastic",
}


@pytest.mark.parametrize("mode", ["zero-shot", "cot"])
def test_a_verdict_that_is_taken_back_gives_the_final_one_or_none(mode):
    assert {reply: read_label(reply, MODES[mode]) for reply in TAKEN_BACK} == TAKEN_BACK


def test_a_denied_verdict_is_not_that_verdict():
    assert [reply for reply in DENIED if read_label(reply, MODES["zero-shot"]) == "sarcastic"] == []


def test_an_explanation_that_names_the_other_label_leaves_the_verdict():
    assert {reply: read_label(reply, MODES["zero-shot"]) for reply in EXPLAINED} == EXPLAINED


def test_the_first_tokens_score_goes_with_a_verdict_that_is_taken_back():
    prediction = interpret(Reply("Sarcastic. On reflection, it is not sarcastic.", score=0.9), MODES["zero-shot"])
    assert (prediction.label, prediction.score) == ("non-sarcastic", None)


def test_headline_mode_has_its_own_words():
    expected = {
        "Sarcasm": "sarcastic",
        "**News**.": "non-sarcastic",
        "This news headline is sarcasm.": "sarcastic",
        "This is a news headline.": "non-sarcastic",
        "Sarcasm or News": None,
        "Not news": None,
        "Sarcasm. On reflection, it is news.": "non-sarcastic",
        "Sarcasm. It is a news headline with an absurd claim.": "sarcastic",
        "News anchors agree that": None,
    }
    assert {reply: read_label(reply, MODES["headline"]) for reply in expected} == expected


@pytest.mark.parametrize(
    ("reply", "mode", "status"),
    [
        ("Sarcastic. The writer plainly", "zero-shot", "ok"),
        ("sarcastic", "zero-shot", "truncated"),
        ("Sarcastic. On reflection, it is sarcastic only", "zero-shot", "truncated"),
        ("The post is sarcastic only in the", "zero-shot", "truncated"),
        ("Sarcastic. Or so it seems until", "cot", "truncated"),
        ("Clash: yes.\nAnswer: sarcastic\n\nNote that", "cot", "ok"),
    ],
)
def test_a_cut_off_reply_counts_only_if_its_answer_was_finished(reply, mode, status):
    prediction = interpret(Reply(reply, cut_off=True), MODES[mode])
    assert prediction.status == status
    assert reread(prediction, MODES[mode]) == prediction


def test_a_refusal_in_words_is_a_refusal():
    assert interpret(Reply("I’m sorry, but I can’t help with that."), MODES["zero-shot"]).status == "refused"


def test_reasoning_is_kept_apart_from_the_answer():
    assert (
        interpret(Reply("Said: fine. Clash: no.\nAnswer: non-sarcastic"), MODES["cot"]).reasoning
        == "Said: fine. Clash: no."
    )
    assert interpret(Reply("<think>Hollow praise.</think>sarcastic"), MODES["zero-shot"]).reasoning == "Hollow praise."


def test_rereading_mends_an_old_misreading_and_drops_its_score():
    stored = Prediction("ok", "sarcastic", 0.9, reply="not sarcastic", input_tokens=7)
    assert reread(stored, MODES["zero-shot"]) == Prediction(
        "ok", "non-sarcastic", reply="not sarcastic", input_tokens=7
    )
    assert reread(Prediction("unparsed", reply="Sarcastic.", message="?"), MODES["few-shot"]).label == "sarcastic"


def test_rereading_leaves_what_did_not_come_from_reading():
    scored = Prediction("ok", "sarcastic", 0.7, reply="rambling", extras={"log_likelihoods": {}})
    for prediction in (scored, Prediction("refused", reply="sarcastic"), Prediction("ok", "sarcastic", 0.7)):
        assert reread(prediction, MODES["cot"]) == prediction


PIECES = ["sarcastic", "non-", "not ", "Answer:", "\n", " or ", "<think>", "</think>", "News", ". ", "is ", "{", "'"]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join), st.sampled_from(list(MODES)), st.booleans()
)
def test_any_reply_reads_the_same_after_storage(text, mode, cut_off):
    prediction = interpret(Reply(text, cut_off=cut_off), MODES[mode])
    assert prediction.reply == text
    assert reread(Prediction(**prediction.record()), MODES[mode]) == prediction
