import json
import shutil
from pathlib import Path

import pytest
from huggingface_hub import ModelCard, constants

import sarcdemo
from sarcdemo.errors import SarcdemoError
from sarcdemo.runtime import hub_checkpoints
from tests.support.stub_hub import REPO

NAME = f"checkpoint/{REPO}"
POSTS = ["oh great, the bus is late", "i heard, the bus is late"]


@pytest.fixture
def model_hub(stub_hub, monkeypatch, tmp_path):
    stub_hub.kind = "model"
    monkeypatch.delenv("SARCDEMO_BACKUP_DATASET")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    hub_checkpoints.fetch.cache_clear()
    yield stub_hub
    hub_checkpoints.fetch.cache_clear()


def scores(name):
    hub_checkpoints.fetch.cache_clear()  # as in a new process
    return [prediction.score for prediction in sarcdemo.load(name).predict(POSTS)]


def serve(hub, folder):
    hub.exists, hub.files = True, {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_pushed_model_is_private_and_comes_back_the_same(
    cli, model_hub, tiny_checkpoint, random_checkpoint, tiny_encoder, monkeypatch
):
    model_hub.refused = "/commit/"
    refused = cli("export", tiny_checkpoint, "out", "--push", REPO)
    assert refused.status == 1 and "run the same command again" in refused.err
    model_hub.refused = None
    Path("out/posts.csv").write_text("not for the Hub")
    assert NAME in cli("export", tiny_checkpoint, "out", "--push", REPO).out
    written = {path.relative_to("out").as_posix() for path in Path("out").rglob("*") if path.is_file()}
    assert model_hub.private and model_hub.files.keys() == written - {"posts.csv"}
    card = ModelCard(model_hub.files["README.md"].decode())
    assert card.data.pipeline_tag == "text-classification" and "## Training data" in card.text

    assert scores(NAME) == scores(tiny_checkpoint)
    assert {path.rpartition("/")[2] for path in model_hub.requests if "/resolve/" in path} == {*hub_checkpoints.FILES}
    assert cli("export", NAME, "again").status == 0
    assert Path("again/README.md").read_text("utf-8") == Path("out/README.md").read_text("utf-8")

    first, newer = model_hub.commit, random_checkpoint("newer", tiny_encoder, kind="full")
    assert cli("export", newer, "newer", "--push", REPO).status == 0
    assert not any(name.startswith("adapter/") for name in model_hub.files)
    assert scores(NAME) == scores(newer) != scores(f"{NAME}@{first}") == scores(tiny_checkpoint)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert scores(NAME) == scores(newer)


def test_nothing_becomes_public_unasked(cli, model_hub, tiny_checkpoint, monkeypatch):
    model_hub.exists, model_hub.private = True, False
    outcome = cli("export", tiny_checkpoint, "out", "--push", REPO)
    assert outcome.status == 2 and "is public" in outcome.err and not model_hub.everything()
    model_hub.exists = False
    assert "publicly" in cli("export", tiny_checkpoint, "out", "--push", REPO, "--public").out
    assert model_hub.files and not model_hub.private

    monkeypatch.setattr("huggingface_hub.get_token", lambda: None)
    assert "hf auth login" in cli("export", tiny_checkpoint, "other", "--push", REPO).err
    assert not Path("other").exists()


def test_a_wrong_name_says_what_to_write(model_hub, tiny_encoder, tiny_checkpoint):
    for name, words in [("checkpoint/name", "checkpoint/USER/NAME"), (NAME, "Check the name")]:
        with pytest.raises(SarcdemoError, match=words):
            sarcdemo.load(name)
    serve(model_hub, tiny_encoder)
    with pytest.raises(SarcdemoError, match=f"use classifier/{REPO}"):
        sarcdemo.load(NAME)
    shutil.copytree(tiny_checkpoint, NAME)  # a folder of that name comes first
    assert scores(NAME) == scores(tiny_checkpoint)


def test_a_base_models_own_code_is_never_run_or_offered(
    model_hub, tiny_checkpoint, tiny_encoder, tmp_path, monkeypatch
):
    base = shutil.copytree(tiny_encoder, tmp_path / "base")
    (base / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (base / "config.json").write_text(json.dumps(json.loads((base / "config.json").read_text()) | own))
    serve(model_hub, tiny_checkpoint)
    manifest = json.loads(model_hub.files["manifest.json"])
    manifest["model"]["base_model"] = str(base)
    model_hub.files["manifest.json"] = json.dumps(manifest).encode()
    monkeypatch.setattr("builtins.input", lambda _: "y")
    with pytest.raises(SarcdemoError, match="Cannot load"):
        scores(NAME)
    assert not (tmp_path / "ran").exists()


def test_a_kernel_that_a_base_model_names_is_not_downloaded(model_hub, tiny_encoder, random_checkpoint, tmp_path):
    base = shutil.copytree(tiny_encoder, tmp_path / "base")
    saved = random_checkpoint("toy", base)
    config = json.loads((base / "config.json").read_text()) | {"attn_implementation": REPO}
    (base / "config.json").write_text(json.dumps(config))
    assert all(scores(saved)) and not model_hub.requests


def test_a_visitor_cannot_make_the_server_download_one(model_hub, tiny_checkpoint, start_app):
    serve(model_hub, tiny_checkpoint)
    app = start_app()
    for name in (NAME, f"vote/{NAME}+baseline/never+baseline/always"):
        reply = app.http(visitor=True).post("v1/predict", json={"posts": POSTS, "detector": name})
        assert reply.status_code == 400 and "Unknown detector" in reply.json()["error"]
    assert not model_hub.requests
    records = app.http().post("v1/predict", json={"posts": POSTS, "detector": NAME}).json()["predictions"]
    assert [record["label"] for record in records] == ["sarcastic", "non-sarcastic"]
