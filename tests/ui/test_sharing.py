import json
import re

import pytest

from sarcdemo.storage.annotations import consensus, log
from sarcdemo.ui.server.access import OWNERS_ONLY, SIGN_IN_FIRST, is_public
from sarcdemo.ui.server.gate import is_loopback

# Adding a name here opens it to the whole internet.
PUBLIC_HANDLERS = {
    *("show_header", "show_lineup", "show_examples", "show_choices", "compare_post", "word_attributions"),
    *("flag_verdict", "undo_flag", "predict", "flag", "annotate_review"),
}


def call(http, name, *data):
    """A queued handler's last value, or its error."""
    event_id = http.post(f"gradio_api/call/{name}", json={"data": data}).json()["event_id"]
    answer = json.loads(http.get(f"gradio_api/call/{name}/{event_id}").text.strip().rpartition("\ndata: ")[2])
    return answer["error"] if isinstance(answer, dict) else answer[0]


def is_owner(http, **headers):
    return "role-owner" in http.post("gradio_api/run/show_header", json={"data": []}, headers=headers).text


def test_a_visitor_is_refused_every_handler_and_route_of_the_owners(start_app, tmp_path):
    app = start_app()
    stranger, owner = app.http(visitor=True), app.http()
    events = [event for event in app.server.page.fns.values() if event.fn]
    assert {event.name for event in events if is_public(event)} == PUBLIC_HANDLERS
    closed = [event for event in events if not is_public(event)]
    assert len(closed) > 30
    for event in closed:
        session = {"session_hash": f"walk-{event._id}"}
        body = {"data": [None] * len(event.inputs), "fn_index": event._id, **session}
        if event.queue:
            assert stranger.post("gradio_api/run/predict", json=body).status_code == 404
            stranger.post("gradio_api/queue/join", json=body).raise_for_status()
            answer = stranger.get("gradio_api/queue/data", params=session)
        else:
            answer = stranger.post("gradio_api/run/predict", json=body)
        assert OWNERS_ONLY in answer.text, event.name

    (uploaded,) = owner.post("gradio_api/upload", files={"files": ("mine.csv", b"private")}).json()
    assert owner.get(f"gradio_api/file={uploaded}").text == "private"
    for route in (f"file={uploaded}", f"file/{uploaded}", "deep_link?session_hash=walk", "runs", "dev/reload"):
        assert stranger.get(f"gradio_api/{route}").status_code == 403
    for route in ("upload", "component_server", "process_recording", "vibe-edit", "stream/1"):
        assert stranger.post(f"gradio_api/{route}").status_code == 403
    assert call(stranger, "predict", {"path": uploaded, "meta": {"_type": "gradio.FileData"}}, None) == OWNERS_ONLY
    assert stranger.post("gradio_api/call/flag", json={"data": ["x" * 1_000_001]}).status_code == 413

    def is_local(**headers):
        return "is-local" in bare.post("gradio_api/run/show_header", json={"data": []}, headers=headers).text

    bare = app.http(token=False)
    assert is_local() and is_local(Origin=app.url.rstrip("/"))
    for header, value in {
        "X-Forwarded-For": "127.0.0.1",
        "X-Forwarded-Host": "sarcasm.example",
        "Forwarded": "for=203.0.113.7",
        "Host": "sarcasm.example",
        "Origin": "https://sarcasm.example",
    }.items():
        assert not is_local(**{header: value}), header


def test_accounts_and_the_owners_sign_in(start_app, home, monkeypatch):
    monkeypatch.setenv("SARCDEMO_OWNER_PASSWORD", "open sesame")
    monkeypatch.setenv("SARCDEMO_ACCOUNTS", "bo:with:colons")
    (home / "sarcdemo.toml").write_text('[sharing]\nrequire_sign_in = true\naccounts = {ada = "pässword"}')
    app = start_app()
    http = app.http()
    assert not is_owner(http)
    assert call(http, "flag", "a post", "sarcastic", "", "") == SIGN_IN_FIRST
    assert http.post("picture", content=b"x").json()["error"] == SIGN_IN_FIRST
    assert http.post("sign-in", data={"name": "owner", "password": "pässword"}).status_code == 401

    for name, password in (("bo", "with:colons"), ("ada", "pässword")):
        assert http.post("sign-in", data={"name": name, "password": password}).status_code == 303
        assert log.get(call(http, "flag", "a post", "sarcastic", "someone else", "")).annotator == name
        assert not is_owner(http)
    (home / "sarcdemo.toml").write_text('[sharing]\nrequire_sign_in = true\naccounts = {ada = "changed"}')
    assert call(http, "flag", "a post", "sarcastic", "", "") == SIGN_IN_FIRST

    http.post("sign-in", data={"password": "open sesame"})
    assert is_owner(http) and not is_owner(http, Origin="https://sarcasm.example")
    http.post("sign-out")
    assert not is_owner(http)
    assert 429 in [http.post("sign-in", data={"password": "wrong"}).status_code for _ in range(45)]


def test_a_flag_is_its_makers_and_holds_what_the_server_made(start_app, home):
    (home / "sarcdemo.toml").write_text("[sharing]\nflags_per_minute = 2")
    app = start_app()
    ada, bo = app.http(visitor=True), app.http(visitor=True)
    ada.get("/"), bo.get("/")
    parts = call(ada, "compare_post", "so fun", "", {"detectors": ["baseline/never"]})
    token = re.search('data-case="(.*?)"', parts["cell-0"])[1]

    def run(http, name, *data):
        return http.post(f"gradio_api/run/{name}", json={"data": data}).text

    forged = {"label": "sarcastic", "text": "forged", "predictions": [{"detector": "forged"}]}
    assert "Flagged as sarcastic" in run(ada, "flag_verdict", token, 0, forged)
    assert "no longer holds" in run(ada, "flag_verdict", "guessed", 0, forged)
    assert "no longer holds" in run(ada, "flag_verdict", token, 5, forged)
    run(bo, "undo_flag", token, 0)
    (event,) = consensus.event_rows()
    assert event["text"] == "so fun" and "forged" not in str(event)
    assert ada.cookies["sarcdemo_browser"] not in str(event)
    assert any("Too many flags" in run(ada, "flag_verdict", token, 0, forged) for _ in range(6))
    assert "Flagged" in run(bo, "flag_verdict", token, 0, forged)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1", "[::1]", "127.8.8.8"])
def test_loopback_names(host):
    assert is_loopback(host) and not is_loopback(f"{host}.example") and not is_loopback("0.0.0.0")
