import os
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

import sarcdemo
from sarcdemo import progress
from sarcdemo.core import Post
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError
from sarcdemo.models.registry import KINDS
from sarcdemo.runtime import checkpoint
from sarcdemo.training import loop, run
from sarcdemo.training.recipe import load_recipe, shipped_recipes
from tests.support.tiny_models import toy_recipe, toy_rows, write_labelled

UNSEEN = ["oh great, the hotel is late again", "i heard, this phone is here", "just wonderful, my bus broke"]


@pytest.fixture
def data(tmp_path):
    return write_labelled(tmp_path / "toy.csv")


def weights_of(folder):
    return load_file(folder / checkpoint.WEIGHTS)


@pytest.mark.parametrize(
    ("backbone", "changes"),
    [
        ("tiny_encoder", {"model.targets": None, "schedule.epochs": 8}),
        ("tiny_encoder", {"model.kind": "full", "schedule.learning_rate": 3e-3}),
        ("tiny_decoder", {"model.int8": True, "model.targets": ["q_proj", "v_proj"], "schedule.epochs": 8}),
    ],
)
def test_it_learns_and_a_post_scores_the_same_alone_and_in_a_batch(request, data, backbone, changes):
    saved = run.train(toy_recipe(request.getfixturevalue(backbone), data, **changes))
    assert saved.manifest.model["pooling"] == {"tiny_encoder": "mean", "tiny_decoder": "eos"}[backbone]
    detector = sarcdemo.load("toy")
    texts, labels = zip(*toy_rows(), strict=True)
    assert sum(answer.label == label for answer, label in zip(detector.predict(texts), labels, strict=True)) > 170
    alone = [detector.predict([text])[0].score for text in UNSEEN]
    assert [answer.score for answer in detector.predict(UNSEEN)] == pytest.approx(alone, abs=1e-5)
    assert detector.count_seen([Post(text.upper()) for text in (*texts, "new")]) == saved.manifest.data[0].rows


def test_the_saved_model_scores_as_the_trained_one_did(tiny_encoder, data, monkeypatch):
    trained = []

    def fit_and_score(model, *arguments, **options):
        history = loop.fit(model, *arguments, **options)
        with torch.autocast("cpu", arguments[-1], enabled=arguments[-1] is not None):
            trained.extend(torch.tensor(model.logits(model.encode(UNSEEN))).sigmoid().tolist())
        return history

    monkeypatch.setattr("sarcdemo.training.text.fit", fit_and_score)
    run.train(toy_recipe(tiny_encoder, data, **{"schedule.epochs": 1}))
    assert [answer.score for answer in sarcdemo.load("toy").predict(UNSEEN)] == pytest.approx(trained, abs=0.01)


def test_a_killed_run_resumes_to_the_same_weights(tiny_encoder, tiny_checkpoint, data, tmp_path, monkeypatch):
    changes = {"schedule.epochs": 2, "augment": 0.3, "parent": str(tiny_checkpoint), "parent_share": 0.3}
    recipe = toy_recipe(tiny_encoder, data, **changes)
    unbroken = run.train(recipe, tmp_path / "unbroken")
    monkeypatch.setattr(loop, "SAVE_EVERY_SECONDS", -1)
    steps = []

    def watch(now):
        if now.step == "Training":
            steps.append(now.done)
            if steps == list(range(16)):
                raise SystemExit  # as a kill does, this gives the loop no chance to save

    with progress.watched_by(watch):
        with pytest.raises(SystemExit):
            run.train(recipe)
        resumed = run.train(recipe)
    assert steps[15:18] == [15, 15, 16]
    torch.testing.assert_close(weights_of(resumed.folder), weights_of(unbroken.folder))


def test_the_command_never_overwrites_and_lists_the_result(cli, tiny_encoder, data, tmp_path):
    (tmp_path / "recipes").mkdir()
    (tmp_path / "recipes" / "mine.toml").write_text(
        f'name = "general"\ndata = [{{dataset = "../toy.csv"}}]\n'
        f'model.base_model = "{tiny_encoder}"\nschedule.epochs = 1'
    )
    assert [cli("train", "recipes/mine.toml").out for _ in range(2)] == ["general-2\n", "general-3\n"]
    assert "general-3" in registry.listed_names()
    assert "| toy.csv |" in (checkpoint.folders()["general-3"] / checkpoint.CARD).read_text()
    assert cli("train", "recipes/mine.toml", "-o", tmp_path).status == 2


def test_a_student_learns_its_teachers_scores_rather_than_the_labels(tiny_encoder, tiny_checkpoint, tmp_path):
    shuffled = [(text, ("sarcastic", "non-sarcastic")[number % 2]) for number, (text, _) in enumerate(toy_rows())]
    noise = write_labelled(tmp_path / "noise.csv", shuffled)
    changes = {"teacher": str(tiny_checkpoint), "schedule.epochs": 1, "data.0.rows": 900}
    run.train(toy_recipe(tiny_encoder, noise, **changes))
    assert [answer.label for answer in sarcdemo.load("toy").predict(UNSEEN[:2])] == ["sarcastic", "non-sarcastic"]


def test_a_stage_is_trained_first_on_the_later_recipes_model_and_only_once(tiny_encoder, data, tmp_path, home):
    (tmp_path / "first.toml").write_text(
        'name = "first"\ndata = [{dataset = "toy.csv"}]\nmodel = {base_model = "unused"}\n'
        "schedule = {epochs = 4, learning_rate = 1e-2}"
    )
    barely = {"parent": str(tmp_path / "first.toml"), "schedule.epochs": 1, "schedule.learning_rate": 1e-9}
    saved = run.train(toy_recipe(tiny_encoder, data, **barely))
    assert saved.manifest.history["f1_macro"] > 0.9
    assert saved.manifest.parent == barely["parent"]
    run.train(toy_recipe(tiny_encoder, data, **barely, augment=0.1))
    assert len(list((home / "suite-checkpoints").iterdir())) == 1
    assert "first" not in checkpoint.folders()


def test_a_child_keeps_its_parents_share_of_the_weights(tiny_encoder, tiny_checkpoint, data):
    recipe = toy_recipe(tiny_encoder, data, **{"parent": str(tiny_checkpoint), "schedule.epochs": 1})
    parent, trained = weights_of(tiny_checkpoint), weights_of(run.train(recipe).folder)
    blended = weights_of(run.train(recipe.varied({"parent_share": 0.25})).folder)
    assert not any(torch.equal(parent[name], trained[name]) for name in parent)
    torch.testing.assert_close(blended, {name: 0.25 * parent[name] + 0.75 * trained[name] for name in parent})


def test_other_data_drops_the_stage_that_would_bring_the_old_data_back():
    general = load_recipe("general")
    assert general.varied({"parent_share": 0.5}).adapted("mine", None, ["semeval"]).parent_share == 0
    assert general.adapted("mine", None, ["semeval"]).stages() == {}
    assert general.varied({"data": [{"dataset": "semeval"}]}).stages() == {}
    stage = general.varied({"model.rank": 4, "keep_out": ["cmma"]}).stages()["parent"]
    assert stage.model["rank"] == 4 and "cmma" in stage.keep_out


def test_a_recipe_cannot_be_its_own_stage(cli, tmp_path):
    (tmp_path / "loop.toml").write_text(
        'name = "loop"\nparent = "loop.toml"\ndata = [{dataset = "pairs"}]\nmodel = {base_model = "unused"}'
    )
    outcome = cli("train", tmp_path / "loop.toml")
    assert outcome.status == 2 and "stage of itself" in outcome.err


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"parent": "gone.toml"}, "gone.toml"),
        ({"parent_share": 0.5}, "needs a parent"),
        ({"model.rnak": 4}, "rnak: no such key"),
        ({"model.kind": "lorra"}, "Did you mean 'lora'"),
        ({"model.targets": ["q_proj"]}, "layers are called: dense, key, query, value"),
        ({"model.kind": "full", "model.int8": True}, "cannot be fine-tuned"),
        ({"name": "../escape"}, "name"),
    ],
)
def test_a_wrong_recipe_names_its_fault(tiny_encoder, data, changes, cause):
    with pytest.raises(InputError, match=cause):
        run.train(toy_recipe(tiny_encoder, data, **changes))


@pytest.mark.parametrize("name", shipped_recipes())
def test_every_shipped_recipe_is_valid(name):
    recipe = load_recipe(name)
    run.check(recipe)
    assert KINDS[recipe.kind].spec(**recipe.model).kind == recipe.kind


@pytest.mark.parametrize("name", ["headlines-paper", "headlines-qwen3", "headlines-llama", "headlines-gemma"])
def test_the_papers_recipe_is_exact(name):
    recipe = load_recipe(name)
    spec, schedule = KINDS[recipe.kind].spec(**recipe.model), recipe.schedule
    assert (spec.int8, spec.rank, spec.alpha) == (True, 8, 16)
    assert (schedule.learning_rate, schedule.batch_size, schedule.epochs, schedule.patience) == (2e-4, 16, 10, 3)


@pytest.mark.live
def test_two_processes_share_a_run_under_accelerate_launch(tiny_encoder, data, tmp_path, home):
    (tmp_path / "toy.toml").write_text(
        f'name = "toy"\ndata = [{{dataset = "toy.csv"}}]\n'
        f'model = {{base_model = "{tiny_encoder}", targets = "all-linear"}}\n'
        "schedule = {epochs = 4, learning_rate = 1e-2}"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # --multi_gpu is the launcher's only way to start several processes without MPI; with no GPU they use the CPU.
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    launch += ["--main_process_ip=127.0.0.1", f"--main_process_port={port}", "-m", "sarcdemo", "train", "toy.toml"]
    on_loopback = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(launch, env=os.environ | on_loopback, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [folder.name for folder in (home / "checkpoints").iterdir()] == ["toy"]
    saved = checkpoint.read(home / "checkpoints" / "toy")
    assert saved.manifest.history["processes"] == 2
    assert saved.manifest.history["f1_macro"] > 0.9
