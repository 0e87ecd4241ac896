"""A consensus needs a ruling or the study's number of votes."""

import json
from pathlib import Path

import pytest

from sarcdemo.annotation import agreement, consensus, flags, queue
from sarcdemo.core import Example, Post
from sarcdemo.data import catalog
from sarcdemo.errors import InputError
from sarcdemo.storage.annotations import views
from tests.support.annotating import ANA, BEN, CAI, LEAD, NO, YES, review, verdict

POST = Post("Oh good.")


def states():
    return {state: count for state, count in agreement.stats()["posts_by_state"].items() if count}


def test_fewer_votes_than_the_study_asks_for_are_no_consensus():
    flags.flag(POST, YES, [verdict(0.1)], annotator=ANA)
    flags.flag(POST, YES, annotator=ANA)
    review(BEN, YES)
    assert (consensus.examples(), states(), agreement.stats()["model_errors"]) == ([], {"incomplete": 1}, {})
    assert [views.search(views.Filter(**each))[0] for each in ({"state": "incomplete"}, {"label": YES})] == [1, 0]

    review(CAI, YES)
    assert (consensus.examples(), states()) == ([Example(POST, YES)], {"agreed": 1})
    assert agreement.stats()["model_errors"] == {"general": {"not given": 1}}

    queue.set_study("", 4)
    assert (consensus.examples(), states()) == ([], {"incomplete": 1})
    consensus.settle(POST.key, NO, LEAD)
    assert (consensus.examples(), states()) == ([Example(POST, NO)], {"settled": 1})


def test_someone_who_labels_alone_is_told_how_to_use_their_labels(cli):
    queue.set_study("My own guidelines.", 3)
    flags.flag(POST, YES, annotator=ANA)
    cure = "sarcdemo annotations study --votes 1"
    assert cure in cli("annotations", "export", "out.jsonl", "--consensus").err
    assert Path("out.jsonl").read_text() == ""
    with pytest.raises(InputError, match=cure):
        catalog.load_for_training("annotations")

    assert cli(*cure.split()[1:]).status == 0
    assert cure not in cli("annotations", "export", "out.jsonl", "--consensus").err
    assert json.loads(Path("out.jsonl").read_text())["label"] == YES
    assert queue.study() == queue.Study("My own guidelines.", 1)
