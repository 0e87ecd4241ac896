from dataclasses import replace

import open_clip
import pytest
import torch
from PIL import Image

from sarcdemo.core import Post
from sarcdemo.data.pictures.loading import load_picture
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError, UnavailableError
from sarcdemo.models.clip import weights
from sarcdemo.models.clip.spec import CueSpec
from sarcdemo.models.clip.towers import load_towers
from tests.support.tiny_clip import known_by_name, toy_posts

POST = next(toy_posts("warm", 1)).post


def test_untrained_cue_answers_and_says_that_it_is_untrained(use_tiny_clip):
    cue = registry.load("cue")
    assert "Untrained" in cue.info.caveat and not cue.info.trained_on
    whole, no_picture, no_caption, long = cue.predict(
        [POST, POST.text, Post("", POST.image), Post("word " * 99, POST.image)]
    )
    assert whole.status == "ok" and whole.extras["trained"] is False
    assert len(whole.extras["kept_prompts"]["sarcastic"]) == 60
    assert no_picture.status == "unsupported"
    assert no_caption.score == pytest.approx(whole.extras["score_without_caption"], abs=1e-4)
    assert no_caption.extras["score_without_picture"] is None
    assert (whole.cut, long.cut) == (False, True)
    (reply,) = cue.predict([replace(POST, context=("What did you get?",))])
    assert reply.context_ignored and not whole.context_ignored


def test_on_the_real_weights_cue_scores_as_open_clip_does():
    image = Image.radial_gradient("L").resize((224, 224)).convert("RGB")
    captions = ["Oh good, more rain.", "The library on Mill Road closes at six on Fridays, and opens again on Monday."]
    answers = registry.load("cue").predict([Post(caption, load_picture(image)) for caption in captions])

    found = weights.fetch(weights.DEFAULT_CLIP)
    assert found.revision == weights.PINNED[weights.DEFAULT_CLIP]
    clip, _, preprocess = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", str(found.file))
    with torch.no_grad():
        fused = clip.eval().encode_text(open_clip.tokenize(captions), normalize=True)
        fused += clip.encode_image(preprocess(image)[None], normalize=True)
    towers = load_towers(found)  # open_clip would pad all 120 prompts to 77 tokens
    prompts = [towers.encode_texts(towers.tokenize(each)) for each in CueSpec().discrete_prompts().values()]
    classes = torch.stack([torch.nn.functional.normalize(each).mean(dim=0) for each in prompts])
    expected = (100 * torch.cosine_similarity(fused[:, None], classes.cpu(), dim=2)).softmax(dim=1)[:, 0]
    assert [answer.score for answer in answers] == pytest.approx(expected.tolist(), abs=2e-3)


def test_a_failed_download_is_one_line_and_can_be_tried_again_at_once(file_hub):
    file_hub.refusing = True
    assert "downloads CLIP" in registry.describe("cue").caveat
    assert not file_hub.requests
    with pytest.raises(UnavailableError, match=r"^Cannot download timm/vit_base.*403.*SARCDEMO_CLIP"):
        registry.load("cue").predict([POST])
    assert len(file_hub.requests) == 1

    file_hub.refusing = False
    with pytest.raises(UnavailableError, match=r"has no open_clip_model\.safetensors"):
        weights.fetch(weights.DEFAULT_CLIP)
    file_hub.files = {"open_clip_pytorch_model.bin": b"weights"}
    assert weights.fetch(weights.DEFAULT_CLIP).file.read_bytes() == b"weights"
    assert not weights.needs_download(weights.DEFAULT_CLIP)


@pytest.mark.parametrize("name", ["Tiny:toy", "hf-hub:lab/tiny"])
def test_a_clip_is_downloaded_by_name_once(name, tiny_clip, file_hub, monkeypatch):
    tag = known_by_name(tiny_clip, file_hub, monkeypatch)
    found = weights.fetch(name)
    file_hub.refusing = True
    assert weights.fetch(name) == weights.fetch(name, found.revision) == found
    clip = load_towers(found).clip
    assert clip.text_projection.equal(load_towers(weights.fetch(str(tiny_clip))).clip.text_projection)
    if name == "Tiny:toy":
        assert open_clip.get_model_preprocess_cfg(clip)["mean"] == tag["mean"]
        assert type(clip.transformer.resblocks[0].mlp.gelu).__name__ == "SiLU"  # QuickGELU, once folded


def test_missing_or_damaged_weights_never_become_a_random_model(tiny_clip, tmp_path):
    for name, cause in {"nowhere": "no CLIP folder", "ViT-B-32:nobody": "no weights", "hf-hub:": "repository"}.items():
        with pytest.raises(InputError, match=cause):
            weights.fetch(name)
    (tmp_path / weights.CONFIG).write_bytes((tiny_clip / weights.CONFIG).read_bytes())
    with pytest.raises(InputError, match="not an open_clip folder"):
        weights.fetch(str(tmp_path))
    (tmp_path / weights.WEIGHT_FILES[0]).write_bytes(b"cut short")
    with pytest.raises(UnavailableError, match="Cannot load CLIP"):
        load_towers(weights.fetch(str(tmp_path)))
