import json
import shutil

import pytest

from sarcdemo.core import Options, Post
from sarcdemo.data.language import foreign_language, languages_taught
from sarcdemo.detectors import registry
from sarcdemo.detectors.picture_words import reading_pictures
from sarcdemo.predicting import prediction_cache
from sarcdemo.runtime import checkpoint
from sarcdemo.storage import predictions
from sarcdemo.training.run import train
from tests.support.tiny_models import toy_recipe, toy_rows, write_labelled

SPANISH, ENGLISH = Post("Qué bien, otra vez se ha roto el ascensor."), Post("oh great, the bus is late")
ANY = Options(any_language=True)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (SPANISH.text, "Spanish"),
        ("@luc bravo, tu as encore oublié les clés #champion https://example.org/the-best-of", "French"),
        ("NA TOLL, DER ZUG HAT SCHON WIEDER VERSPÄTUNG.", "German"),
        ("Да уж, очень смешно.", "Russian"),
        ("真棒，又要加班。", "Chinese"),
        ("Me encanta esperar dos horas en la cola del banco. " * 300, "Spanish"),
        ("Bravo, Einstein", None),
        ("Oh great, huevos rancheros again", None),
        ("He said спасибо большое and left, how nice", None),
        ("gr8 m8 luv u 2 bruv", None),
        ("hahahahahaha sooooo funny omgomgomg", None),
        ("𝓞𝓱 𝓰𝓻𝓮𝓪𝓽, 𝓪𝓷𝓸𝓽𝓱𝓮𝓻 𝓜𝓸𝓷𝓭𝓪𝔂 𝓶𝓸𝓻𝓷𝓲𝓷𝓰", None),
        ("Great job ¯\\_(ツ)_/¯ ( ͡° ͜ʖ ͡°)", None),
        ("🙃🙃 12345 !!!", None),
        ("", None),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_only_a_post_that_is_clearly_foreign_is_named(text, language):
    assert foreign_language(text) == language


def test_a_few_stray_rows_teach_no_language():
    assert languages_taught([ENGLISH.text] * 99 + [SPANISH.text]) == {"English"}
    assert languages_taught([ENGLISH.text] * 90 + [SPANISH.text] * 10) == {"English", "Spanish"}
    assert languages_taught([SPANISH.text, "Vale."] * 5) == {"Spanish"}


@pytest.mark.parametrize("name", ["{}", "baseline/tfidf", "vote/{}+baseline/tfidf"])
def test_an_english_model_refuses_spanish_unless_told_not_to(tiny_checkpoint, name):
    name = name.format(tiny_checkpoint)
    refused, judged = reading_pictures(registry.load(name)).predict([SPANISH, Post(ENGLISH.text, context=SPANISH.text)])
    assert (refused.status, refused.score, refused.language) == ("unsupported", None, "Spanish")
    assert "Spanish" in refused.notes()[0] and judged.status != "unsupported"
    assert registry.load(name, ANY).predict([SPANISH])[0].status != "unsupported"


def test_the_cache_keeps_no_refusal_and_overrules_none(tiny_checkpoint):
    held, free = registry.load(str(tiny_checkpoint)), registry.load(str(tiny_checkpoint), ANY)
    assert (prediction_cache.missing(held, [SPANISH]), prediction_cache.missing(free, [SPANISH])) == ([], [SPANISH])
    statuses = [prediction_cache.predict_stored(each, [SPANISH])[0].status for each in (held, free, held, free)]
    assert (statuses, predictions.count()) == (["unsupported", "ok"] * 2, 1)


def test_a_refusal_does_not_replace_a_votes_stored_answer(tiny_checkpoint):
    name = f"vote/{tiny_checkpoint}+baseline/always+baseline/never"
    (voted,) = prediction_cache.predict_stored(free := registry.load(name, ANY), [SPANISH])
    assert prediction_cache.predict_stored(registry.load(name), [SPANISH])[0].label is None
    assert prediction_cache.recall(free.fingerprint, None, [SPANISH])[0].label == voted.label is not None


def test_a_model_taught_spanish_by_an_english_teacher_is_not_held(tiny_encoder, tiny_checkpoint, tmp_path):
    rows = [*toy_rows()[:60], *((f"{SPANISH.text} Van {count}.", "sarcastic") for count in range(20))]
    data = write_labelled(tmp_path / "mixed.csv", rows)
    trained = train(toy_recipe(tiny_encoder, data, **{"teacher": str(tiny_checkpoint), "schedule.epochs": 1}))
    assert trained.manifest.languages == ["English", "Spanish"]
    assert registry.load(str(trained.folder)).predict([SPANISH])[0].status == "ok"


@pytest.mark.parametrize(
    ("datasets", "status"),
    [(["semeval", "pairs"], "unsupported"), (["mine.csv"], "ok"), (["semeval", "corrections"], "ok"), (["cmma"], "ok")],
)
def test_a_checkpoint_with_no_record_of_languages_is_judged_by_its_datasets(
    tiny_checkpoint, tmp_path, datasets, status
):
    path = shutil.copytree(tiny_checkpoint, tmp_path / "old") / checkpoint.MANIFEST
    manifest = json.loads(path.read_text())
    del manifest["languages"]
    path.write_text(json.dumps(manifest | {"data": [{"dataset": name, "rows": 1, "sha256": ""} for name in datasets]}))
    assert registry.load(str(path.parent)).predict([SPANISH])[0].status == status
