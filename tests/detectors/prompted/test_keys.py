"""Each key goes where it belongs, and into no message."""

import pytest

from sarcdemo.core import Options
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError, UnavailableError
from sarcdemo.settings import settings
from tests.support.stub_api import ANTHROPIC_KEY, BAD_KEY, OPENAI_KEY, Fails


def ask(name, key=None):
    return registry.load(name, Options(api_key=key)).predict(["Great."])[0]


@pytest.fixture
def endpoints(stub_api, configure):
    configure(
        f'[endpoints.open]\nbase_url = "{stub_api.openai_url}"\nmodel = "m"\n'
        f'[endpoints.messages]\nbase_url = "{stub_api.url}"\nmodel = "m"\nprotocol = "anthropic"\n'
        f'[endpoints.locked]\nbase_url = "{stub_api.openai_url}"\nmodel = "m"\napi_key_variable = "LAB_KEY"\n'
    )


def test_with_no_key_a_model_says_how_to_set_one(stub_api, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert "OPENAI_API_KEY" in registry.describe(settings().api.models[0]).unavailable
    with pytest.raises(UnavailableError, match="OPENAI_API_KEY"):
        ask("openai/m")
    assert not stub_api.calls


def test_the_owners_keys_go_to_their_own_vendors(stub_api):
    ask("openai/m")
    ask("anthropic/m")
    assert [call.key for call in stub_api.calls] == [OPENAI_KEY, ANTHROPIC_KEY]


def test_an_endpoint_gets_nothing_of_the_owners_accounts(stub_api, endpoints, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "owner-secret")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "Authorization: Bearer owner-secret\nX-Gateway: owner-secret")
    monkeypatch.setenv("LAB_KEY", "lab-key\n")
    assert [ask(name).status for name in ("open", "messages", "locked")] == ["ok"] * 3
    assert not any("owner" in str(call.headers) for call in stub_api.calls)
    assert stub_api.calls[-1].key == "lab-key"


def test_a_visitors_key_goes_only_to_its_vendor_and_never_falls_back(stub_api, endpoints, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "lab-key")
    for name, key in [("openai/m", "sk-ant-visitor"), ("anthropic/m", "sk-visitor"), ("locked", "sk-visitor")]:
        with pytest.raises(UnavailableError):
            ask(name, key)
    assert not stub_api.calls
    ask("openai/m", " sk-visitor ")
    ask("anthropic/m", "sk-ant-visitor")
    ask("open", "sk-visitor")
    assert [call.key for call in stub_api.calls] == ["sk-visitor", "sk-ant-visitor", "no-key"]


@pytest.mark.parametrize("key", [BAD_KEY, "sk-two words", "sk-clé"])
def test_a_bad_key_is_not_quoted(stub_api, key):
    with pytest.raises(UnavailableError, match="valid OpenAI key") as raised:
        ask("openai/m", key)
    assert key not in str(raised.value)


def test_a_key_that_the_server_echoes_is_not_stored(stub_api):
    stub_api.reply = lambda call: Fails(400, f"Odd request from {call.key}")
    assert "secret-token" not in str(ask("openai/m", "secret-token").record())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[endpoints.lab]\nbase_url = "localhost:8000"\nmodel = "m"', "whole address"),
        ('[endpoints.lab]\nbase_url = "http://localhost"\nmodel = "m"\napi_key_variable = "sk-pasted"', "api_key_var"),
        ('[api]\nmodels = ["gpt"]', "openai/MODEL"),
    ],
)
def test_wrong_settings_are_named(configure, text, words):
    configure(text)
    with pytest.raises(InputError, match=words) as raised:
        settings()
    assert "sk-pasted" not in str(raised.value)


@pytest.mark.parametrize("name", ["openai", "anthropic/", "hf/"])
def test_a_family_without_a_model_is_bad_input(name):
    with pytest.raises(InputError, match="names no model"):
        registry.load(name)
