import pytest

import sarcdemo
from sarcdemo.core import Post
from sarcdemo.data.context import with_context
from sarcdemo.training.recipe import load_recipe
from sarcdemo.training.run import train

ALONE = Post("Great, thanks.")
REPLY = Post("Great, thanks.", context=("Any news?", "I lost the car."))


def test_a_model_reads_the_post_first_and_then_the_start_of_the_last_turn():
    assert with_context(ALONE) == ALONE.text
    assert with_context(REPLY) == "Great, thanks.\nIn reply to: I lost the car."
    assert with_context(Post("Oh.", context="word\n" * 99)) == "Oh.\nIn reply to:" + " word" * 60
    assert ALONE.key == Post(ALONE.text, context=" ").key != REPLY.key


def test_only_a_checkpoint_that_was_trained_with_context_reads_it(tiny_checkpoint):
    recipe = load_recipe("textcnn").varied({"data": [{"dataset": "context-pairs", "rows": 64}], "schedule.epochs": 1})
    trained = train(recipe)
    assert trained.manifest.reads_context and trained.manifest.data[0].dataset == "context-pairs"
    alone, reply = sarcdemo.load(str(trained.folder)).predict([ALONE, REPLY])
    assert alone.score != reply.score and not reply.context_ignored
    (voted,) = sarcdemo.load(f"vote/{trained.folder}+{tiny_checkpoint}+baseline/always").predict([REPLY])
    assert voted.notes()[0].endswith(f"to read any: {tiny_checkpoint}, baseline/always.")
    alone, reply = sarcdemo.load(str(tiny_checkpoint)).predict([ALONE, REPLY])
    assert alone.score == pytest.approx(reply.score, abs=1e-6)
    assert (alone.context_ignored, reply.context_ignored) == (False, True)
