"""Retrieval with the real sentence encoder, and where a chain of thought's reasoning comes from."""

import random

import pytest

from sarcdemo.core import LABELS, Example, Options, Post
from sarcdemo.data import catalog
from sarcdemo.data.datasets.dataset import dataset_of
from sarcdemo.data.pictures import ocr
from sarcdemo.data.pictures.loading import load_picture
from sarcdemo.detectors import registry
from sarcdemo.detectors.prompted import neighbours
from sarcdemo.errors import InputError
from sarcdemo.runtime import embeddings
from tests.support.annotating import label_alone
from tests.support.stub_api import Fails, Says, by_keyword
from tests.support.tiny_clip import toy_picture

POOL = """text,label,split
"Lovely, the train is late once more.",sarcastic,train
"Superb, my soup is cold and salty.",sarcastic,train
"Wonderful, the laptop crashed again.",sarcastic,train
The railway timetable changes in May.,non-sarcastic,train
This pasta tastes fresh.,non-sarcastic,train
I installed the software update.,non-sarcastic,train
My train was delayed by an hour.,non-sarcastic,validation
"Brilliant, my train is delayed.",sarcastic,test
"""
QUERY = "My train is delayed."
NEAREST = {"Lovely, the train is late once more.", "The railway timetable changes in May."}


@pytest.fixture
def load(stub_api, tmp_path):
    (tmp_path / "pool.csv").write_text(POOL)
    return lambda mode="few-shot", **options: registry.load("openai/m", Options(mode, **{"pool": "pool.csv"} | options))


def texts(prediction):
    return {each["text"] for each in prediction.demonstrations}


def test_the_nearest_training_post_of_each_class_is_shown(load, stub_api):
    (prediction,) = load().predict([QUERY])
    assert texts(prediction) == NEAREST
    further, nearer = prediction.demonstrations
    assert further["similarity"] < nearer["similarity"] < 1
    messages = stub_api.calls[0].body["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant"] * 2 + ["user"]
    assert (messages[3]["content"], stub_api.calls[0].post) == (nearer["label"].capitalize(), QUERY)


def test_a_post_is_never_its_own_demonstration(load):
    (prediction,) = load(shots=4).predict(["LOVELY  the train is late once more!! #sarcasm"])
    assert len(texts(prediction)) == 4
    assert "Lovely, the train is late once more." not in texts(prediction)


def test_a_pool_that_is_too_small_says_so_before_any_call(load, stub_api):
    with pytest.raises(InputError, match="too small for 8"):
        load(shots=8).predict([QUERY])
    with pytest.raises(InputError, match="3 non-sarcastic"):
        load(shots=6).predict(["This pasta tastes fresh."])
    assert not stub_api.calls


def test_the_index_is_built_once_and_rebuilt_if_damaged(load, home, monkeypatch):
    embedded, embed = [], embeddings.embed
    monkeypatch.setattr(embeddings, "embed", lambda model, rows: embedded.extend(rows) or embed(model, rows))
    load().predict([QUERY])
    load().predict([QUERY])
    assert len(embedded) == 6 + 2
    (index,) = (home / "indexes").glob("*.npz")
    index.write_bytes(index.read_bytes()[:100])
    assert texts(load().predict([QUERY])[0]) == NEAREST


def test_the_model_writes_missing_reasoning_once(load, stub_api):
    stub_api.reply = lambda call: "Said: this.\nImplied: that." if "Explain why" in call.prompt else by_keyword(call)
    posts = [QUERY, "The train is delayed today."]
    estimate = load("cot").estimate([Post(text) for text in posts])
    first, second = load("cot").predict(posts)
    assert len(stub_api.calls) == 2 + 2 <= estimate.calls
    assert "Said: this. Implied: that. Clash: yes.\nAnswer: sarcastic" in first.prompt
    assert {each["reasoning_by"] for each in first.demonstrations} == {"openai/m"}
    assert first.input_tokens + second.input_tokens == 4 * 100
    assert load("cot").predict([QUERY])[0].prompt == first.prompt
    assert len(stub_api.calls) == 5


def test_reasoning_that_failed_is_asked_for_again_and_a_refused_one_is_left_out(load, stub_api):
    stub_api.script(Fails(400), Says("No.", stop="refusal"))
    assert load("cot").predict([QUERY])[0].status == "error"
    (prediction,) = load("cot").predict([QUERY])
    assert prediction.status == "ok"
    assert sum("reasoning_by" in each for each in prediction.demonstrations) == 1


@pytest.fixture
def use_pool(monkeypatch):
    return lambda rows: monkeypatch.setattr(catalog, "load_for_training", lambda name: dataset_of(name, rows, (), ()))


def test_the_starter_sets_own_reasoning_costs_no_call(load, stub_api, use_pool):
    use_pool(catalog.load("starter").train[:12])
    (prediction,) = load("cot", pool="starter").predict([QUERY])
    assert len(stub_api.calls) == 1
    assert all(each["reasoning"] in prediction.prompt for each in prediction.demonstrations)
    assert {each["reasoning_by"] for each in prediction.demonstrations} == {"starter"}


def test_picture_posts_are_shown_with_their_pictures(load, stub_api, use_pool, picture, use_tiny_clip):
    use_pool(
        [
            Example(Post("Lovely, the train is late.", picture("red")), "sarcastic"),
            Example(Post("Superb, cold soup.", picture("green")), "sarcastic"),
            Example(Post("The station in May.", picture("blue")), "non-sarcastic"),
        ]
    )
    (prediction,) = load().predict([Post(QUERY, picture("red"))])
    assert texts(prediction) == {"Superb, cold soup.", "The station in May."}  # not the one with the same picture
    assert len(stub_api.calls[0].pictures) == 3


@pytest.fixture
def shapes(use_pool, use_tiny_clip):
    """Fills the pool with a red and a blue shape of each label under two captions. Returns a maker of more."""
    chance = random.Random(0)

    def shape(colour):
        return load_picture(toy_picture(colour, chance))

    rows = {
        (text, colour, label): Example(Post(text, shape(colour)), label)
        for text in ("The train is late.", "The soup is cold.")
        for colour in ("red", "blue")
        for label in LABELS
    }
    use_pool([*rows.values(), Example(Post("No picture here."), "sarcastic")])
    return shape, {row.post.image.sha256: (text, colour) for (text, colour, _), row in rows.items()}


def test_demonstrations_match_both_the_words_and_the_picture(load, stub_api, shapes, monkeypatch):
    monkeypatch.setattr(neighbours, "INDEXED_AT_ONCE", 4)
    shape, known = shapes
    posts = [Post(QUERY, shape("red")), Post(QUERY, shape("blue")), Post("My soup is lukewarm.", shape("blue"))]
    *answers, no_picture = load().predict([*posts, Post(QUERY)])
    assert [{known[each["picture_sha256"]] for each in answer.demonstrations} for answer in answers] == [
        {("The train is late.", "red")},
        {("The train is late.", "blue")},
        {("The soup is cold.", "blue")},
    ]
    assert texts(no_picture) == {"The train is late."}
    assert sorted(len(call.pictures) for call in stub_api.calls) == [2, 3, 3, 3]

    monkeypatch.setattr(neighbours.Pool, "_index_pictures", lambda *_: pytest.fail("The saved index was not used."))
    monkeypatch.setattr(ocr, "read_words", lambda picture: "")
    (wordless,) = load().predict([Post("", shape("blue"))])
    assert {known[each["picture_sha256"]][1] for each in wordless.demonstrations} == {"blue"}
    assert min(each["similarity"] for each in wordless.demonstrations) > 0.9


def test_a_pool_without_pictures_needs_no_clip(load, picture, monkeypatch):
    monkeypatch.setenv("SARCDEMO_CLIP", "no-such-folder")
    assert texts(load().predict([Post(QUERY, picture())])[0]) == NEAREST


def test_flags_can_be_the_pool(load):
    label_alone()
    from sarcdemo.annotation import flags

    for text, label in [("Lovely, more rain.", "sarcastic"), ("It is raining.", "non-sarcastic")]:
        flags.flag(Post(text), label, annotator=flags.Annotator("owner", "Owner"))
    before = load(pool="annotations")
    assert texts(before.predict([QUERY])[0]) == {"Lovely, more rain.", "It is raining."}
    flags.flag(Post("Superb, hail."), "sarcastic", annotator=flags.Annotator("owner", "Owner"))
    assert load(pool="annotations").fingerprint != before.fingerprint
