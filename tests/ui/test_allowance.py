from concurrent.futures import ThreadPoolExecutor

import pytest

from sarcdemo.core import Options, Post
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.runtime import hub
from sarcdemo.storage import budget
from sarcdemo.ui.server import allowance
from sarcdemo.ui.server.access import Visitor
from sarcdemo.ui.server.rates import Rates
from sarcdemo.ui.server.recent import KEPT_SECONDS, Recent
from tests.support.stub_api import OPENAI_KEY, Fails

LLM = "openai/gpt-6-luna"
PRICED = f'[api]\nmax_output_tokens = 10\n[prices."{LLM}"]\ninput = 0\noutput = 1e5\n'  # 0.5 a reply, and 1 at most


def ask(name, *, is_owner=False, **options):
    visitor = Visitor("someone", "203.0.113.7", Rates(), is_owner=is_owner)
    (cell,) = allowance.plan(visitor, [name], (), Options(**options))
    return cell.judge(Post("oh great")).prediction


@pytest.mark.parametrize("name", ["hf/any/model", "/etc", "../x", "openai/dearest", "vote/baseline/never+cue", ""])
def test_a_visitor_chooses_among_the_listed_only(name):
    with pytest.raises(InputError, match="Unknown detector"):
        ask(name)


def test_the_owner_may_narrow_the_list_and_alone_picks_the_pool(home):
    (home / "sarcdemo.toml").write_text('[sharing]\ndetectors = ["baseline/never"]')
    assert ask("baseline/never").status == ask("baseline/always", is_owner=True).status == "ok"
    with pytest.raises(InputError, match="Unknown detector"):
        ask("baseline/always")
    with pytest.raises(InputError, match="Only the owner"):
        ask("baseline/never", pool="annotations")


@pytest.mark.parametrize("name", ["hf/Qwen/Qwen3-1.7B", "big", "panel"])
def test_a_visitor_starts_no_large_download(name, home, monkeypatch):
    (home / "sarcdemo.toml").write_text('[aliases]\nbig = "hf/Qwen/Qwen3-1.7B"\npanel = "vote/big+baseline/never"')
    monkeypatch.setattr(hub, "is_cached", lambda *_: False)
    monkeypatch.setattr(hub, "fetch", lambda *_: pytest.fail("it began to download"))
    assert "only the owner" in ask(name).message


def test_the_owners_key_needs_a_budget_and_a_price(home, stub_api):
    assert "key of your own" in ask(LLM).message
    (home / "sarcdemo.toml").write_text("[sharing]\ndaily_budget_dollars = 2")
    assert "no price" in ask(LLM).message
    assert not stub_api.calls
    assert ask(LLM, api_key="sk-my-own").status == ask(LLM, is_owner=True).status == "ok"
    assert [call.key for call in stub_api.calls] == ["sk-my-own", OPENAI_KEY]


def test_the_budget_runs_out_and_comes_back_the_next_day(home, stub_api, monkeypatch):
    (home / "sarcdemo.toml").write_text(f"{PRICED}[sharing]\ndaily_budget_dollars = 2")
    monkeypatch.setattr(budget, "today", lambda: "2030-01-01")
    assert [ask(LLM).status for _ in range(4)] == ["ok", "ok", "ok", "error"]
    assert "used up" in ask(LLM).message and len(stub_api.calls) == 3
    monkeypatch.setattr(budget, "today", lambda: "2030-01-02")
    assert ask(LLM).status == "ok"


def test_retries_cannot_pass_the_budget(home, stub_api):
    (home / "sarcdemo.toml").write_text(f"{PRICED}[sharing]\ndaily_budget_dollars = 2")
    stub_api.reply = Fails(504)
    assert "used up" in ask(LLM).message and len(stub_api.calls) == 2


def test_calls_made_at_once_cannot_pass_the_budget():
    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(lambda _: budget.reserve("2030-01-01", 1, 5), range(16))) == 5


def test_a_rate_limit_holds_for_a_minute_and_for_a_whole_address():
    now = [0.0]
    rates = Rates(lambda: now[0])
    for number in range(10):
        Visitor(f"cookie {number}", "here", rates).count("flags", 1)
    now[0] = 45
    for visitor in (Visitor("cookie 0", "elsewhere", rates), Visitor("new cookie", "here", rates)):
        with pytest.raises(SarcdemoError, match="Try again in 15 s"):
            visitor.count("flags", 1)
    Visitor("owner", "here", rates, is_owner=True).count("flags", 1)
    now[0] = 60
    Visitor("cookie 0", "here", rates).count("flags", 1)


def test_memory_forgets_the_old_and_the_excess():
    now = [0.0]
    recent = Recent(max_bytes=10, clock=lambda: now[0])
    for key in "aabc":
        recent.put(key, key.upper(), 4)
    assert [recent.get(key) for key in "abc"] == [None, "B", "C"]
    now[0] = KEPT_SECONDS
    assert recent.get("c") is None
