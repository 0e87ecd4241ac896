"""What one visitor can learn about the server, and take from the others."""

import json
import threading

import pytest

from sarcdemo.core import Prediction
from sarcdemo.detectors import registry
from tests.data.test_pictures import png_claiming
from tests.drills.helpers import answer, ask
from tests.ui.test_sharing import call, is_owner


def test_no_error_shows_a_visitor_a_path(start_app, home, tmp_path, monkeypatch, caplog):
    broken = tmp_path / "secret place"
    broken.mkdir()
    settings = f'aliases = {{broken = "{broken}"}}'
    (home / "sarcdemo.toml").write_text(settings)
    never = type(registry.load("baseline/never"))
    monkeypatch.setattr(never, "answer", lambda *_: (broken / "weights").read_bytes())
    app = start_app()

    def told(http):
        yield http.post("gradio_api/run/show_choices", json={"data": [{}]}).text
        for name in ("broken", "baseline/never"):
            yield json.dumps(call(http, "predict", "so fun", [name]))
            yield json.dumps(call(http, "compare_post", "so fun", "", {"detectors": [name]}))
        (home / "sarcdemo.toml").write_text("not TOML")
        yield http.post("gradio_api/run/show_header", json={"data": []}).text
        yield http.post("picture", content=b"x").text
        yield http.get("/", headers={"Cookie": "sarcdemo_account=x"}).text
        (home / "sarcdemo.toml").write_text(settings)

    assert [text[-300:] for text in told(app.http(visitor=True)) if str(tmp_path) in text] == []
    assert str(broken) in caplog.text
    assert all(str(tmp_path) in text for text in list(told(app.http()))[:7])


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (r"Cannot read C:\Users\ada\weights.", False),
        ("No such file: '/data'", False),
        ("Cannot read ~/models/a or ../b.", False),
        ("Unknown detector 'hf/org/name'. See https://example.org/keys, and/or 1/2.", True),
    ],
)
def test_what_counts_as_a_path(message, shown):
    from sarcdemo.ui.server.access import Visitor

    assert (Visitor("someone", "", None).fit_to_see(message) == message) == shown


def test_visitors_waiting_for_a_slow_detector_hold_up_nobody_else(start_app, monkeypatch):
    released, began = threading.Event(), threading.Semaphore(0)
    kind = type(registry.load("baseline/never"))
    usual = kind.answer

    def slow(detector, posts):
        if detector.info.name != "baseline/never":
            return usual(detector, posts)
        began.release()
        released.wait(60)
        return [Prediction("ok", "non-sarcastic")]

    monkeypatch.setattr(kind, "answer", slow)
    app = start_app()
    other, *crowd = [app.http(visitor=True) for _ in range(7)]
    for http in (other, *crowd):
        http.get("/")
    chosen = {"detectors": ["baseline/never"]}
    try:
        waiting = [(http, ask(http, "compare_post", "slow", "", chosen)) for http in crowd for _ in range(8)]
        assert began.acquire(timeout=60)
        assert call(other, "predict", "quick", ["baseline/always"])[0]["label"] == "sarcastic"
        assert "still running" in call(crowd[0], "predict", "one too many", ["baseline/always"])[0]["message"]
    finally:
        released.set()
    assert all("1 of 1 says not" in answer(http, address)["summary"] for http, address in waiting)
    assert call(crowd[0], "predict", "again", ["baseline/always"])[0]["status"] == "ok"


def test_a_visitors_picture_has_a_lower_limit(start_app):
    http = start_app().http(visitor=True)
    assert "52 megapixels" in http.post("picture", content=png_claiming(10_000, 10_000)).text


def test_another_local_page_cannot_use_the_owners_cookie(start_app):
    app = start_app()
    browser = app.http(token=False)
    browser.get(f"?token={app.token}")
    assert is_owner(browser, **{"Sec-Fetch-Site": "same-origin"})
    assert not is_owner(browser, **{"Sec-Fetch-Site": "same-site", "Origin": "http://127.0.0.1:1"})
