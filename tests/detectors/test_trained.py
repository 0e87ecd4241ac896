import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from safetensors.torch import load_file, save_file

import sarcdemo
from sarcdemo.core import Post
from sarcdemo.data.cleaning import CLEANERS
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError
from sarcdemo.files import sha256_of, shipped
from sarcdemo.runtime import checkpoint, hub
from sarcdemo.runtime.checkpoint import Calibration, Checkpoint, Manifest
from sarcdemo.training.recipe import Recipe, load_recipe
from sarcdemo.ui.tabs.text import EXAMPLES

SARCASM, SINCERE = "oh great, the bus is late", "i heard, the bus is late"
SHIPPED = sorted(folder.name for folder in shipped("checkpoints").iterdir() if checkpoint.is_checkpoint(folder))


def edit_manifest(folder, **changes):
    path = folder / checkpoint.MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def drop_a_weight(folder):
    path = folder / checkpoint.WEIGHTS
    save_file({name: weight.clone() for name, weight in list(load_file(path).items())[1:]}, folder / "fewer")
    (folder / "fewer").replace(path)
    edit_manifest(folder, weights_sha256=sha256_of(path))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / checkpoint.WEIGHTS).unlink(), "is missing"),
        (lambda folder: (folder / checkpoint.WEIGHTS).write_bytes(b"junk"), "does not match its hash"),
        (lambda folder: (folder / checkpoint.MANIFEST).write_text("{"), "unreadable"),
        (lambda folder: edit_manifest(folder, format_version=99), "newer sarcdemo"),
        (lambda folder: edit_manifest(folder, probes=[{"text": SARCASM, "score": 0.0}]), "when saved"),
        (drop_a_weight, "its weight"),
    ],
)
def test_a_damaged_checkpoint_gives_one_line_and_no_verdict(tiny_checkpoint, tmp_path, cli, damage, cause):
    folder = shutil.copytree(tiny_checkpoint, tmp_path / "copy")
    damage(folder)
    outcome = cli("predict", SARCASM, "-d", folder)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err.splitlines()[-1]


def test_the_deciding_words_weigh_most(tiny_checkpoint):
    text = "oh great,  the bus\nis late"
    weighed = sarcdemo.load(tiny_checkpoint).word_attributions(Post(text))
    assert "".join(piece for piece, _ in weighed) == text
    assert max(weighed, key=lambda pair: pair[1])[0].strip() in ("oh", "great,")


def test_threads_can_share_a_model(tiny_checkpoint):
    detector = sarcdemo.load(tiny_checkpoint)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda text: detector.predict([text])[0].label, [SARCASM, SINCERE] * 20))
    assert answers == ["sarcastic", "non-sarcastic"] * 20


def test_only_a_calibrated_score_near_the_threshold_is_unsure():
    raw = Manifest(kind="lora", summary="", model={})
    calibrated = raw.model_copy(update={"calibration": Calibration(scale=0.5)})
    assert [calibrated.prediction(logit).unsure for logit in (0.3, 3.0)] == [True, False]
    assert not raw.prediction(0.3).unsure
    assert raw.prediction(float("nan")).status == "error"


def test_a_checkpoints_fingerprint_is_pinned(tmp_path):
    manifest = Manifest(kind="lora", summary="", base_model="a/b", model={"rank": 8}, weights_sha256="0")
    assert (
        Checkpoint(tmp_path, manifest).fingerprint == "af28b6b7a19b6cc851216ea5d389056a8882e0f6b7d06e5f866ef0edb628ec0e"
    )


def test_social_cleaning_removes_a_sources_habits():
    tokenised = '@ann @bob " I do n\'t mind " , really ! &amp; more https://example.org/a #sarcasm'
    assert CLEANERS["social"](tokenised) == '@user "I don\'t mind", really! & more http'
    assert CLEANERS["social"]("#not") == "#not"


def test_an_unknown_name_suggests_the_nearest_and_an_alias_resolves(home):
    with pytest.raises(InputError, match="Did you mean 'general'"):
        registry.load("genral")
    (home / "sarcdemo.toml").write_text('[aliases]\nyes = "baseline/always"')
    assert registry.load("yes").predict(["Hello."])[0].label == "sarcastic"


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_checkpoint_is_small_and_made_by_its_recipe(name):
    saved = checkpoint.read(shipped("checkpoints", name))
    assert sum(file.stat().st_size for file in saved.folder.iterdir()) <= 16_000_000
    assert Recipe(**saved.manifest.recipe) == load_recipe(name)
    assert hub.PINNED[saved.manifest.base_model] == saved.manifest.base_revision


@pytest.mark.parametrize(
    ("name", "sarcastic", "sincere"),
    [
        ("general", "Oh great, another Monday stuck in traffic. Just what I needed.", "The shop opens at nine."),
        ("general-llm", "Oh great, another Monday stuck in traffic. Just what I needed.", "The shop opens at nine."),
        ("fast", "Oh great, another Monday stuck in traffic. Just what I needed.", "The shop opens at nine."),
        ("headlines", "area man wins argument with self", "5 ways to save on your next trip"),
    ],
)
def test_a_shipped_checkpoint_loads_on_its_real_backbone(name, sarcastic, sincere):
    detector = sarcdemo.load(name)
    together = detector.predict([sarcastic, sincere])
    assert [prediction.label for prediction in together] == ["sarcastic", "non-sarcastic"]
    assert detector.predict([sincere])[0].score == pytest.approx(together[1].score, abs=1e-4)


def test_the_page_has_an_example_whose_verdict_turns_on_its_context():
    fixed, deleted = (post for post in EXAMPLES if post.context)
    assert fixed.text == deleted.text
    assert [said.label for said in sarcdemo.load("general").predict([fixed, deleted])] == ["non-sarcastic", "sarcastic"]
