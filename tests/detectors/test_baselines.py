import pytest
from sklearn.metrics import f1_score

from sarcdemo.core import SARCASTIC, Options, Post
from sarcdemo.data import catalog
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError
from tests.support.tiny_models import toy_rows, write_labelled

TEXTS = [f"post number {number}" for number in range(400)]


def labels(name, texts, **options):
    return [prediction.label for prediction in registry.load(name, Options(**options)).predict(texts)]


def split_file(path, rows):
    path.write_text("text\tlabel\tsplit\n" + "".join(f"{text}\t{label}\t{split}\n" for text, label, split in rows))
    return str(path)


@pytest.mark.parametrize("name", ["always", "never", "random", "hashtag"])
def test_a_rule_invents_no_probability(name):
    [prediction] = registry.load(f"baseline/{name}").predict(["Lovely #sarcasm"])
    assert (prediction.status, prediction.score) == ("ok", None)


def test_always_and_never():
    assert set(labels("baseline/always", TEXTS)) == {"sarcastic"}
    assert set(labels("baseline/never", TEXTS)) == {"non-sarcastic"}


def test_the_hashtag_rule_needs_a_whole_tag():
    assert set(labels("baseline/hashtag", ["a #NOT", "#Sarcastictweet b", "#ironic."])) == {"sarcastic"}
    assert set(labels("baseline/hashtag", ["#nothing", "sarcasm", "#ironman"])) == {"non-sarcastic"}


def test_the_coin_is_fair_and_depends_only_on_post_and_seed():
    tossed = labels("baseline/random", TEXTS)
    assert 140 < tossed.count("sarcastic") < 260
    assert labels("baseline/random", TEXTS[::-1]) == tossed[::-1]
    assert labels("baseline/random", TEXTS[7:8]) == tossed[7:8]
    assert labels("baseline/random", TEXTS, seed=1) != tossed


def test_only_the_coins_fingerprint_follows_the_seed():
    def fingerprints(name):
        return {registry.load(name, Options(seed=seed)).fingerprint for seed in (0, 1)}

    assert (len(fingerprints("baseline/random")), len(fingerprints("baseline/always"))) == (2, 1)


def test_an_unknown_floor_suggests_the_nearest():
    with pytest.raises(InputError, match="baseline/always"):
        registry.load("baseline/alway")


def test_tfidf_learns_from_the_training_rows_alone(tmp_path):
    rows = [(*row, "train") for row in toy_rows()]
    pool = split_file(tmp_path / "a.tsv", [*rows, ("oh great, rain", "non-sarcastic", "test")])
    detector = registry.load("baseline/tfidf", Options(pool=pool))
    sarcastic, sincere = detector.predict(["oh great, rain", "i heard, rain"])
    assert sarcastic.score > 0.5 > sincere.score
    trained = catalog.load(pool).train[0].post
    assert detector.count_seen([trained, Post("oh great, rain")]) == 1
    assert detector.fingerprint != registry.load("baseline/tfidf").fingerprint


def test_tfidf_refuses_a_pool_with_one_label(tmp_path):
    pool = write_labelled(tmp_path / "pool.csv", [row for row in toy_rows() if row[1] == "sarcastic"])
    detector = registry.load("baseline/tfidf", Options(pool=str(pool)))
    with pytest.raises(InputError, match="both labels"):
        detector.predict(["anything"])


@pytest.mark.live
@pytest.mark.parametrize(
    ("name", "dataset", "average", "reference", "tolerance"),
    [
        ("always", "semeval", "binary", 56.8, 0.05),
        ("always", "ghosh", "binary", 66.7, 0.05),
        ("always", "isarcasm", "binary", 25.0, 0.05),
        ("always", "iac-v1", "binary", 66.5, 0.05),
        ("always", "iac-v2", "binary", 66.7, 0.05),
        ("hashtag", "semeval-tagged", "binary", 83.7, 0.05),
        ("hashtag", "ghosh-tagged", "binary", 74.7, 0.05),
        # The references were fitted to all training rows; here a tenth is kept for validation.
        ("tfidf", "semeval", "macro", 69.0, 1.5),
        ("tfidf", "isarcasm", "macro", 55.6, 1.5),
        ("tfidf", "iac-v1", "macro", 62.4, 1.5),
    ],
)
def test_the_floors_match_the_reference_scores(name, dataset, average, reference, tolerance):
    test = catalog.load(dataset).test
    said = [label == SARCASTIC for label in labels(f"baseline/{name}", [row.post for row in test], pool=dataset)]
    found = 100 * f1_score([row.label == SARCASTIC for row in test], said, average=average)
    assert found == pytest.approx(reference, abs=tolerance)
