import json
import math
import random
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sarcdemo
from sarcdemo.core import Post, Prediction
from sarcdemo.detectors import registry
from sarcdemo.detectors.long_posts import SHORT_TOKENS, Reading, Scored
from sarcdemo.detectors.passages import fill_windows, split_passages
from sarcdemo.detectors.trained import load_model
from sarcdemo.predicting import prediction_cache
from sarcdemo.runtime import checkpoint
from sarcdemo.runtime.checkpoint import Manifest, Pooling
from sarcdemo.storage import predictions
from scripts.long_posts import fit
from tests.support.tiny_models import toy_rows

STING = "oh great, the bus is late"
PLAIN = "\n\n".join(text for text, label in toy_rows() if label == "non-sarcastic" and len(text.split()) == 6)
POOLING = Pooling(ending=0.5, elsewhere=1, per_log_passages=20)


def changed(source, folder, **changes):
    path = shutil.copytree(source, folder) / checkpoint.MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return sarcdemo.load(folder)


@pytest.fixture
def fitted(tiny_checkpoint, tmp_path):
    return changed(tiny_checkpoint, tmp_path / "fitted", pooling=POOLING.model_dump())


@given(
    st.lists(
        st.sampled_from(["word ", "Stop. ", "真棒。", "\n\n", " " * 90, "x" * 130, 'so?" ']), min_size=1, max_size=80
    )
)
def test_no_character_is_lost_and_every_part_fits(parts):
    def fits(part):
        return len(part) <= 100

    text = "".join(parts)
    passages = split_passages(text, fits)
    *windows, last = fill_windows(passages, fits)
    assert "".join(passages) == text and all(map(fits, [*passages, *windows, last]))
    assert text.startswith("".join(windows)) and text.endswith(last) and len("".join(windows) + last) >= len(text)


def test_a_fragment_stays_with_the_sentence_before_it():
    text = "Hi. The parcel came three weeks late. It had been left in a puddle. Lovely."
    assert split_passages(text, bool) == [
        "Hi. The parcel came three weeks late. ",
        "It had been left in a puddle. Lovely.",
    ]


def test_a_sarcastic_ending_decides_a_long_post_and_is_shown(fitted):
    plain, stung, buried = fitted.predict([PLAIN, f"{PLAIN}\n\n{STING}", f"{PLAIN}\n\n{STING}\n\n{PLAIN}"])
    assert [each.label for each in (plain, stung, buried)] == ["non-sarcastic", "sarcastic", "non-sarcastic"]
    assert (stung.passage, stung.cut, stung.notes()) == (STING, False, [])
    weighed = fitted.word_attributions(Post(f"{PLAIN}\n\n{STING}"))
    assert weighed[0] == (f"{PLAIN}\n\n", 0) and "".join(piece for piece, _ in weighed[1:]) == STING


def test_an_ending_is_read_apart_even_when_the_post_fits_the_model(tiny_checkpoint, tmp_path):
    wide = checkpoint.read(tiny_checkpoint).manifest.model | {"max_tokens": 256}
    fitted = changed(tiny_checkpoint, tmp_path / "fitted", model=wide, pooling=POOLING.model_dump())
    text = "\n\n".join([*PLAIN.split("\n\n")[:22], STING])
    (at_once,), (in_parts,) = (
        changed(tiny_checkpoint, tmp_path / "wide", model=wide).predict([text]),
        fitted.predict([text]),
    )
    assert SHORT_TOKENS < at_once.input_tokens < 256 and (at_once.label, at_once.passage) == ("non-sarcastic", None)
    assert (in_parts.label, in_parts.passage) == ("sarcastic", STING)


def test_without_a_fit_a_long_post_is_judged_by_its_mean_window(tiny_checkpoint):
    detector = sarcdemo.load(tiny_checkpoint)
    plain, later = detector.predict([PLAIN, PLAIN[:600] + f"\n\n{STING}" * 200])
    assert (plain.label, later.label, later.cut) == ("non-sarcastic", "sarcastic", False)
    assert STING in later.passage


def test_a_short_post_is_scored_as_one_input(fitted, tiny_checkpoint):
    saved = checkpoint.read(tiny_checkpoint)
    model = load_model(saved)
    short, _ = fitted.predict([STING, PLAIN])
    assert (short.score, short.passage) == (saved.manifest.score(*model.logits(model.encode([STING]))), None)


@pytest.mark.parametrize("text", ["x" * 3000, "hi" + " " * 3000, " " * 3000 + "🙃" * 200, "! " * 900], ids=len)
def test_a_long_post_with_no_sentences_gets_a_verdict(fitted, text):
    (answer,) = fitted.predict([text])
    assert answer.status == "ok" and answer.passage in text


def test_neither_the_post_nor_its_context_is_lost(tiny_checkpoint, tmp_path):
    detector = changed(tiny_checkpoint, tmp_path / "reader", reads_context=True, pooling=POOLING.model_dump())
    long = Post(f"{PLAIN}\n\n{STING}", context="the bus is here")
    alone, reply, crowded = detector.predict([long.text, long, Post(STING, context="z" * 9 + " zzzzz" * 60)])
    assert reply.passage.endswith(STING) and reply.score != pytest.approx(alone.score, abs=1e-6)
    assert (crowded.cut, crowded.passage, crowded.input_tokens) == (False, None, 128)


def test_a_passage_that_is_not_a_number_is_no_verdict():
    reading = Reading([Scored(1.0, "a")], [Scored(math.nan, "a"), Scored(0.0, "b")], 2)
    assert math.isnan(reading.pooled(POOLING).logit)


@pytest.mark.parametrize("ask", [prediction_cache.predict_stored, prediction_cache.rescore])
def test_stored_answers_hold_unless_the_post_was_truncated(tiny_checkpoint, fitted, ask):
    detector, posts = registry.load(str(tiny_checkpoint)), [Post(STING), Post(PLAIN)]
    old = Prediction("ok", "sarcastic", 0.625)
    with predictions.saving(detector.checkpoint.fingerprint) as save:
        save([(posts[0].key, old), (posts[1].key, replace(old, cut=True))])
    short, long = ask(detector, posts)
    assert short == old and long.score != old.score
    assert prediction_cache.missing(fitted, posts) == posts[1:]
    assert prediction_cache.recall(detector.checkpoint.fingerprint, None, posts)[1].cut


def test_long_posts_are_streamed_a_few_at_a_time(tiny_checkpoint):
    detector = registry.load(str(tiny_checkpoint))
    detector.chunk_characters = len(PLAIN) - 1
    groups = detector.stream([Post(PLAIN), Post(STING), Post(PLAIN), Post("fine")])
    assert [[position for position, _ in group] for group in groups] == [[3, 1], [0], [2]]


def test_a_fitted_pooling_keeps_false_alarms_down_at_any_length():
    chance = random.Random(0)

    def sincere(passages):
        windows = [Scored(chance.gauss(-1.8, 1), "") for _ in range(passages // 5)]
        return Reading(windows, [Scored(chance.gauss(-1, 1), "") for _ in range(passages)], 0)

    pooling = fit([sincere(20) for _ in range(500)], Manifest(kind="lora", summary="", model={}))
    for passages in (20, 200):
        posts = [sincere(passages) for _ in range(1000)]
        before = sum(post.windows[0].logit >= 0 for post in posts)
        assert 0 < sum(post.pooled(pooling).logit >= 0 for post in posts) <= before
