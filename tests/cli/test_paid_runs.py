"""A paid run needs consent, and is never paid for twice."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import sarcdemo
from sarcdemo.errors import InputError

LABEL = ("label", "in.txt", "-o", "out.csv", "-d", "openai/stub")
EVAL = ("eval", "-d", "openai/stub", "--dataset", "starter", "--limit", 4)
SUITE = {"detectors": "openai/stub", "datasets": "starter", "limit": 4}


@pytest.fixture(autouse=True)
def posts(home):
    Path("in.txt").write_text("".join(f"I love queue {number}\n" for number in range(4)))
    Path("sarcdemo.toml").write_text('[prices."openai/stub"]\ninput = 1\noutput = 1')


@pytest.mark.parametrize("command", [LABEL, EVAL])
@pytest.mark.parametrize("consent", [("--yes",), ("--max-calls", 50), ("--max-dollars", 5)])
def test_without_a_terminal_it_needs_yes_or_a_cap(cli, stub_api, command, consent):
    refused = cli(*command)
    assert (refused.status, stub_api.calls) == (2, []) and "--yes" in refused.err and "4 calls" in refused.err
    assert (cli(*command, *consent).status, len(stub_api.calls)) == (0, 4)
    assert cli(*command).status == 0  # nothing is left to pay for


@pytest.mark.parametrize("command", [LABEL, EVAL])
def test_a_terminal_is_asked(cli, stub_api, monkeypatch, command):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    for agreed, status, calls in [(False, 1, 0), (True, 0, 4)]:
        monkeypatch.setattr("typer.confirm", lambda *_, agreed=agreed, **__: agreed)
        assert (cli(*command).status, len(stub_api.calls)) == (status, calls)


@pytest.mark.parametrize("command", [LABEL, EVAL])
def test_a_model_priced_at_nothing_needs_no_consent(cli, stub_api, command):
    Path("sarcdemo.toml").write_text('[prices."openai/stub"]\ninput = 0\noutput = 0')
    assert cli(*command).status == 0


def test_python_needs_yes_or_a_cap(stub_api):
    with pytest.raises(InputError, match="yes=True"):
        sarcdemo.evaluate(**SUITE)
    assert stub_api.calls == []
    sarcdemo.evaluate(**SUITE, max_calls=50)
    sarcdemo.evaluate(**SUITE, seeds=1, yes=True)
    assert len(stub_api.calls) == 8


def test_two_identical_runs_at_once_pay_once(stub_api):
    stub_api.delay = 0.5
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: sarcdemo.evaluate(**SUITE, max_calls=50), range(2))
    assert len(stub_api.calls) == 4 and first[0]["confusion"] == second[0]["confusion"]
