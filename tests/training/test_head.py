"""The head that `learn` fits, and how it is judged."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from sarcdemo.training.adapting.comparison import compare
from sarcdemo.training.adapting.head import PENALTIES, fit_head, held_out_heads


def posts(count, seed, hidden_signal):
    """Features, a parent's logits and the truth. The first feature holds what the parent misses."""
    chance = np.random.default_rng(seed)
    features, logits = chance.normal(size=(count, 20)), chance.normal(scale=2, size=count)
    return features, logits, logits + hidden_signal * features[:, 0] + chance.logistic(size=count) > 0


def test_the_head_stays_with_a_parent_that_misses_nothing_and_leaves_one_that_does():
    kept, moved = fit_head(*posts(300, 0, hidden_signal=0)), fit_head(*posts(300, 0, hidden_signal=3))
    assert kept.penalty > 10 * moved.penalty >= 10 * min(PENALTIES)
    assert np.abs(kept.weights).max() < 0.1 < 1.5 < moved.weights[0]
    assert kept.scale == pytest.approx(1, abs=0.2)


def test_a_posts_held_out_head_owes_nothing_to_its_label_or_its_twins():
    features, logits, truth = posts(100, 1, hidden_signal=2)
    groups, changed = np.arange(100) // 2, truth ^ (np.arange(100) < 2)
    before, after = (held_out_heads(features, logits, labels, groups) for labels in (truth, changed))
    assert np.array_equal(before[0].weights, after[0].weights)
    assert (before[0].penalty, before[0].threshold) == (after[0].penalty, after[0].threshold)
    assert not np.array_equal(before[2].weights, after[2].weights)


@pytest.mark.parametrize(
    ("count", "old_errors", "new_errors", "finding", "advice"),
    [
        (300, 90, 40, "better", None),
        (300, 40, 90, "worse", "check the labels"),
        (200, 50, 48, "no clear difference", "review about 100 more"),
        (30, 15, 0, "no clear difference", "only 15 posts of one label"),
        (2000, 400, 400, "no clear difference", "unlikely"),
    ],
)
def test_the_finding_and_the_advice(count, old_errors, new_errors, finding, advice):
    truth = np.arange(count) % 2 == 0
    old, new = truth ^ (np.arange(count) < old_errors), truth ^ (np.arange(count) < new_errors)
    compared = compare("old", truth.tolist(), old.tolist(), new.tolist(), count)
    assert (compared.finding, compared.is_better) == (finding, finding == "better")
    assert compared.new_f1_macro == pytest.approx(f1_score(truth, new, average="macro"))
    assert finding in compared.sentence("new")
    assert advice is None or advice in compared.advice()
