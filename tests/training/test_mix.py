from collections import Counter

import pytest

from sarcdemo.annotation import flags
from sarcdemo.core import Post
from sarcdemo.data import catalog
from sarcdemo.errors import InputError
from sarcdemo.training.mix import gather
from sarcdemo.training.recipe import load_recipe
from tests.support.annotating import label_alone
from tests.support.tiny_models import toy_recipe, toy_rows, write_labelled


def test_another_sets_test_rows_are_neither_trained_nor_validated_on(tmp_path):
    leaked = [(f"{row.post.text.upper()} #sarcasm", row.label) for row in catalog.load("starter").test]
    data = write_labelled(tmp_path / "mine.csv", [*toy_rows(), *leaked])
    mix = gather(toy_recipe("unused", data, keep_out=["starter"]))
    used = [*mix.used(), *(row for _, row in mix.validation())]
    assert sorted(row.post.text for row in used) == sorted(text for text, _ in toy_rows())


def test_epochs_draw_fresh_balanced_rows(tmp_path):
    data = write_labelled(tmp_path / "mine.csv")
    mix = gather(toy_recipe("unused", data, **{"data.0.rows": 40, "data.0.balance": True}))
    assert Counter(row.label for row in mix.draw(0)) == {"sarcastic": 20, "non-sarcastic": 20}
    assert not set(mix.draw(0)) & set(mix.draw(1))


@pytest.mark.parametrize("balance", [False, True])
def test_a_pool_limits_the_distinct_rows_and_a_smaller_draw_lies_within_it(tmp_path, balance):
    data = write_labelled(tmp_path / "mine.csv")
    drawing = {"data.0.balance": balance, "schedule.epochs": 3}
    mix = gather(toy_recipe("unused", data, **drawing, **{"data.0.rows": 20, "data.0.pool": 30}))
    assert (len(mix.draw(2)), len(mix.used()), mix.described()[0].rows) == (20, 30, 30)
    assert set(gather(toy_recipe("unused", data, **drawing, **{"data.0.rows": 6})).used()) < set(mix.used())
    assert Counter(gather(toy_recipe("unused", data, **drawing, **{"data.0.pool": 30})).draw(1)) == Counter(mix.used())


def test_one_label_is_not_enough(tmp_path):
    data = write_labelled(tmp_path / "mine.csv", [(text, "sarcastic") for text, _ in toy_rows()])
    with pytest.raises(InputError, match="same label"):
        gather(toy_recipe("unused", data))


def test_flags_on_a_benchmarks_test_rows_are_not_learnt_and_no_teacher_outvotes_the_rest():
    label_alone()
    own = toy_rows()[:40]
    for text, label in [*own, *((row.post.text, row.label) for row in catalog.load("starter").test[:20])]:
        flags.flag(Post(text), label)
    recipe = load_recipe("fast").adapted("mine", None, ["annotations"])
    mix = gather(recipe)
    assert {row.post.text for row in (*mix.used(), *(row for _, row in mix.validation()))} == dict(own).keys()
    assert recipe.teacher is None and recipe.schedule.epochs == 10


def test_a_source_is_learnt_with_its_context_and_without():
    data = [{"dataset": "plain-exchanges", "rows": 20, "context": context} for context in (True, False)]
    mix = gather(load_recipe("textcnn").varied({"data": [*data, {"dataset": "starter"}], "schedule.epochs": 1}))
    assert [bool(row.post.context) for row in mix.draw(0)[:40]] == [True] * 20 + [False] * 20
    assert [(each.dataset, each.rows) for each in mix.described()] == [("plain-exchanges", 40), ("starter", 216)]


def test_a_stock_reply_in_validation_is_not_trained_on_under_another_context():
    mix = gather(load_recipe("textcnn").varied({"data": [{"dataset": "context-pairs"}], "schedule.epochs": 1}))
    checked = {row.post.text for _, row in mix.validation()}
    assert checked & {row.post.text for row in catalog.load("context-pairs").train}
    assert checked.isdisjoint(row.post.text for row in mix.used())


def test_a_validation_row_is_not_trained_on_even_when_it_is_not_sampled(tmp_path):
    held_out = [(row.post.text, row.label) for row in catalog.load("starter").validation]
    mine = write_labelled(tmp_path / "mine.csv", [*toy_rows(), *held_out])
    data = [{"dataset": str(mine)}, {"dataset": "starter", "validation_rows": 0}]
    mix = gather(load_recipe("textcnn").varied({"data": data}))
    assert {row.post.text for row in mix.used()}.isdisjoint(dict(held_out))
