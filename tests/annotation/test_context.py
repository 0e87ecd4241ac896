"""A post's earlier turns go wherever its annotations go."""

from pathlib import Path

import pytest

from sarcdemo.annotation import consensus, erasing, flags, queue
from sarcdemo.core import Post, Prediction
from sarcdemo.data import catalog, tables
from sarcdemo.storage import backup, predictions
from sarcdemo.storage.annotations import views
from sarcdemo.training.recipe import DataSource
from sarcdemo.ui.widgets.jobs import keep_uploads
from tests.support.annotating import ANA, BEN, LEAD, NO, YES, events, files_holding, label_alone, review, verdict

ALONE = Post("Great, thanks")
FIXED = Post("Great, thanks", context="I fixed it")
DELETED = Post("Great, thanks", context=("Any news?", 'I deleted your "thesis"\ntoday 🙃'))


def decided():
    return {each.post: each.label for each in consensus.examples()}


def test_a_flag_made_with_context_comes_back_with_it_from_a_backup(tmp_path, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    label_alone()
    flags.flag(DELETED, YES, annotator=ANA)
    flags.flag(FIXED, NO, annotator=ANA)
    flags.undo(flags.flag(DELETED, NO, annotator=BEN), BEN)
    flags.flag(ALONE, NO, annotator=ANA)
    before = events()

    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "new"))
    assert decided() == {DELETED: YES, FIXED: NO, ALONE: NO}
    assert events() == before
    assert {row["post_key"] for row in before} == {DELETED.key, FIXED.key, ALONE.key}
    assert {each.post for each in catalog.load("annotations").test} == {DELETED, FIXED, ALONE}


@pytest.mark.parametrize("name", ["annotations", "corrections"])
def test_training_keeps_the_same_words_under_each_context_in_one_split(name):
    label_alone()
    for post, label in ((DELETED, YES), (FIXED, NO)):
        flags.flag(post, label)
    dataset = DataSource(dataset=name).load()
    splits = [{row.post for row in split} for split in (dataset.train, dataset.validation, dataset.test) if split]
    assert splits == [{DELETED, FIXED}]


def test_a_reply_is_reviewed_searched_and_settled_with_its_turns():
    label_alone()
    queue.enqueue([(post, ()) for post in (DELETED, FIXED)], "test")
    assert queue.next_post(ANA).context == FIXED.context
    review(ANA, YES, YES)
    consensus.settle(FIXED.key, NO, LEAD)
    assert decided() == {DELETED: YES, FIXED: NO}
    assert [post["context"] for post in views.search(views.Filter(words="THESIS"))[1]] == [DELETED.context]


@pytest.mark.parametrize("turn", ["zebra!", 'I love the "zebra" café\nevery single day'])
def test_erasing_a_reply_erases_its_turns_and_leaves_the_same_words_elsewhere(turn, home, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", "backup")
    reply = Post(FIXED.text, context=("I fixed it", turn))
    flags.flag(reply, YES, annotator=ANA)
    evidence = {"prompt": f"Earlier: {turn}", "demonstrations": [{"text": reply.text, "context": list(reply.context)}]}
    flags.flag(FIXED, NO, [verdict(0.9, **evidence)], annotator=BEN)
    with predictions.saving("model") as save:
        save([(reply.key, Prediction("ok", YES, prompt=turn)), (FIXED.key, Prediction("ok", YES, **evidence))])
    for name, post in (("erased.csv", reply), ("kept.csv", FIXED)):
        tables.write(name, ["text", "context"], [[post.text, list(post.context)]])
        keep_uploads([name])

    erasing.erase_post(reply.key)

    assert files_holding(b"zebra", home, Path("backup")) == []
    assert [path.name for path in home.glob("uploads/*/*")] == ["kept.csv"]
    monkeypatch.setenv("SARCDEMO_HOME", "restored")
    backup.sync()
    assert [row["post_key"] for row in events()] == [FIXED.key]


def test_erasing_a_post_names_the_replies_that_quote_it(cli):
    flags.flag(first := Post("I fixed it"), NO)
    flags.flag(FIXED, NO)
    assert FIXED.key in cli("annotations", "erase", "--post", first.key, "--yes").err
