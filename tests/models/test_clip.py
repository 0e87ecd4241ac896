import copy
import random

import open_clip
import pytest
import torch
from PIL import Image
from scipy.stats import pearsonr
from torch.nn.functional import binary_cross_entropy_with_logits

from sarcdemo.core import Post
from sarcdemo.data.pictures.loading import load_picture, to_pil
from sarcdemo.errors import InputError
from sarcdemo.models.clip import weights
from sarcdemo.models.clip.model import build_model
from sarcdemo.models.clip.screening import screen, similarities
from sarcdemo.models.clip.spec import METHODS, CueSpec
from sarcdemo.models.clip.towers import Towers, load_towers
from tests.support.tiny_clip import CONFIG, toy_picture, toy_posts

TEXTS = ["red", "look at this very blue thing!", "", "word " * 100]
KEPT = {"sarcastic": ["red", "a red thing"], "non-sarcastic": ["so very blue today"]}


@pytest.fixture(scope="module")
def towers(tiny_clip):
    return load_towers(weights.fetch(str(tiny_clip)))


def untrained(family, tokenizer):
    """In the shape of each family of open_clip's ViT models."""
    config = copy.deepcopy(CONFIG)
    if family in ("clipa", "siglip"):
        config["text_cfg"] |= {"no_causal_mask": True, "pool_type": "last", "proj_bias": True}
        config["vision_cfg"] |= {"pool_type": "avg", "no_ln_pre": True, "final_ln_after_pool": True}
    if family == "siglip":
        config["embed_dim"] = 64
        config["vision_cfg"] = {
            "image_size": 160,
            "timm_model_name": "test_vit",
            "timm_pool": "map",
            "timm_proj": "none",
        }
    if family == "resnet":
        config["vision_cfg"] = {"image_size": 32, "layers": [1, 1, 1, 1], "width": 8}
    clip = (open_clip.CLIP if family == "clip" else open_clip.CustomTextCLIP)(**config)
    open_clip.set_model_preprocess_cfg(clip, {"mean": (0.5, 0.4, 0.3), "std": (0.2, 0.3, 0.4)})
    return Towers(clip, tokenizer)


def assert_parity(towers):
    pictures = [
        load_picture(toy_picture(colour, random.Random(0)).resize(towers.picture_shape)) for colour in ("red", "blue")
    ]
    settings = open_clip.get_model_preprocess_cfg(towers.clip)
    preprocess = open_clip.image_transform(towers.picture_shape, False, settings["mean"], settings["std"])
    theirs = towers.clip.encode_image(torch.stack([preprocess(to_pil(each)) for each in pictures]))
    ours = towers.encode_pictures(torch.stack([towers.pixels(each, "crop") for each in pictures]))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)
    for texts in (TEXTS[:2], TEXTS[2:]):
        ids = towers.tokenize(texts)
        torch.testing.assert_close(towers.encode_texts(ids), towers.clip.encode_text(ids), atol=1e-4, rtol=1e-3)


def step(model):
    """One step on two posts. Returns the names of the parameters that got a gradient in every layer."""
    posts = [each.post for each in toy_posts("clash", 2)]
    targets = torch.tensor([1.0, 0.0])
    loss = binary_cross_entropy_with_logits(model.train()(**model.inputs(posts)), targets)
    loss.backward()
    torch.optim.Adam(model.parameters(), 1e-3).step()
    assert loss.isfinite() and not model.towers.clip.training
    assert all(weight.grad is None for weight in model.towers.clip.parameters())
    assert model.text_prompts is None or model.text_prompts.grad.flatten(1).any(dim=1).all()
    return {name for name, weight in model.named_parameters() if weight.grad is not None and weight.grad.any()}


@pytest.mark.parametrize("family", ["clip", "custom text", "clipa", "siglip"])
def test_without_prompts_both_towers_equal_open_clip_and_with_them_every_cue_learns(family, towers):
    torch.manual_seed(0)
    fresh = untrained(family, towers.tokenizer)
    assert_parity(fresh)
    model = build_model(fresh, CueSpec(), KEPT)
    assert step(model) == model.state_dict().keys()


def test_a_tower_that_takes_no_prompts_is_refused(towers):
    with pytest.raises(InputError, match="ViT"):
        untrained("resnet", towers.tokenizer)


@pytest.mark.parametrize("method", METHODS)
def test_gradients_reach_all_of_each_method_and_nothing_of_clip(method, towers):
    torch.manual_seed(0)
    model = build_model(towers, CueSpec(method=method), KEPT)
    assert step(model) == model.state_dict().keys() != set()


@pytest.mark.parametrize(
    ("part", "task"),
    [
        ("prefix", "caption"),
        ("prefix", "picture"),
        ("text_prompts", "caption"),
        ("couplers", "picture"),
        ("caption_projection", "caption"),
        ("picture_projection", "picture"),
        ("interaction", "clash"),
    ],
)
def test_each_part_alone_learns_a_planted_signal(part, task, towers):
    torch.manual_seed(0)
    model = build_model(towers, CueSpec(), {"sarcastic": ["a photo"], "non-sarcastic": ["just one thing"]})
    for name, weight in model.named_parameters():
        weight.requires_grad_(name.startswith(part))
    if task != "clash":  # the other half of the post is noise, which one part alone has no means to turn down
        (model.picture_projection if task == "caption" else model.caption_projection).zero_()
    shots, unseen = (
        model.inputs([each.post for each in toy_posts(task, count, seed)]) for seed, count in enumerate((64, 200))
    )
    targets = (torch.arange(200) % 2 == 0).float()

    def accuracy():
        return ((model(**unseen) > 0) == targets).float().mean().item()

    rate = 2e-3 if part == "text_prompts" else 1e-2  # their entries start at about 0.02
    before, optimizer = accuracy(), torch.optim.Adam(model.parameters(), rate)
    for _ in range(60):
        optimizer.zero_grad()
        binary_cross_entropy_with_logits(model(**shots), targets[:64]).backward()
        optimizer.step()
    print(part, task, before, accuracy())
    assert before < 0.9 <= accuracy()


def test_folding_quick_gelu_and_grouping_by_length_change_no_output(towers):
    clip = open_clip.CLIP(**CONFIG, quick_gelu=True).eval()
    ids, pixels = towers.tokenize(TEXTS), torch.randint(256, (2, 16, 16, 3))
    texts, pictures = clip.encode_text(ids), clip.encode_image(towers.normalised(pixels))
    open_clip.set_model_preprocess_cfg(clip, open_clip.get_model_preprocess_cfg(towers.clip))
    folded = Towers(clip, towers.tokenizer)
    torch.testing.assert_close(folded.encode_texts(ids), texts, atol=1e-4, rtol=1e-3)
    torch.testing.assert_close(folded.encode_pictures(pixels), pictures, atol=1e-4, rtol=1e-3)


def test_picture_prompts_are_made_from_the_text_prompts(towers):
    model = build_model(towers, CueSpec(), KEPT)
    _, picture = model.features(**model.inputs([next(toy_posts("warm", 1)).post]))
    picture[0, 0].backward()
    assert model.text_prompts.grad.flatten(1).any(dim=1).all()


def test_with_nothing_learnt_the_model_is_the_papers_equation_on_plain_clip(towers):
    kept = {"sarcastic": ["a red thing"], "non-sarcastic": ["blue"]}
    model = build_model(towers, CueSpec(prefix_length=0, prompt_length=0), kept)
    inputs = model.inputs([each.post for each in toy_posts("clash", 4)])
    clip = towers.clip
    fused = clip.encode_text(inputs["ids"], normalize=True)
    fused += clip.encode_image(towers.normalised(inputs["pixels"]), normalize=True)
    cosines = torch.cosine_similarity(fused[:, None], clip.encode_text(towers.tokenize(["a red thing", "blue"])), dim=2)
    expected = (clip.logit_scale.exp() * cosines).softmax(dim=1)[:, 0]
    torch.testing.assert_close(model(**inputs).sigmoid(), expected, atol=1e-4, rtol=0)


def test_a_class_cue_averages_only_the_prompts_that_reach_each_place(towers):
    start, red, end, a, thing = towers.clip.token_embedding(
        torch.tensor([*towers.tokenize(["red"])[0, :3], *towers.tokenize(["a thing"])[0, 1:3]])
    )
    expected = torch.stack([start, (red + a) / 2, thing, end])
    torch.testing.assert_close(towers.mean_embeddings(["red", "a thing"], 0), expected)


def test_a_cut_caption_is_told_from_one_that_just_fits(towers):
    assert towers.is_truncated(["red " * 22, "red " * 23], slots=8) == [False, True]


def test_padding_shows_all_of_a_tall_picture(towers):
    tall = Image.new("RGB", (40, 160), "white")
    tall.paste("black", (0, 0, 40, 40))
    assert towers.pixels(load_picture(tall), "pad").min() == 0 < towers.pixels(load_picture(tall), "crop").min()
    assert towers.pixels(load_picture(Image.new("RGB", (1, 9000))), "pad").shape == (16, 16, 3)


def test_the_three_similarities():
    one, other = torch.tensor([[1.0, 2, 2]]), torch.tensor([[4.0, 2, 6]])
    assert similarities(one, other, "euclidean").item() == pytest.approx(-5)
    assert similarities(one, other, "cosine").item() == pytest.approx(20 / 3 / 56**0.5)
    assert similarities(one, other + torch.tensor([1, 0, 0]), "pearson").item() == pytest.approx(
        pearsonr([1, 2, 2], [5, 2, 6]).statistic, abs=1e-5
    )


@pytest.mark.parametrize("similarity", ["cosine", "pearson", "euclidean"])
def test_screening_drops_planted_misleading_prompts(similarity, towers):
    shots = list(toy_posts("warm", 32))
    labels, posts = [each.label for each in shots], [each.post for each in shots]
    views = [
        (towers.encode_texts(towers.tokenize([post.text for post in posts])), labels),
        (towers.encode_pictures(torch.stack([towers.pixels(post.image, "pad") for post in posts])), labels),
    ]
    templates = ("a blue {}", "a red {}", "a green {}", "a yellow {}")
    spec = CueSpec(
        sarcastic_templates=templates,
        non_sarcastic_templates=templates,
        words=("thing", "photo"),
        top_n=4,
        similarity=similarity,
    )
    colours = {label: {each.split()[1] for each in kept} for label, kept in screen(towers, spec, views).items()}
    assert colours == {"sarcastic": {"red", "yellow"}, "non-sarcastic": {"blue", "green"}}
    literal = screen(towers, spec.model_copy(update={"margins": "absolute"}), views)
    assert literal["sarcastic"] == literal["non-sarcastic"]  # it cannot tell which way a prompt points


@pytest.mark.live
@pytest.mark.parametrize("name", weights.REPOSITORIES)
def test_one_step_on_the_real_architectures(name):
    architecture, tag = name.split(":")
    assert open_clip.get_pretrained_cfg(architecture, tag)["hf_hub"] == f"{weights.REPOSITORIES[name]}/"
    with torch.device("meta"):  # drawing 400 million random numbers would take longer than the step
        clip = open_clip.create_model(architecture, device="meta", force_quick_gelu=True)
    clip.to_empty(device="cpu").requires_grad_(False)
    torch.manual_seed(0)
    noise = torch.randn(1_000_003) * 0.02
    for weight_name, weight in clip.named_parameters():
        for part in weight.view(-1).split(len(noise)):
            part.copy_(noise[: len(part)] + ("ln_" in weight_name and weight_name.endswith("weight")))
    clip.attn_mask.fill_(-torch.inf).triu_(1)
    towers = Towers(clip, open_clip.get_tokenizer(architecture))
    assert_parity(towers)
    model = build_model(towers, CueSpec(), KEPT)
    assert step(model) == model.state_dict().keys()
    assert model(**model.inputs([Post("word " * 100, load_picture(toy_picture("red")))])).isfinite().all()
