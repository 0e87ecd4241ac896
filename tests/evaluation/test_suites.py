from dataclasses import replace

import pytest

from sarcdemo.core import Picture, Post
from sarcdemo.data import catalog
from sarcdemo.errors import InputError
from sarcdemo.evaluation import published
from sarcdemo.evaluation.plan import plan
from sarcdemo.evaluation.samples import load_sample
from sarcdemo.evaluation.suite import Suite, compose, load_suite, shipped_suites
from sarcdemo.training.run import check


@pytest.mark.parametrize("name", shipped_suites())
def test_a_shipped_suite_names_real_datasets_recipes_and_keys(name):
    suite = load_suite(name)
    assert suite.title and suite.summary
    assert set(suite.datasets) <= set(catalog.DATASETS)
    trained = suite.model_copy(update={"detectors": (), "seeds": (0,)})
    for entry in plan(trained, [load_sample("starter", suite)]):
        check(entry.runs[0])


def test_sarcasmbench_is_the_papers_design():
    suite = load_suite("sarcasmbench")
    entries = [each for each in plan(suite, [load_sample("starter", suite)]) if each.detector.startswith("anthropic")]
    curve = [("few-shot", shots) for shots in (0, 2, 4, 6, 8)]
    assert [(entry.mode, entry.shots) for entry in entries] == [("zero-shot", None), *curve, ("cot", 2)]
    assert (len(suite.datasets), len(entries[0].runs)) == (6, 5)
    assert entries[0].runs[0].fingerprint == entries[1].runs[0].fingerprint


def test_a_mix_trained_on_one_set_takes_all_of_its_rows():
    suite = Suite(train=[{"recipe": "general", "on": ["own"]}], datasets=["starter"])
    (entry,) = plan(suite, [load_sample("starter", suite)])
    assert [(source.dataset, source.rows) for source in entry.runs[0].data] == [("starter", None)]


def test_a_text_only_cue_baseline_is_not_said_to_see_pictures():
    curve = {"recipe": "cue", "vary": "model.method", "values": ["cue", "text-probe"]}
    suite = Suite(train=[curve], datasets=["starter"])
    sample = replace(load_sample("starter", suite), posts=[Post("Monday", Picture(b"any"))])
    assert [entry.picture for entry in plan(suite, [sample])] == ["seen", "ignored"]


def test_choices_replace_a_suites_keys():
    suite = compose("sarcasmbench", detectors=["baseline/never", "baseline/never"], limit=5, modes=[], seeds=None)
    assert (suite.detectors, suite.train, suite.limit) == (("baseline/never",), (), 5)
    assert (len(suite.modes), len(suite.seeds)) == (3, 5)


def test_a_suite_finds_files_beside_it(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    (folder / "posts.csv").touch()
    (folder / "suite.toml").write_text('detectors = ["general"]\ndatasets = ["posts.csv", "starter"]')
    assert load_suite("study/suite.toml").datasets == (str(folder / "posts.csv"), "starter")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('detectors = ["a"]\ndatasets = ["b"]\nlimt = 3', "limt: no such key"),
        ('detectors = ["a"]\ndatasets = ["b"]\nshots = [3]', "shots.0"),
        ('datasets = ["b"]', "at least one detector"),
        ('datasets = ["b"]\n[[train]]\nrecipe = "lstm"\nvary = "augment"', "both `vary` and `values`"),
        ("datasets = [", "not valid TOML"),
    ],
)
def test_a_wrong_suite_is_refused(tmp_path, text, complaint):
    (tmp_path / "suite.toml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        load_suite("suite.toml")


def test_every_published_row_has_a_figure_for_each_known_dataset():
    for table in published.tables():
        assert set(table.datasets) <= set(catalog.DATASETS)
        assert {len(points) for points in table.points.values()} == {len(table.datasets)}


def test_published_scores_say_their_kind_and_whether_the_split_is_the_same():
    def find(dataset, system, modes=(), whole=True):
        return [each for each in published.published_for(dataset, set(modes), whole) if each.system == system]

    (readers,) = find("isarcasm", "Majority of five readers")
    assert (readers.value, readers.kind, readers.human, readers.same_split) == (0.613, "f1_sarcastic", True, True)
    assert not find("isarcasm", "Majority of five readers", whole=False)[0].same_split
    assert not find("semeval-tagged", "The shared task's winner")[0].same_split
    assert [(each.value, each.same_split) for each in find("ghosh", "GPT-4 Turbo", ["few-shot"])] == [(0.846, False)]
