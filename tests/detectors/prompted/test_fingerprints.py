"""If a golden value changes, every stored answer of that kind is retired: change one only on purpose."""

from pathlib import Path

import pytest

from sarcdemo.core import MODES, Options
from sarcdemo.detectors import hub, registry
from sarcdemo.settings import SMALL_LLM

GOLDEN = {
    SMALL_LLM: ["8ab722394b42", "6b1ab0e7b33b", "c3d39ac473a7", "df759d9416dd"],
    "openai/m": ["d86af1dfa449", "6ae0aa9137b4", "3fcbd604a632", "d49a7aa04e8f"],
    "anthropic/m": ["abb5c37a4640", "1541e656f051", "0e455ee4e1be", "57fe5ca4242f"],
}


@pytest.fixture(autouse=True)
def fixed_world(monkeypatch, tmp_path):
    """Fixed revisions and a fixed pool. Nothing here makes a call."""
    monkeypatch.setattr(hub, "fetch", lambda name: hub.Snapshot(name, Path("nowhere"), f"revision of {name}"))
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:8000/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:8000")
    (tmp_path / "pool.csv").write_text("text,label,split\nOh joy.,1,train\nIt rains.,0,train\nFine.,0,validation\n")


def fingerprint(name, mode="zero-shot", **options):
    return registry.load(name, Options(mode, **{"pool": "pool.csv"} | options)).fingerprint


def test_golden_fingerprints():
    names = (SMALL_LLM, "openai/m", "anthropic/m")
    assert {name: [fingerprint(name, mode)[:12] for mode in MODES] for name in names} == GOLDEN


def test_what_cannot_change_an_answer_is_left_out(configure):
    plain = fingerprint("openai/m")
    configure("[api]\nconcurrency = 2\nretries = 9\ntimeout_seconds = 5")
    assert fingerprint("openai/m", pool="no-such-pool", shots=8, api_key="sk-x", int8=True, generate=True) == plain
    assert fingerprint(SMALL_LLM, "cot", seed=3) == fingerprint(SMALL_LLM, "cot")
    assert fingerprint(SMALL_LLM, "few-shot", shots=0, pool="no-such-pool") == fingerprint(
        SMALL_LLM, "few-shot", shots=0
    )


def test_all_that_can_change_an_answer_is_in(configure, monkeypatch):
    seen = [fingerprint("openai/other"), *(fingerprint("openai/m", seed=seed) for seed in range(2))]
    seen += [fingerprint(SMALL_LLM, "few-shot", **each) for each in ({}, {"shots": 4}, {"pool": "starter"})]
    seen += [fingerprint(SMALL_LLM, **each) for each in ({}, {"int8": True}, {"generate": True})]
    for setting in ("temperature = 0.7", "max_output_tokens = 9", 'reasoning_effort = "low"'):
        configure(f"[api]\n{setting}")
        seen.append(fingerprint("openai/m"))
    for port, revision in [(1, "a"), (2, "a"), (2, "b")]:
        configure(f'[endpoints.lab]\nbase_url = "http://127.0.0.1:{port}"\nmodel = "m"\nrevision = "{revision}"')
        seen.append(fingerprint("lab"))
    monkeypatch.setattr(hub, "fetch", lambda name: hub.Snapshot(name, Path("nowhere"), "newer"))
    seen.append(fingerprint(SMALL_LLM))
    assert len(set(seen)) == len(seen)
