import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as reference

from sarcdemo.core import Prediction, label_of
from sarcdemo.evaluation import cautions, metrics
from sarcdemo.evaluation.metrics import Answers
from sarcdemo.evaluation.significance import compare_all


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
    sarcasm, news = metrics.measure(answers), metrics.measure(from_matrix(*reversed(matrix)))
    macro = [(sarcasm[name] + news[name]) / 2 for name in ("precision", "recall")]
    assert (sarcasm["accuracy"], *macro, sarcasm["f1_macro"]) == pytest.approx(printed, abs=0.00005)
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
    first, second, third = compare_all("set", {"a": rows >= 2, "b": rows < 18, "c": rows >= 2})
    exact = binomtest(2, 14).pvalue
    assert (first.first, first.second, first.only_first_right, first.only_second_right) == ("a", "b", 12, 2)
    assert (first.p, first.p_holm, third.p_holm) == pytest.approx((exact, 3 * exact, 3 * exact))
    assert (second.p, second.p_holm) == (1, 1)
