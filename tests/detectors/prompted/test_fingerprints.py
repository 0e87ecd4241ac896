"""If a golden value changes, every stored answer of that kind is retired: change one only on purpose."""

import sys
from pathlib import Path

import pytest

from sarcdemo.core import MODES, Options
from sarcdemo.data.pictures import ocr
from sarcdemo.detectors import registry
from sarcdemo.detectors.picture_words import reading_pictures
from sarcdemo.runtime import devices, hub
from sarcdemo.settings import SMALL_LLM
from tests.support.tiny_clip import toy_posts, write_picture_table

GOLDEN = {
    SMALL_LLM: ["ec6dd76688a6", "5890a3ace67f", "d3c794d2c63a", "a56c98414aa4", "19cf38221084", "1c801e9218b8"],
    "openai/m": ["d86af1dfa449", "6ae0aa9137b4", "3fcbd604a632", "ce79f7ea3948", "521e6ac250f3", "d49a7aa04e8f"],
    "anthropic/m": ["abb5c37a4640", "1541e656f051", "0e455ee4e1be", "b9a186f982bc", "75e19c2630dd", "57fe5ca4242f"],
    "corrected": "99e483f59023",
}


@pytest.fixture(autouse=True)
def fixed_world(monkeypatch, tmp_path):
    """Fixed revisions and a fixed pool. Nothing here makes a call."""
    monkeypatch.setattr(hub, "fetch", lambda name: hub.Snapshot(name, Path("nowhere"), f"revision of {name}"))
    monkeypatch.setenv("SARCDEMO_DEVICE", "cpu")
    installed = ocr.identity().get("ocr", ocr.USUAL_MODELS)
    monkeypatch.setattr(ocr, "USUAL_MODELS", installed)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:8000/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:8000")
    (tmp_path / "pool.csv").write_text("text,label,split\nOh joy.,1,train\nIt rains.,0,train\nFine.,0,validation\n")


def fingerprint(name, mode="zero-shot", **options):
    return registry.load(name, Options(mode, **{"pool": "pool.csv"} | options)).fingerprint


def test_golden_fingerprints(configure):
    assert [fingerprint(name)[:12] for name in ("openai/m", "anthropic/m")] == ["bdf1b46bf97b", "c3e567e92116"]
    configure("[api]\nthinking = true")
    names = (SMALL_LLM, "openai/m", "anthropic/m")
    found = {name: [fingerprint(name, mode, correct_prior=False)[:12] for mode in MODES] for name in names}
    assert found | {"corrected": fingerprint(SMALL_LLM)[:12]} == GOLDEN


def test_what_cannot_change_an_answer_is_left_out(configure):
    plain = fingerprint("openai/m")
    configure("[api]\nconcurrency = 2\nretries = 9\ntimeout_seconds = 5")
    assert fingerprint("openai/m", pool="no-such-pool", shots=8, api_key="sk-x", int8=True, generate=True) == plain
    assert fingerprint(SMALL_LLM, "cot", seed=3) == fingerprint(SMALL_LLM, "cot")
    assert fingerprint(SMALL_LLM, "few-shot", shots=0, pool="no-such-pool") == fingerprint(
        SMALL_LLM, "few-shot", shots=0
    )


def test_all_that_can_change_an_answer_is_in(configure, monkeypatch, stub_api):
    seen = [fingerprint("openai/other"), *(fingerprint("openai/m", seed=seed) for seed in range(2))]
    seen += [fingerprint(SMALL_LLM, "few-shot", **each) for each in ({}, {"shots": 4}, {"pool": "starter"})]
    seen += [
        fingerprint(SMALL_LLM, **each) for each in ({}, {"int8": True}, {"generate": True}, {"correct_prior": False})
    ]
    for setting in ("temperature = 0.7", "max_output_tokens = 9", 'reasoning_effort = "low"', "thinking = true"):
        configure(f"[api]\n{setting}")
        seen.append(fingerprint("openai/m"))
    for path, revision in [(1, "a"), (2, "a"), (2, "b")]:
        configure(f'[endpoints.lab]\nbase_url = "{stub_api.url}/{path}"\nmodel = "m"\nrevision = "{revision}"')
        seen.append(fingerprint("lab"))
    monkeypatch.setattr(hub, "fetch", lambda name: hub.Snapshot(name, Path("nowhere"), "newer"))
    seen.append(fingerprint(SMALL_LLM))
    assert len(set(seen)) == len(seen)


def test_clip_is_in_only_where_it_chooses_demonstrations(monkeypatch, tmp_path, tiny_clip):
    pool = str(write_picture_table(tmp_path / "shapes", toy_posts("warm", 12)))

    def fingerprints():
        unaffected = [("openai/m", "zero-shot", pool), ("openai/m", "few-shot", "pool.csv"), (SMALL_LLM, "cot", pool)]
        cases = [("openai/m", "few-shot", pool), *unaffected]
        return [fingerprint(name, mode, pool=source) for name, mode, source in cases]

    before = fingerprints()
    monkeypatch.setenv("SARCDEMO_CLIP", str(tiny_clip))
    assert list(map(str.__eq__, fingerprints(), before)) == [False, True, True, True]


def test_the_precision_is_in(monkeypatch, tmp_path):
    (tmp_path / "config.json").write_text('{"id2label": {"0": "plain", "1": "irony"}}')
    monkeypatch.setattr(hub, "fetch", lambda name: hub.Snapshot(name, tmp_path, "any"))

    def on(device, *, fast):
        monkeypatch.setenv("SARCDEMO_DEVICE", device)
        monkeypatch.setattr(devices, "has_fast_bfloat16", lambda _: fast)
        return {fingerprint(name) for name in (SMALL_LLM, "classifier/some/model")}

    assert on("cpu", fast=True) == on("cuda", fast=False)
    assert not on("cpu", fast=True) & on("cuda", fast=True)


def test_the_ocr_model_is_in_wherever_its_words_are_used(monkeypatch, tmp_path):
    def fingerprints():
        text_only = reading_pictures(registry.load("baseline/hashtag"))
        return {text_only.fingerprint, fingerprint("openai/m", "few-shot")}  # which finds neighbours by the words

    before, unaffected = fingerprints(), fingerprint("openai/m")
    (tmp_path / "rapidocr" / "models").mkdir(parents=True)
    (tmp_path / "rapidocr" / "__init__.py").touch()
    (tmp_path / "rapidocr" / "models" / "newer.onnx").write_text("weights")
    monkeypatch.delitem(sys.modules, "rapidocr", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    assert not fingerprints() & before
    assert fingerprint("openai/m") == unaffected
