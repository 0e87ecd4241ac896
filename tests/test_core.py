import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import sarcdemo
from sarcdemo.core import MAX_TEXT_CHARACTERS, Options, Picture, Post, Prediction, Verdict, text_key
from sarcdemo.errors import InputError


def test_a_posts_key_is_pinned():
    assert Post("Oh, great.").key == "57171c570e6537adfd4a52f884e148a5551a2888cdcf63e31ae2df7826029e0c"
    assert (
        Post("Oh, great.", Picture(b"picture")).key
        == "f33e5e0b205de2d16c40c075ba15c89ab74553626d0d05af5e9e3324e35c4a1b"
    )


@pytest.mark.parametrize("values", [("ok", None), ("error", "sarcastic"), ("ok", "sarcastic", 1.2)])
def test_only_ok_has_a_label_and_a_score_is_a_probability(values):
    with pytest.raises(ValueError):
        Prediction(*values)


def test_a_verdict_survives_json():
    prediction = Prediction("ok", "sarcastic", 0.9, demonstrations=[{"text": "a", "label": "sarcastic"}])
    verdict = Verdict("hf/a/b", "few-shot", "abc", prediction)
    assert Verdict.from_record(json.loads(json.dumps(verdict.record()))) == verdict


def test_notes_say_why_there_is_no_verdict_and_what_went_unread():
    assert Prediction("ok", "sarcastic", 0.55, unsure=True, passage="Oh good.").notes() == []
    assert Prediction("error", message="No key.").notes() == ["No key."]
    assert Prediction("refused").notes() == ["The model declined to answer."]
    start, context = Prediction("ok", "sarcastic", cut=True, context_ignored=True).notes()
    assert "only the start" in start and "ignored the context" in context


def test_duplicates_ignore_case_punctuation_and_spacing():
    assert text_key("Oh , GREAT!") == text_key("oh great")
    assert text_key("🙃") != text_key("😀")


@pytest.mark.parametrize(
    ("posts", "cure"),
    [
        ([" "], "empty"),
        (["a" * (MAX_TEXT_CHARACTERS + 1)], "limit is 20,000"),
        ([None], "must be a string"),
        (["\udcff"], "UTF-8"),
        ("one text", "list"),
        ([Post("Oh.", context=["Hello."] * 51)], "51 turns; the limit is 50"),
        ([Post("Oh.", context=["a" * 10_001] * 2)], "context has 20,002 characters"),
        ([Post("Oh.", context="\udcff")], "context holds .* UTF-8"),
    ],
)
def test_predict_refuses_bad_posts(posts, cure):
    with pytest.raises(InputError, match=cure):
        sarcdemo.load("baseline/always").predict(posts)


@pytest.mark.parametrize("context", [3, {"text": "Hello."}, [1], [None], b"Hello."])
def test_a_context_is_none_or_text(context):
    assert Post("Oh.", context=None) == Post("Oh.")
    with pytest.raises(InputError, match="context must be a string"):
        Post("Oh.", context=context)


@pytest.mark.parametrize("name", ["baseline/hashtag", "baseline/tfidf", "vote/baseline/always+baseline/never"])
def test_a_detector_that_cannot_read_context_says_so(name):
    alone, reply = sarcdemo.load(name).predict(["Great, thanks.", Post("Great, thanks.", context="I lost it.")])
    assert (alone.context_ignored, reply.context_ignored, reply.score) == (False, True, alone.score)
    assert "It ignored the context" in reply.notes()[-1]


def test_options_are_checked_and_never_show_a_key():
    with pytest.raises(InputError, match="Did you mean 'few-shot'"):
        sarcdemo.load("baseline/always", mode="fewshot")
    with pytest.raises(InputError, match="even number"):
        Options(shots=3)
    assert "secret" not in repr(Options(api_key="secret"))


def test_importing_help_and_listing_load_no_torch():
    script = """
import sys, sarcdemo
from sarcdemo.cli.main import build
for arguments in (["--help"], ["detectors"], ["datasets"]):
    build()(arguments, standalone_mode=False)
assert not {"torch", "gradio", "transformers"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "baseline/always" in done.stdout


TEXTS = ["Oh good, more rain.", "It is raining."]


@pytest.mark.parametrize("collect", [tuple, iter, np.array, lambda texts: pd.Series(texts, index=["columns", "b"])])
def test_predict_takes_posts_in_any_ordered_collection(collect):
    detector = sarcdemo.load("baseline/tfidf")
    assert [each.score for each in detector.predict(collect(TEXTS))] == [each.score for each in detector.predict(TEXTS)]


@pytest.mark.parametrize(
    "posts", [pd.DataFrame({"text": TEXTS}), {"text": TEXTS}, set(TEXTS), np.array([TEXTS]), b"", None, 3]
)
def test_predict_refuses_what_is_not_a_row_of_posts(posts):
    with pytest.raises(InputError, match=f"not {type(posts).__name__}. .* column"):
        sarcdemo.load("baseline/always").predict(posts)
