"""`sarcdemo learn`."""

import shutil
from dataclasses import replace

import pytest

import sarcdemo
from sarcdemo.core import SARCASTIC, Example, Post, label_of
from sarcdemo.data import catalog
from sarcdemo.evaluation import retraining
from sarcdemo.runtime import checkpoint
from sarcdemo.runtime.checkpoint import Calibration, Pooling
from sarcdemo.settings import settings
from sarcdemo.training.adapting import deep, new_head, reviews
from tests.support.reviewing import new_kind, store
from tests.support.tiny_models import toy_rows


def accuracy(name, rows):
    said = sarcdemo.load(str(name)).predict([row.post for row in rows])
    return sum(answer.label == row.label for answer, row in zip(said, rows, strict=True)) / len(rows)


def saved(name):
    return checkpoint.read(checkpoint.folders()[name])


def test_random_reviews_teach_a_head_and_flags_and_test_rows_stay_out(cli, tiny_checkpoint):
    taught, flagged, tested = new_kind(120), new_kind(30, seed=1), catalog.load("starter").test[:20]
    store([*taught, *tested])
    store(flagged, "flag")
    before = checkpoint.read(tiny_checkpoint).fingerprint

    outcome = cli("learn", tiny_checkpoint)
    assert outcome.status == 0, outcome.err
    finding, advice = outcome.out.splitlines()
    assert finding.startswith("toy-corrected is better than") and "120 held-out posts" in finding
    assert advice.endswith("sarcdemo default toy-corrected")
    assert "not sampled at random: 30" in outcome.err and "test set: 20" in outcome.err
    assert (
        accuracy("toy-corrected", new_kind(100, seed=2)) > 0.9 > 0.7 > accuracy(tiny_checkpoint, new_kind(100, seed=2))
    )
    new = saved("toy-corrected")
    assert [new.count_seen([row.post for row in rows]) for rows in (taught, flagged, tested)] == [120, 0, 0]
    assert new.count_seen([Post(toy_rows()[0][0])]) == checkpoint.read(tiny_checkpoint).count_seen(
        [Post(toy_rows()[0][0])]
    )
    assert "The new model is better" in (new.folder / checkpoint.CARD).read_text()
    assert (checkpoint.read(tiny_checkpoint).fingerprint, settings().default_detector) == (before, "general")
    assert cli("export", "toy-corrected", "exported").status == 0  # which checks that the scores are the same


def test_learning_again_goes_back_for_the_same_posts_and_goes_on_for_new_ones(cli, tiny_checkpoint, home, move_to):
    store(new_kind(80))
    assert cli("learn", tiny_checkpoint).status == 0
    store(new_kind(40, seed=1))
    again = cli("learn", "toy-corrected", "--json").json()
    assert (again["detector"], again["old"], again["held_out"]) == ("toy-corrected-2", str(tiny_checkpoint), 120)

    move_to("elsewhere")
    store(new_kind(80, seed=2))
    further = cli("learn", home / "checkpoints" / "toy-corrected", "--name", "further", "--json").json()
    assert (further["finding"], further["recommended"]) == ("no clear difference", False)
    assert accuracy("further", new_kind(100, seed=3)) > 0.9
    assert sum(score is None for score in saved("further").held_out_scores().values()) == 80


def test_the_saved_model_answers_as_the_fit_did_with_context_and_long_posts(cli, tiny_checkpoint, tmp_path):
    folder = shutil.copytree(tiny_checkpoint, tmp_path / "parent")
    pooling = Pooling(tone=0.1, ending=0.2, elsewhere=0.3, per_log_passages=0.1)
    changes = {
        "reads_context": True,
        "pooling": pooling,
        "calibration": Calibration(scale=0.5, shift=0.3),
        "probes": [],
    }
    manifest = checkpoint.read(folder).manifest.model_copy(update=changes)
    (folder / checkpoint.MANIFEST).write_text(manifest.model_dump_json())
    rows = [replace(row, post=replace(row.post, context=(f"turn {at}",))) for at, row in enumerate(new_kind(60))]
    rows += [Example(Post(". ".join([row.post.text] * 20), context="a turn"), row.label) for row in new_kind(3, seed=1)]
    usable = reviews.usable(str(folder), rows)
    parents = sarcdemo.load(str(folder)).predict(usable.posts)
    assert parents[-1].passage
    assert [manifest.score(post.logit(pooling)) for post in usable.parent.features(usable.posts)] == pytest.approx(
        [answer.score for answer in parents], abs=1e-4
    )

    adapted = new_head.learn(usable)
    new = checkpoint.write(tmp_path / "new", adapted.manifest, adapted.weights, adapted.seen)
    assert (new.manifest.pooling, new.manifest.reads_context) == (pooling, True)
    scores = [answer.score for answer in sarcdemo.load(str(new.folder)).predict(usable.posts)]
    assert scores == pytest.approx(list(adapted.held_out_scores.values()), abs=0.25)
    assert accuracy(new.folder, rows) > 0.9


def test_deep_learning_holds_posts_out_and_benchmarks_come_on_request(cli, tiny_checkpoint, home, monkeypatch):
    monkeypatch.setattr(retraining, "BENCHMARKS", ("starter",))
    store(rows := new_kind(350))
    store(flagged := new_kind(30, seed=1), "flag")
    learnt = cli("learn", tiny_checkpoint, "--deep", "--limit", 20, "--json").json()
    held_out, new = deep.split(rows)["test"], saved("toy-corrected")
    assert (learnt["finding"], learnt["held_out"]) == ("better", len(held_out))
    assert new.count_seen([row.post for row in (*held_out, *flagged)]) == 0
    assert [(each["dataset"], each["n"]) for each in learnt["benchmarks"]] == [("starter", 20)]
    assert not list(home.rglob("reviews.jsonl"))


@pytest.mark.parametrize(
    ("rows", "source", "complaint"),
    [
        (new_kind(100), "flag", "not sampled at random: 100"),
        (new_kind(5), "review", "There are 5"),
        ([replace(row, label=SARCASTIC) for row in new_kind(40)], "review", "0 are non-sarcastic"),
        ([Example(Post(text), label_of(label != SARCASTIC)) for text, label in toy_rows()], "review", "its errors"),
    ],
)
def test_labels_that_cannot_teach_make_no_checkpoint(cli, tiny_checkpoint, rows, source, complaint):
    store(rows, source)
    outcome = cli("learn", tiny_checkpoint)
    assert (outcome.status, "toy-corrected" in checkpoint.folders()) == (2, False)
    assert complaint in outcome.err


def test_a_detector_without_features_is_told_what_to_do(cli):
    outcome = cli("learn", "openai/some-model")
    assert outcome.status == 2
    assert "has no features" in outcome.err and "demonstrations" in outcome.err


def test_the_owner_changes_the_default_and_goes_back(cli):
    assert cli("default", "baseline/never").out == "baseline/never\n"
    assert cli("predict", "Lovely.", "--json").json()[0]["detector"] == "baseline/never"
    assert settings().default_detectors[0] == "baseline/never"
    assert cli("default", "--back").out == "general\n"
    assert cli("default", "--back").status == 2
    assert cli("default", "nothing-like-it").status == 2
