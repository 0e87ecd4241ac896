"""How one becomes the owner: by the token or the password, and never by where a request comes from."""

import pytest
from playwright.sync_api import expect

from sarcdemo.storage.annotations import log
from sarcdemo.ui import launch
from tests.support.browser import open_tab, shown_tab, visit
from tests.ui.test_sharing import call, is_owner


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def test_a_proxy_that_adds_no_header_makes_nobody_the_owner(start_app, home):
    app = start_app()
    bare = app.http(token=False)
    assert not is_owner(bare) and not is_owner(bare, **bearer("guessed"))
    refusal = bare.post("gradio_api/upload", files={"files": ("posts.csv", b"text")})
    assert refusal.status_code == 403 and "`sarcdemo serve` printed" in refusal.text
    assert bare.get("?token=guessed").headers["location"] == "sign-in" and not is_owner(bare)
    assert app.token not in bare.get("/").text + bare.get("config").text + bare.get("sign-in").text
    assert (home / "owner.token").stat().st_mode & 0o077 == 0

    assert is_owner(app.http(visitor=True), **bearer(app.token))
    assert bare.get(f"?token={app.token}&tab=train").headers["location"] == "./?tab=train"
    assert is_owner(bare)
    app.close()
    assert is_owner(start_app().http(token=False), **bearer(app.token))
    (home / "owner.token").unlink()
    later = start_app().http(token=False)
    later.cookies = bare.cookies
    assert not is_owner(later, **bearer(app.token))


def test_the_password_takes_the_tokens_place_and_guesses_are_limited(start_app, monkeypatch):
    token = start_app().token
    monkeypatch.setenv("SARCDEMO_OWNER_PASSWORD", "open sesame")
    app = start_app()
    http = app.http()
    assert app.token is None and not is_owner(http, **bearer(token))
    assert all(is_owner(http, **bearer("open sesame")) for _ in range(25))
    assert not any(is_owner(http, **bearer(guess)) for guess in [*range(20), "open sesame"])


def test_a_local_script_needs_no_token_to_predict_and_flag(start_app, home):
    (home / "sarcdemo.toml").write_text("[sharing]\nflags_per_minute = 1\ncomparisons_per_minute = 1")
    app = start_app()
    client = app.client(token=False)
    for _ in range(2):
        assert client.predict("so fun", ["baseline/always"], api_name="/predict")[0]["label"] == "sarcastic"
    votes = [log.get(client.predict("so fun", "sarcastic", name, api_name="/flag")) for name in ("Bo", "Cy", "Bo")]
    assert [vote.annotator for vote in votes] == ["Bo", "Cy", "Bo"]
    assert len({vote.annotator_id for vote in votes}) == 2
    owners = log.get(call(app.http(), "flag", "so fun", "sarcastic", "Bo", ""))
    assert owners.annotator_id != votes[0].annotator_id  # so nobody without the token can change that vote
    assert "token" in call(app.http(token=False), "predict", "so fun", [str(home)])


@pytest.mark.parametrize(("terminal", "flags", "opens"), [(True, [], 1), (True, ["--no-browser"], 0), (False, [], 0)])
def test_serve_prints_and_opens_the_owners_address(cli, monkeypatch, terminal, flags, opens):
    opened, address = [], "http://127.0.0.1:1/?token=abc"
    monkeypatch.setattr(launch, "start", lambda *_, **__: launch.Server(None, "http://127.0.0.1:1/", "abc"))
    monkeypatch.setattr(launch.Server, "run_until_stopped", lambda _, announce: announce())
    monkeypatch.setattr(launch, "_open_in_browser", opened.append)
    monkeypatch.setattr("sys.stdout.isatty", lambda: terminal)
    assert address in cli("serve", *flags).out
    assert opened == [address] * opens


def test_the_token_signs_in_and_the_bare_address_says_how(start_app, page, new_page):
    app = start_app()
    visit(page, app, "benchmark")
    assert "token" not in page.url
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("#header")).to_contain_text("sarcdemo serve printed")
    shown_tab(page, "text")
    expect(page.locator("#tabs > .tab-wrapper").get_by_role("tab")).to_have_count(6)
    open_tab(page, "benchmark").get_by_role("button", name="Run", exact=True).click()
    expect(page.locator(".toast-body")).to_contain_text("Only the owner may do this")

    page.get_by_role("link", name="Sign in").first.click()
    page.get_by_label("token").fill(app.token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator(".role-owner")).to_be_visible()

    stranger = new_page(visitor=True)
    visit(stranger, app)
    tabs = stranger.locator("#tabs > .tab-wrapper").get_by_role("tab")
    expect(tabs).to_have_text(["Text", "Text + image", "Annotate"])
