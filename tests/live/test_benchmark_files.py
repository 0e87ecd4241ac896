"""The real benchmark files. A changed hash means changed rows or splits, which needs a new `DatasetInfo.version`."""

import pytest

from sarcdemo.core import SARCASTIC
from sarcdemo.data import catalog
from sarcdemo.data.datasets.dataset import GIVEAWAY_TAG
from sarcdemo.data.datasets.duplicates import row_key

pytestmark = pytest.mark.live

# Rows in train, validation and test; sarcastic test rows; the start of the hash.
GOLDEN = {
    "semeval": (3450, 383, 784, 311, "f9844026b0e7c585"),
    "semeval-tagged": (3450, 383, 784, 311, "cfa945d080088bbd"),
    "ghosh": (36824, 2000, 2000, 1000, "09e8443ab9c5c9a7"),
    "ghosh-tagged": (36824, 2000, 2000, 1000, "3a76931af03890e7"),
    "isarcasm": (3108, 345, 1400, 200, "1230bdbbe0137ba1"),
    "isarcasm-ar": (2792, 310, 1400, 200, "1168b571ccbe8f33"),
    "isarcasm-rephrases": (772, 87, 0, 0, "68e2b982be07aa57"),
    "iac-v1": (1594, 80, 319, 159, "2833b9aa1a868c44"),
    "iac-v2": (5202, 261, 1043, 522, "1f0d7e43e8ed32b6"),
    "riloff": (276, 100, 113, 18, "16a7ced2b6d0d97a"),
    "headlines": (18638, 2330, 2330, 1165, "58bb49a6ad5c7ecd"),
    "cmma": (13113, 3965, 3961, 447, "8b61c633bdba1fc9"),
    "mmsd2-text": (19043, 2377, 2409, 1037, "bd7e609d497502bb"),
    "msd-text": (19304, 2391, 2409, 959, "e243718a1650a94b"),
    "figlang-twitter": (4268, 468, 1800, 900, "62565d51cced2dd2"),
    "figlang-reddit": (3960, 440, 1800, 900, "aa6299a4b2580787"),
    "mustard": (0, 0, 690, 345, "f5b4f48536e027be"),
    "sarc": (19169, 2235, 0, 0, "e1fc705d0fd398d8"),
    "iac-rhetoric": (2507, 265, 0, 0, "bb7abf3d99e870c2"),
    "flute": (3995, 514, 0, 0, "4214d6c7c73e735e"),
    "sign": (4047, 458, 0, 0, "b78cc393c83a7416"),
    "sincere-reviews": (1588, 164, 0, 0, "5382ab7b5244d1bc"),
    "sincere-feelings": (9005, 987, 0, 0, "c8a76d91ae7bc061"),
    "sincere-questions": (8934, 1037, 0, 0, "1c73c3a71ed367ac"),
}


@pytest.mark.parametrize("name", GOLDEN)
def test_each_set_is_pinned_and_leak_free(name):
    dataset = catalog.load(name)
    sizes = map(len, (dataset.train, dataset.validation, dataset.test))
    assert (*sizes, sum(row.label == SARCASTIC for row in dataset.test), dataset.sha256[:16]) == GOLDEN[name]
    learnt = [row_key(row.post.text) for row in (*dataset.train, *dataset.validation)]
    assert len(set(learnt)) == len(learnt)
    assert set(learnt).isdisjoint(row_key(row.post.text) for row in dataset.test)
    assert catalog.is_cached(name)


@pytest.mark.parametrize(("name", "f1"), [("semeval-tagged", 83.7), ("ghosh-tagged", 74.7), ("ghosh", 0)])
def test_the_hashtag_rule_scores_what_it_should(name, f1):
    calls = [(bool(GIVEAWAY_TAG.search(row.post.text)), row.label == SARCASTIC) for row in catalog.load(name).test]
    assert round(200 * sum(map(all, calls)) / sum(map(sum, calls)), 1) == f1
