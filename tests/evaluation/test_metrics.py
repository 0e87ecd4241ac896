import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as reference

from sarcdemo.core import Prediction, label_of
from sarcdemo.evaluation import cautions, metrics
from sarcdemo.evaluation.metrics import Answers
from sarcdemo.evaluation.significance import differences, mcnemar_tests


def from_matrix(tn, fp, fn, tp):
    truth = [False] * (tn + fp) + [True] * (fn + tp)
    said = [False] * tn + [True] * fp + [False] * fn + [True] * tp
    return Answers.of([label_of(each) for each in truth], [Prediction("ok", label_of(each)) for each in said])


def from_scores(truth, scores):
    predictions = [Prediction("ok", label_of(score >= 0.5), float(score)) for score in scores]
    return Answers.of([label_of(each) for each in truth], predictions)


# The LoRA paper's Table 7 (Gemma's misprint mended), and Table 6: accuracy, macro precision, recall and F1.
@pytest.mark.parametrize(
    ("matrix", "printed"),
    [
        pytest.param((103, 1070, 17, 1155), (0.5365, 0.6887, 0.5367, 0.4197), id="qwen3"),
        pytest.param((1152, 21, 1135, 37), (0.5070, 0.5708, 0.5068, 0.3630), id="llama"),
        pytest.param((1168, 5, 1168, 4), (0.4998, 0.4722, 0.4996, 0.3362), id="gemma"),
    ],
)
def test_the_lora_papers_table_6_follows_from_its_confusion_matrices(matrix, printed):
    answers = from_matrix(*matrix)
    measured = [metrics.measure(answers)[name] for name in ("accuracy", "precision_macro", "recall_macro", "f1_macro")]
    assert measured == pytest.approx(printed, abs=0.00005)
    assert tuple(metrics.confusion(answers).model_dump().values()) == matrix
    assert [caution.kind for caution in cautions.collapsed(answers)] == ["collapsed"]


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0.1, 0.3, 0.5, 0.55, 0.9, 1])), max_size=40))
def test_metrics_equal_scikit_learns(rows):
    truth, scores = np.array([(True, 0.3), (False, 0.3), *rows]).T
    answers, said = from_scores(truth, scores), scores >= 0.5
    auc = reference.roc_auc_score(truth, scores)
    assert metrics.measure(answers) == pytest.approx(
        {
            "accuracy": reference.accuracy_score(truth, said),
            "precision": reference.precision_score(truth, said, zero_division=0),
            "recall": reference.recall_score(truth, said),
            "f1_sarcastic": reference.f1_score(truth, said),
            "f1_macro": reference.f1_score(truth, said, average="macro"),
            "auc": auc,
            "coverage": 1,
            "precision_macro": reference.precision_score(truth, said, average="macro", zero_division=0),
            "recall_macro": reference.recall_score(truth, said, average="macro"),
        }
    )
    assert reference.auc(*zip(*metrics.roc(answers), strict=True)) == pytest.approx(auc, abs=0.001)
    assert metrics.calibration(answers).brier == pytest.approx(reference.brier_score_loss(truth, scores))


def test_an_unanswered_row_is_wrong_in_every_metric():
    right = [Prediction("ok", "sarcastic", 0.9), Prediction("ok", "non-sarcastic", 0.1)]
    answers = Answers.of(["sarcastic", "non-sarcastic"] * 2, [*right, Prediction("unparsed"), Prediction("refused")])
    measured = metrics.measure(answers)
    assert measured.pop("auc") == 0.25
    assert set(measured.values()) == {0.5}


def test_no_score_is_invented():
    answers = from_matrix(3, 1, 1, 3)
    assert metrics.measure(answers)["auc"] is None
    assert "auc" not in metrics.intervals([answers])
    assert (metrics.roc(answers), metrics.calibration(answers)) == ([], None)


def test_one_class_has_no_auc():
    answers = from_scores([True, True], [0.2, 0.8])
    assert metrics.measure(answers)["auc"] is None
    assert metrics.roc(answers) == []


def test_intervals_agree_with_theory_and_repeat():
    answers = from_matrix(900, 300, 300, 900)  # more rows than one block of resamples holds
    half = 1.96 * (0.75 * 0.25 / 2400) ** 0.5
    assert metrics.intervals([answers])["accuracy"] == pytest.approx((0.75 - half, 0.75 + half), abs=0.003)
    assert metrics.intervals([answers]) == metrics.intervals([answers, answers])


def test_a_resample_scores_as_its_rows_would():
    random = np.random.default_rng(1)
    truth, scores = random.random(50) < 0.5, random.random(50).round(1)
    weights = next(metrics._resamples(50))[:3]
    for drawn, values in zip(
        weights.astype(int), metrics._weighted(from_scores(truth, scores), weights).T, strict=True
    ):
        repeated = metrics.measure(from_scores(truth.repeat(drawn), scores.repeat(drawn)))
        assert values.tolist() == pytest.approx(list(repeated.values()))


def test_calibration_error_is_the_gap_between_scores_and_shares():
    found = metrics.calibration(from_scores([True, False, False, False], [1.0, 1.0, 0.0, 0.0]))
    assert [(each.rows, each.mean_score, each.share_sarcastic) for each in found.bins] == [(2, 0, 0), (2, 1, 0.5)]
    assert found.ece == 0.25


def test_skewed_data_alone_is_no_collapse():
    assert not list(cautions.collapsed(from_matrix(93, 2, 2, 3)))


def test_mcnemar_is_exact_and_holm_corrects_it():
    rows = np.arange(30)
    first, second, third = mcnemar_tests("set", {"a": rows >= 2, "b": rows < 18, "c": rows >= 2})
    exact = binomtest(2, 14).pvalue
    assert (first.first, first.second, first.only_first_right, first.only_second_right) == ("a", "b", 12, 2)
    assert (first.p, first.p_holm, third.p_holm) == pytest.approx((exact, 3 * exact, 3 * exact))
    assert (second.p, second.p_holm) == (1, 1)


def answers(truth, said):
    return metrics.Answers(np.array(truth, bool), np.array(said, bool), np.ones(len(truth), bool), None)


def test_the_test_follows_macro_f1_where_accuracy_says_the_opposite():
    truth = [1] * 200 + [0] * 1200
    never, finder = answers(truth, [0] * 1400), answers(truth, [1] * 160 + [0] * 40 + [1] * 300 + [0] * 900)
    (accuracy,) = mcnemar_tests("set", {"never": never.right, "finder": finder.right})
    assert accuracy.only_first_right > accuracy.only_second_right and accuracy.p < 0.001
    (test,) = differences("set", {"never": [never], "finder": [finder]})
    assert test.f1_macro == pytest.approx(metrics.measure(never)["f1_macro"] - metrics.measure(finder)["f1_macro"])
    assert test.is_clear and test.interval[0] < test.f1_macro < test.interval[1] < 0
    assert test.seen_from("finder").interval == (-test.interval[1], -test.interval[0])


def test_the_permutation_test_agrees_with_trying_every_swap():
    truth, first, second = (np.random.default_rng(seed).random(12) < 0.5 for seed in (1, 2, 3))
    first[:8] = truth[:8]

    def gap(swap):
        said = np.where(swap, second, first), np.where(swap, first, second)
        return abs(np.subtract(*(metrics.measure(answers(truth, each))["f1_macro"] for each in said)))

    gaps = [gap(swap) for swap in itertools.product([0, 1], repeat=12)]
    (test,) = differences("set", {"a": [answers(truth, first)], "b": [answers(truth, second)]})
    assert test.p == pytest.approx(np.mean(np.array(gaps) >= gaps[0] - 1e-12), abs=0.015)


def test_differences_are_of_the_means_over_seeds_and_many_pairs_can_still_be_clear():
    truth = np.arange(200) % 2
    perfect, coin = answers(truth, truth), answers(truth, np.arange(200) % 4 < 2)
    (test,) = differences("set", {"mixed": [perfect, coin], "coin": [coin]})
    assert test.f1_macro == pytest.approx(0.25)
    tests = differences("set", {"perfect": [perfect]} | {f"coin {number}": [coin] for number in range(8)})
    assert [test.is_clear for test in tests] == [test.first == "perfect" for test in tests]
