import shutil
from statistics import fmean

import pytest
import torch
from safetensors.torch import load_file
from torch.nn.functional import binary_cross_entropy

from sarcdemo.core import Post
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError
from sarcdemo.models.clip.towers import load_towers
from sarcdemo.models.fusion import weights
from sarcdemo.models.fusion.inference import build_model, logits
from sarcdemo.models.fusion.spec import MultiViewSpec
from sarcdemo.training import run
from sarcdemo.training.recipe import load_recipe
from tests.support.tiny_clip import toy_posts, write_picture_table

RECIPES = ["multi-view-clip", "resnet-bert"]
POSTS = [each.post for each in toy_posts("warm", 4, seed=1)]


def save_resnet(folder, seed):
    from transformers import ResNetConfig, ResNetModel

    torch.manual_seed(seed)
    config = ResNetConfig(embedding_size=4, hidden_sizes=[16], depths=[1], downsample_in_first_stage=True)
    ResNetModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def recipe(tmp_path_factory, tiny_clip, tiny_encoder):
    """Makes a shipped recipe tiny and frozen, on toy posts."""
    resnet = save_resnet(tmp_path_factory.mktemp("resnet"), seed=0)
    models = {
        "multi-view-clip": {"model.base_model": str(tiny_clip)},
        "resnet-bert": {"model.base_model": str(tiny_encoder), "model.picture_model": str(resnet)},
    }

    def make(name, task="warm", count=40, changes=None):
        table = write_picture_table(tmp_path_factory.mktemp(task), toy_posts(task, count))
        quick = {"data.0.dataset": str(table), "model.encoder_learning_rate": 0, "schedule.epochs": 1}
        return load_recipe(name).varied(quick | models[name] | (changes or {}))

    return make


@pytest.fixture(scope="module")
def multi_view(tiny_clip):
    spec = MultiViewSpec(base_model=str(tiny_clip))
    return build_model(spec, weights.fetch(spec))


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("task", ["caption", "picture"])
def test_it_learns_from_either_part_into_a_calibrated_checkpoint_of_heads_alone(recipe, name, task):
    schedule = {"schedule.epochs": 6, "schedule.patience": 6, "schedule.learning_rate": 5e-3, "model.shots": 64}
    saved = run.train(recipe(name, task, 540, schedule))
    unseen = list(toy_posts(task, 40, seed=1))
    answers = registry.load(name).predict([each.post for each in unseen])
    assert fmean(answer.label == each.label for answer, each in zip(answers, unseen, strict=True)) >= 0.8
    assert not any(key.startswith("encoders.") for key in load_file(saved.folder / "weights.safetensors"))
    card = (saved.folder / "README.md").read_text()
    assert "calibrated on validation rows" in card
    assert ("Picture encoder" in card) == (name == "resnet-bert")


@pytest.mark.parametrize("name", RECIPES)
def test_a_post_needs_a_picture_but_no_caption_and_a_long_caption_is_noted(recipe, name):
    assert run.train(recipe(name)).manifest.calibration is None  # too few rows
    detector, picture = registry.load(name), POSTS[0].image
    bare, plain, silent, long = detector.predict(
        [Post("red"), POSTS[0], Post("", picture), Post("red " * 300, picture)]
    )
    assert (bare.status, bare.score) == ("unsupported", None)
    assert "needs a picture" in bare.message
    assert [(each.status, each.cut) for each in (plain, silent, long)] == [("ok", False), ("ok", False), ("ok", True)]
    assert detector.predict([POSTS[0]])[0].score == pytest.approx(plain.score, abs=1e-5)  # padding changes nothing


@pytest.mark.parametrize("name", RECIPES)
def test_encoders_learn_at_their_own_rate_and_no_other_model_sees_it(recipe, name):
    one_step = {"model.shots": 4, "schedule.learning_rate": 0.1, "schedule.weight_decay": 0}
    tuned = recipe(name, changes=one_step | {"model.encoder_learning_rate": 1e-4})
    spec = run.KINDS[name].spec(**tuned.model | {"encoder_learning_rate": 0})
    frozen = build_model(spec, weights.fetch(spec))
    learnt = load_file(run.train(tuned).folder / "weights.safetensors")
    assert registry.load(name).predict(POSTS)[0].status == "ok"
    moves = [(learnt[key] - old).abs().max().item() for key, old in frozen.encoders.named_parameters("encoders")]
    assert max(moves) == pytest.approx(1e-4, rel=0.05)  # Adam's first step is as long as the rate


def test_multi_view_sums_three_losses_and_averages_three_probabilities(multi_view):
    inputs, targets = multi_view.inputs(POSTS), torch.tensor([1.0, 0, 1, 0])
    views = multi_view.views(multi_view.encode(inputs)).sigmoid()
    assert views.shape == (4, 3)
    assert torch.allclose(torch.tensor(logits(multi_view, POSTS)).sigmoid(), views.mean(dim=1), atol=1e-5)
    summed = sum(binary_cross_entropy(view, targets, reduction="sum") for view in views.T)
    assert torch.allclose(multi_view.loss(targets, **inputs), summed)


def test_the_end_and_class_tokens_are_clips_own_features(multi_view, tiny_clip):
    towers, inputs = load_towers(weights.clip.fetch(str(tiny_clip))), multi_view.inputs(POSTS)
    caption, ends, picture = towers.encode_tokens(**inputs)
    assert torch.allclose(caption[range(4), ends], towers.clip.encode_text(inputs["ids"]), atol=1e-4)
    assert torch.allclose(picture[:, 0], towers.clip.encode_image(towers.normalised(inputs["pixels"])), atol=1e-4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"augment": 0.5}, "does not apply to resnet-bert"), ({"model.shots": 99}, "Lower model.shots")],
)
def test_a_recipe_that_cannot_be_followed_is_refused(recipe, changes, message):
    with pytest.raises(InputError, match=message):
        run.train(recipe("resnet-bert", changes=changes))


def test_the_wrong_sort_of_encoder_is_refused(recipe, tiny_encoder):
    with pytest.raises(InputError, match="not a ResNet"):
        run.train(recipe("resnet-bert", changes={"model.picture_model": str(tiny_encoder)}))


def test_a_checkpoint_refuses_another_resnet(recipe, tmp_path):
    folder = save_resnet(tmp_path / "resnet", seed=0)
    changes = {"model.picture_model": str(folder), "schedule.epochs": 10, "schedule.learning_rate": 0.01}
    run.train(recipe("resnet-bert", "picture", changes=changes))
    shutil.rmtree(folder)
    save_resnet(folder, seed=1)
    with pytest.raises(InputError, match="when saved"):
        registry.load("resnet-bert").predict(POSTS)
