import json
from pathlib import Path

import pytest
import torch
import transformers

import sarcdemo
from sarcdemo.exporting import stock
from sarcdemo.runtime import checkpoint
from sarcdemo.training.recipe import Recipe
from sarcdemo.training.run import train
from tests.support.tiny_models import write_labelled

POSTS = [
    "oh great, the bus is late",
    "@ann @bob Love the 6am call 🙄 https://example.com/a?b=1 #blessed #sarcasm",
    "Fish &amp; chips at Joe&#39;s… it’s &quot;fine&quot; &lt;3 &#128514;",
    "they do n't mind , it ' s a \" quick fix \" !",
    "The library closes at six.\n\nBring your card ❤️@ann",
    "a </s> in <s> the [SEP] text <pad>",
    "#not",
    "OK",
    "my train is full",
]
WIDE = {"hidden_size": 264, "intermediate_size": 272, "num_hidden_layers": 1, "num_attention_heads": 4}


def widened(tiny, folder, family, **more):
    """Save a backbone that is just wide enough for the stock form, with the tiny one's tokenizer."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny)
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), pad_token_id=1, **WIDE, **more)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def assert_same_answers(name, found, posts, tolerance):
    ours = sarcdemo.load(name, any_language=True).predict(posts)
    scores = [prediction.score for prediction in ours]
    assert max(scores) - min(scores) > 0.2, name
    assert found["alone"] == pytest.approx(scores, abs=tolerance), name
    assert found["padded"] == pytest.approx(scores, abs=tolerance), name
    assert found["labels"] == [prediction.label for prediction in ours], name


def test_each_form_gives_the_same_answers_without_sarcdemo(
    cli, outside, random_checkpoint, tiny_encoder, tiny_decoder, tmp_path
):
    roberta = widened(tiny_encoder, tmp_path / "roberta", "roberta")
    llama = widened(tiny_decoder, tmp_path / "llama", "llama", num_key_value_heads=2)
    stock_forms = [
        "fast",
        random_checkpoint("roberta", roberta, threshold=0.3),
        random_checkpoint("whole", roberta, kind="full", cleaning="none"),
        random_checkpoint("llama-mean", llama, pooling="mean"),
        random_checkpoint("llama-eos", llama, int8=True, cleaning="lowercase"),
    ]
    custom_forms = [
        random_checkpoint("narrow", tiny_encoder, threshold=0.7),
        random_checkpoint("narrow-decoder", tiny_decoder),
        random_checkpoint("first", roberta, pooling="first"),
    ]
    folders = {name: f"out/{Path(name).name}" for name in (*stock_forms, *custom_forms)}
    for name, folder in folders.items():
        outcome = cli("export", name, folder)
        assert outcome.status == 0, outcome.err
        card, is_custom = Path(folder, "README.md").read_text("utf-8"), name in custom_forms
        assert ("trust_remote_code" in outcome.out) == ("trust_remote_code" in card) == is_custom
        assert any(Path(folder).glob("*.py")) == is_custom
    assert not Path("out/whole/adapter").exists()

    found = outside({folder: name in custom_forms for name, folder in folders.items()}, POSTS)
    for name, folder in folders.items():
        assert_same_answers(name, found[folder], POSTS, 1e-3)
    assert sarcdemo.load("out/fast").fingerprint == sarcdemo.load("fast").fingerprint


def test_peft_opens_the_adapter(cli, tiny_checkpoint):
    from peft import PeftModel

    from sarcdemo.detectors.trained import load_model

    assert cli("export", tiny_checkpoint, "out").status == 0
    base = json.loads(Path("out/adapter/adapter_config.json").read_text())["base_model_name_or_path"]
    adapted = PeftModel.from_pretrained(transformers.AutoModel.from_pretrained(base), "out/adapter")
    ours = load_model(checkpoint.read(tiny_checkpoint)).cpu()
    ids = torch.tensor([ours.encode(POSTS[:1])[0].ids])
    wanted = ours.backbone(ids).last_hidden_state
    assert torch.allclose(adapted(ids).last_hidden_state, wanted, atol=1e-4)
    with adapted.disable_adapter():
        assert not torch.allclose(adapted(ids).last_hidden_state, wanted, atol=1e-2)


def test_what_cannot_be_exported_is_named_and_nothing_is_lost(cli, tiny_checkpoint, tmp_path):
    data = [{"dataset": str(write_labelled(tmp_path / "toy.csv"))}]
    recipe = Recipe(name="net", model={"kind": "network", "architecture": "textcnn"}, data=data, schedule={"epochs": 1})
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    for arguments, words in [
        ((train(recipe).folder, "out"), "copy its folder"),
        (("cue", "out"), "cannot be exported"),
        (("vote/general+fast+headlines", "out"), "cannot be exported"),
        (("hf/HuggingFaceTB/SmolLM2-135M-Instruct", "out"), "cannot be exported"),
        (("genral", "out"), "Did you mean 'general'"),
        ((tiny_checkpoint, "mine"), "not an empty folder"),
        ((tiny_checkpoint, "mine/notes.txt"), "not an empty folder"),
        ((tiny_checkpoint, tiny_checkpoint), "not an empty folder"),
        ((tiny_checkpoint, "out", "--public"), "Add --push"),
        ((tiny_checkpoint, "out", "--push", "name"), "USER/NAME"),
    ]:
        outcome = cli("export", *arguments)
        assert outcome.status == 2 and words in outcome.err, arguments
    assert not Path("out").exists() and Path("mine/notes.txt").read_text() == "keep"


def test_an_export_with_other_scores_is_not_kept(cli, random_checkpoint, tiny_encoder, tmp_path, monkeypatch):
    saved = random_checkpoint("wide", widened(tiny_encoder, tmp_path / "roberta", "roberta"))
    monkeypatch.setattr(stock, "SHARPNESS", 1)
    outcome = cli("export", saved, "exports/out")
    assert outcome.status == 1 and "Nothing was exported" in outcome.err
    assert not any(Path("exports").iterdir())


@pytest.mark.live
@pytest.mark.parametrize("name", ["fast", "general", "general-llm", "headlines", "headlines-paper"])
def test_a_shipped_checkpoint_gives_its_scores_on_real_tweets(name, cli, outside):
    """Prints the figures in docs/exporting.md."""
    from sarcdemo.data import catalog

    posts = [*POSTS, *(row.post.text for row in catalog.load("semeval").validation[:21])]
    assert cli("export", name, "out").status == 0
    found = outside({"out": False}, posts)["out"]
    assert_same_answers(name, found, posts, 0.01)
    ours = [prediction.score for prediction in sarcdemo.load(name, any_language=True).predict(posts)]
    gap = max(abs(mine - theirs) for way in ("alone", "padded") for mine, theirs in zip(ours, found[way], strict=True))
    print(f"{name}: at most {gap:.1e} apart, {Path('out/model.safetensors').stat().st_size / 1e6:.0f} MB")
