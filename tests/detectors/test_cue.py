import open_clip
import pytest

from sarcdemo.core import Post
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError, UnavailableError
from sarcdemo.models.clip import weights
from sarcdemo.models.clip.towers import load_towers
from tests.support.tiny_clip import CONFIG, toy_posts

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
    tag = {"hf_hub": "lab/tiny/", "mean": (0.1, 0.2, 0.3), "std": (1, 1, 1), "quick_gelu": True}
    monkeypatch.setitem(open_clip.factory._MODEL_CONFIGS, "Tiny", CONFIG)
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, "Tiny", {"toy": tag})
    file_hub.files = {file.name: file.read_bytes() for file in tiny_clip.iterdir()}
    found = weights.fetch(name)
    file_hub.refusing = True
    assert weights.fetch(name) == weights.fetch(name, found.revision) == found
    clip = load_towers(found).clip
    assert clip.text_projection.equal(load_towers(weights.fetch(str(tiny_clip))).clip.text_projection)
    if name == "Tiny:toy":
        assert open_clip.get_model_preprocess_cfg(clip)["mean"] == tag["mean"]
        assert type(clip.transformer.resblocks[0].mlp.gelu).__name__ == "QuickGELU"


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
