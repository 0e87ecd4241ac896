"""The floors on the real benchmark files, against scores that were worked out apart from this code."""

import pytest

from sarcdemo.evaluation.api import evaluate

pytestmark = pytest.mark.live


@pytest.mark.parametrize(
    ("detector", "expected"),
    [
        ("always", {"semeval": 56.8, "ghosh": 66.7, "isarcasm": 25.0, "iac-v1": 66.5, "iac-v2": 66.7}),
        ("hashtag", {"semeval-tagged": 83.7, "ghosh-tagged": 74.7, "ghosh": 0.0}),
    ],
)
def test_the_floors_equal_the_reference_scores(detector, expected):
    records = evaluate(detectors=f"baseline/{detector}", datasets=list(expected))
    assert {record["dataset"]: round(100 * record["f1_sarcastic"], 1) for record in records} == expected
    assert all(record["floors"][detector]["f1_sarcastic"] == record["f1_sarcastic"] for record in records)


def test_tfidf_is_near_its_reference_score():
    """Only near: the reference's settings are not known, and it also trained on our validation rows."""
    (record,) = evaluate(detectors="baseline/tfidf", datasets="semeval")
    assert 100 * record["f1_macro"] == pytest.approx(69.0, abs=3)
    assert (record["n"], record["seen_in_training"]) == (784, 0)
