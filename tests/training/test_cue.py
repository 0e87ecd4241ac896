import json
import shutil
from statistics import fmean

import pytest
from safetensors.torch import load_file

from sarcdemo import progress
from sarcdemo.annotation import flags
from sarcdemo.core import Example, Post, label_of
from sarcdemo.data import catalog
from sarcdemo.data.datasets.dataset import dataset_of
from sarcdemo.detectors import registry
from sarcdemo.errors import Cancelled, InputError, UnavailableError
from sarcdemo.evaluation.suite import load_suite
from sarcdemo.models.clip import weights
from sarcdemo.models.clip.spec import METHODS, CueSpec
from sarcdemo.predicting import compare
from sarcdemo.runtime.model_cache import MODELS
from sarcdemo.training import run
from sarcdemo.training.cue_shots import draw_shots
from sarcdemo.training.recipe import load_recipe
from tests.support.annotating import label_alone
from tests.support.tiny_clip import known_by_name, parquet_bytes, toy_posts, write_picture_table

pytestmark = pytest.mark.usefixtures("use_tiny_clip")
CLASH = {"model.shots": 64, "schedule.epochs": 25, "schedule.patience": 25}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return {
        task: write_picture_table(tmp_path_factory.mktemp(task), toy_posts(task, 200)) for task in ("warm", "clash")
    }


def recipe_on(table, changes=None):
    quick = {"data.0.dataset": str(table), "schedule.learning_rate": 2e-3, "schedule.epochs": 1}
    return load_recipe("cue").varied(quick | (changes or {}))


def accuracy(checkpoint, task):
    unseen = list(toy_posts(task, 200, seed=1))
    answers = registry.load(str(checkpoint.folder)).predict([each.post for each in unseen])
    return fmean(answer.label == each.label for answer, each in zip(answers, unseen, strict=True))


def test_sixteen_shots_reach_90_percent_and_only_the_cues_are_saved(tables):
    saved = run.train(recipe_on(tables["warm"], {"model.fusion": "sum", "schedule.epochs": 15}))
    assert accuracy(saved, "warm") >= 0.9
    assert saved.manifest.data[0].rows == 32
    parts = {name.partition(".")[0] for name in load_file(saved.folder / "weights.safetensors")}
    assert parts == {"prefix", "text_prompts", "couplers", "caption_projection", "picture_projection"}


def test_the_interaction_fusion_learns_that_a_caption_contradicts_its_picture(tables):
    assert accuracy(run.train(recipe_on(tables["clash"], CLASH)), "clash") >= 0.9


def test_training_stops_once_the_shots_are_learnt(tables):
    recipe = recipe_on(tables["warm"], {"schedule.epochs": 30, "schedule.patience": 30})
    saved = run.train(recipe)
    losses = [loss for _, loss in saved.manifest.history["training_loss"]]
    *earlier, last = map(fmean, zip(losses[::2], losses[1::2], strict=True))
    assert last < recipe.model["stop_loss"] <= min(earlier) and len(earlier) < 20
    assert accuracy(saved, "warm") >= 0.9


@pytest.mark.live
def test_the_papers_fusion_does_not(tables):
    """Prints the figures in docs/cue.md."""
    means = {}
    for fusion in ("sum", "interaction"):
        recipes = [recipe_on(tables["clash"], CLASH | {"model.fusion": fusion, "schedule.seed": n}) for n in range(5)]
        scores = [accuracy(run.train(recipe), "clash") for recipe in recipes]
        print(fusion, scores)
        means[fusion] = fmean(scores)
    assert means["sum"] < 0.8 and means["interaction"] >= 0.9


@pytest.mark.parametrize("method", [method for method in METHODS if method != "cue"])
def test_each_baseline_learns(method, tables):
    changes = {"name": method, "model.method": method, "schedule.epochs": 10, "schedule.learning_rate": 2e-2}
    saved = run.train(recipe_on(tables["warm"], changes))
    assert accuracy(saved, "warm") >= 0.9
    assert registry.load(method).info.sees_pictures == (not method.startswith("text"))
    assert not registry.load("cue").info.trained_on


def test_validation_chooses_the_rate_and_a_cancelled_search_resumes(tables):
    changes = {"model.method": "picture-probe", "model.learning_rates": [1e-9, 5e-2, 1e-8], "schedule.epochs": 4}
    recipe, steps, stop_at = recipe_on(tables["warm"], changes), [], 12

    def watcher(now):
        if now and now.step == "Training":
            steps.append((now.done, now.total))
            if now.done == stop_at:
                raise Cancelled

    with progress.watched_by(watcher):
        with pytest.raises(Cancelled):
            run.train(recipe)
        steps, stop_at = [], None
        resumed = run.train(recipe)
    assert steps[:2] == [(8, 24), (12, 24)]
    assert resumed.manifest.history["learning_rate"] == 5e-2
    assert resumed.manifest.weights_sha256 == run.train(recipe).manifest.weights_sha256


def test_train_evaluate_and_flag_from_the_hubs_files(cli, file_hub):
    label_alone()
    for seed, split in enumerate(("train", "validation", "test")):
        file_hub.files[f"mmsd-v2/{split}-00000-of-00001.parquet"] = parquet_bytes(toy_posts("warm", 48, seed), 24)
    untrained = registry.load("cue").fingerprint
    trained = cli("train", "cue")
    assert trained.status == 0, trained.err
    cue = registry.load("cue")
    assert cue.fingerprint == registry.load(trained.out.strip()).fingerprint != untrained
    assert (cue.info.trained_on, cue.info.caveat) == (("mmsd2",), None)

    (score,) = cli("eval", "-d", "cue", "--dataset", "mmsd2", "--json").json()
    assert (score["n"], score["coverage"]) == (48, 1)

    example = catalog.load("mmsd2").test[0]
    ((_, verdict),) = compare.compare(example.post, compare.plan(["cue"]))
    assert [len(kept) for kept in verdict.prediction.extras["kept_prompts"].values()] == [20, 20]
    flags.flag(example.post, example.label, [verdict])
    assert list(catalog.load("annotations").test) == [example]


def test_cue_is_the_newest_checkpoint_and_refuses_another_clip(tables, tiny_clip, tmp_path):
    clip = shutil.copytree(tiny_clip, tmp_path / "clip")
    recipe = recipe_on(tables["warm"], {"model.base_model": str(clip), "model.similarity": "none"})
    run.train(recipe)
    newest = run.train(recipe.varied({"schedule.seed": 1}))
    assert registry.load("cue").fingerprint == newest.fingerprint
    assert len(newest.manifest.model["kept_prompts"]["sarcastic"]) == 60

    post = next(toy_posts("warm", 1)).post
    manifest = json.loads((newest.folder / "manifest.json").read_text())
    manifest["probes"][0]["score"] = (manifest["probes"][0]["score"] + 0.5) % 1
    (newest.folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="damaged"):
        registry.load("cue").predict([post])
    MODELS.clear()
    (clip / "open_clip_model.safetensors").write_bytes(b"other weights")
    with pytest.raises(UnavailableError, match="not the one"):
        registry.load("cue").predict([post])


def test_a_checkpoint_keeps_its_own_revision_when_another_is_pinned(tables, tiny_clip, file_hub, monkeypatch):
    name, trained_on, pinned = "Tiny:toy", "a" * 40, "b" * 40
    known_by_name(tiny_clip, file_hub, monkeypatch)
    monkeypatch.setenv("SARCDEMO_CLIP", name)
    monkeypatch.setitem(weights.REPOSITORIES, name, "lab/tiny")
    monkeypatch.setitem(weights.PINNED, name, trained_on)
    assert run.train(recipe_on(tables["warm"])).manifest.base_revision == trained_on

    monkeypatch.setitem(weights.PINNED, name, pinned)
    file_hub.refusing = True
    cue = registry.load("cue")
    assert cue.info.caveat is None and cue.predict([next(toy_posts("warm", 1)).post])[0].status == "ok"
    assert weights.needs_download(name)
    file_hub.refusing = False
    assert weights.fetch(name).revision == pinned


def test_shots_are_balanced_nested_and_seeded():
    rows = [Example(Post(f"post {number}"), label_of(number % 4 == 0)) for number in range(100)]
    dataset = dataset_of("rows", rows[:80], rows[80:], ())

    def drawn(shots, seed=0):
        return [set(part) for part in draw_shots(dataset, CueSpec(method="text-probe", shots=shots), seed)]

    train, validation = drawn(4)
    assert sum(row.label == "sarcastic" for row in train) == 4 and len(train) == len(validation) == 8
    assert train < drawn(16)[0] and train != drawn(4, seed=1)[0]
    assert drawn("all") == [set(rows[:80]), set(rows[80:])]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model.shots": 500}, "needs 500. Lower model.shots"),
        ({"data.0.dataset": "starter"}, "0 sarcastic training posts with a picture"),
        ({"data.0.rows": 8}, "model.shots"),
        ({"teacher": "general"}, "does not apply"),
        ({"model.similarity": "manhattan"}, "similarity"),
        ({"model.prompt_length": 30}, "no room"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused(changes, cause, tables):
    with pytest.raises(InputError, match=cause):
        run.train(recipe_on(tables["warm"], changes))


@pytest.mark.parametrize("name", ["cue-learning", "cue-ablations"])
def test_every_run_of_the_shipped_suites_is_a_valid_recipe(name):
    suite = load_suite(name)
    assert len(suite.seeds) == 5
    for training in suite.train:
        for value in training.values or [None]:
            run.check(
                load_recipe(training.recipe).varied(training.set | ({training.vary: value} if training.vary else {}))
            )
