import pytest

from sarcdemo.annotation import flags
from sarcdemo.core import LABELS, Post
from sarcdemo.data import catalog
from sarcdemo.evaluation import retraining
from sarcdemo.runtime import checkpoint
from sarcdemo.settings import settings
from sarcdemo.training.corrections import corrections_recipe
from tests.support.annotating import label_alone
from tests.support.tiny_models import EVENTS, SUBJECTS, toy_rows

ANNOTATOR = flags.Annotator("tester", "Tester")


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setattr(catalog, "ENGLISH_BENCHMARKS", ("starter",))
    monkeypatch.setattr(retraining, "BENCHMARKS", ("starter",))


def test_a_retrained_model_learns_the_corrections_and_leaves_its_parent_alone(cli, tiny_checkpoint, offline):
    label_alone()
    for subject in SUBJECTS:
        for event in EVENTS:
            flags.flag(Post(f"{subject} {event} ~~~"), "sarcastic", annotator=ANNOTATOR)
            flags.flag(Post(f"so {subject} {event} ==="), "non-sarcastic", annotator=ANNOTATOR)
    tested = catalog.load("starter").test[:20]
    for row in tested:
        flags.flag(row.post, row.label, annotator=ANNOTATOR)
    before = checkpoint.read(tiny_checkpoint).fingerprint

    outcome = cli("learn", tiny_checkpoint)
    assert outcome.status == 0, outcome.err
    rows = {line.split()[0]: line.split()[1:] for line in outcome.out.splitlines()[1:]}
    assert list(rows) == ["corrections", "starter"]
    assert float(rows["corrections"][2]) > float(rows["corrections"][1])
    retrained = checkpoint.read(checkpoint.folders()["toy-corrected"])
    assert retrained.count_seen([row.post for row in (*tested, *catalog.load("corrections").test)]) == 0
    assert {data.dataset for data in retrained.manifest.data} == {"corrections", "pairs", "replies", "toy.csv"}
    assert checkpoint.read(tiny_checkpoint).fingerprint == before
    assert settings().default_detector == "general"


def test_held_out_corrections_that_the_parent_trained_on_are_owned_up_to(cli, tiny_checkpoint, offline):
    label_alone()
    for words, label in toy_rows():
        flags.flag(Post(words), label, annotator=ANNOTATOR)
    outcome = cli("learn", tiny_checkpoint)
    assert outcome.status == 0, outcome.err
    assert "toy on corrections: It saw" in outcome.err
    assert "toy-corrected on corrections: It saw" in outcome.err


def test_a_retrained_model_is_calibrated_on_its_parents_own_sources():
    label_alone()
    for number, event in enumerate(EVENTS):
        for subject in SUBJECTS:
            flags.flag(Post(f"{subject} {event}"), LABELS[number % 2], annotator=ANNOTATOR)

    def validated_on(parent):
        return {source.dataset for source in corrections_recipe(parent).data if source.validation_rows != 0}

    assert validated_on("headlines") == {"corrections", "headlines"}
    assert {"pairs", "replies", "semeval"} <= validated_on("general")


def test_a_few_corrections_are_not_enough(cli, tiny_checkpoint):
    label_alone()
    flags.flag(Post("Lovely."), "sarcastic", annotator=ANNOTATOR)
    outcome = cli("learn", tiny_checkpoint)
    assert outcome.status == 2
    assert "Collect more" in outcome.err


def test_the_owner_changes_the_default_and_goes_back(cli):
    assert cli("default", "baseline/never").out == "baseline/never\n"
    assert cli("predict", "Lovely.", "--json").json()[0]["detector"] == "baseline/never"
    assert settings().default_detectors[0] == "baseline/never"
    assert cli("default", "--back").out == "general\n"
    assert cli("default", "--back").status == 2
    assert cli("default", "nothing-like-it").status == 2
