import json

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarcdemo.annotation import agreement, consensus, flags
from sarcdemo.annotation.importing import import_file
from sarcdemo.core import Example, Post
from sarcdemo.storage.annotations import views
from tests.support.annotating import ANA, BEN, CAI, LEAD, NO, YES, enqueue, label_alone, picture, review, verdict


@given(st.lists(st.tuples(st.tuples(*[st.integers(0, 5)] * 3), st.integers(1, 3)), max_size=12))
def test_alpha_equals_the_krippendorff_package(patterns):
    patterns = [((2, 1, 0), 1), *patterns]
    rows = [counts for counts, posts in patterns for _ in range(posts)]
    expected = krippendorff.alpha(value_counts=rows, level_of_measurement="nominal")
    assert agreement.alpha(patterns) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("patterns", [[], [((1, 0), 5), ((0, 1), 5)], [((3, 0), 5)]])
def test_alpha_is_undefined_without_pairs_or_with_one_label(patterns):
    assert agreement.alpha(patterns) is None


def test_agreement_counts_blind_reviews_only(tmp_path):
    records = [
        *[("one", YES, name, "review") for name in "ab"],
        *[("two", NO, name, "review") for name in "ab"],
        ("one", NO, "c", "flag"),
        ("one", NO, "c", "review"),
        ("two", YES, "lead", "adjudication"),
        ("two", "unsure", "d", "review"),
    ]
    path = tmp_path / "votes.json"
    path.write_text(
        json.dumps([dict(zip(("text", "label", "annotator", "source"), each, strict=True)) for each in records])
    )
    import_file(path)

    stats = agreement.stats()
    assert (stats["krippendorff_alpha"], stats["krippendorff_alpha_posts"], stats["blind_reviews"]) == (1, 2, 5)
    assert stats["krippendorff_alpha_with_unsure"] == pytest.approx(0.5)
    agreements = {person["name"]: person["agreement"] for person in stats["annotators"]}
    assert agreements == {"a": 1, "b": 1, "c": None, "d": None, "lead": None}


def test_the_majority_decides_until_the_lead_rules():
    enqueue("clear", "close", "tied", "vague")
    review(ANA, YES, YES, YES, "unsure")
    review(BEN, YES, NO, NO, "unsure")
    review(CAI, YES, NO, "unsure", YES)
    stats = agreement.stats()
    assert {each.post.text: each.label for each in consensus.examples()} == {"clear": YES, "close": NO}
    assert stats["posts_by_state"] == {"agreed": 1, "disputed": 3, "settled": 0, "incomplete": 0, "unlabelled": 0}
    assert {person["name"]: person["agreement"] for person in stats["annotators"]} == {
        "A": 2 / 5,
        "B": 3 / 5,
        "C": 3 / 4,
    }

    consensus.settle(Post("tied").key, NO, LEAD)
    ruling = consensus.settle(Post("tied").key, YES, LEAD)
    assert Example(Post("tied"), YES) in consensus.examples()
    flags.undo(ruling, LEAD)
    assert Example(Post("tied"), NO) in consensus.examples()


def test_a_models_errors_are_judged_by_the_consensus():
    label_alone()
    verdicts = [verdict(0.1), verdict(0.9, "headlines")]
    flags.flag(Post("Upheld"), YES, verdicts, kind="literal", annotator=ANA)
    flags.flag(Post("Overruled"), YES, verdicts, kind="context", annotator=ANA)
    consensus.settle(Post("Overruled").key, NO, LEAD)
    assert agreement.stats()["model_errors"] == {"general": {"literal": 1}, "headlines": {"not given": 1}}


def test_search_filters_and_pages():
    label_alone()
    enqueue(*(f"Filler {number}" for number in range(25)))
    flags.flag(Post("ÜBER 100% fun", picture()), YES, kind="context", note="about trains", annotator=ANA)
    flags.flag(Post("Plain_one"), NO, annotator=BEN)

    def found(**wanted):
        return [post["text"] for post in views.search(views.Filter(**wanted))[1]]

    for wanted in (
        {"words": "über TRAINS"},
        {"words": "%"},
        {"kind": "context"},
        {"with_picture": True},
        {"label": YES},
    ):
        assert found(**wanted) == ["ÜBER 100% fun"]
    assert found(annotator_id=BEN.id) == found(words="_") == ["Plain_one"]
    assert found(source="flag") == found(state="agreed") == ["Plain_one", "ÜBER 100% fun"]
    total, last_page = views.search(views.Filter(), page=1)
    assert (total, len(last_page), last_page[-1]["text"]) == (27, 7, "Filler 0")


def test_the_interval_is_the_one_that_resampling_whole_posts_gives():
    patterns = [((3, 0), 40), ((0, 3), 70), ((2, 1), 25), ((1, 2), 30), ((1, 1), 5), ((1, 0), 50)]
    posts = np.array([counts for counts, number in patterns if sum(counts) > 1 for _ in range(number)])
    random = np.random.default_rng(1)
    alphas = [
        krippendorff.alpha(value_counts=random.choice(posts, len(posts)), level_of_measurement="nominal")
        for _ in range(1000)
    ]
    interval = agreement.alpha_interval(patterns)
    assert interval == pytest.approx(np.percentile(alphas, [2.5, 97.5]), abs=0.02)
    assert interval == agreement.alpha_interval(patterns[::-1])
    assert agreement.alpha_interval([((2, 0), 4), ((1, 1), 5)]) is None
