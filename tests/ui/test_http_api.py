import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from gradio_client.exceptions import AppError

from sarcdemo.storage.annotations import log
from tests.ui.test_sharing import call


def test_predict_and_flag(start_app, home, cli):
    (home / "sarcdemo.toml").write_text('default_detector = "baseline/always"')
    app = start_app()
    client = app.client()
    assert set(client.view_api(print_info=False, return_format="dict")["named_endpoints"]) == {"/predict", "/flag"}
    assert client.predict("so fun", api_name="/predict") == cli("predict", "so fun", "--json").json()
    records = client.predict(text="so fun", detectors=["baseline/never", "baseline/always"], api_name="/predict")
    assert [record["label"] for record in records] == ["non-sarcastic", "sarcastic"]

    event = log.get(client.predict("so fun", "sarcastic", "Ada", "dry", api_name="/flag"))
    assert (event.label, event.annotator, event.note, event.predictions) == ("sarcastic", "Ada", "dry", records)
    assert log.get(client.predict(text="another", label="unsure", api_name="/flag")).predictions == []
    visitor = app.client(visitor=True)
    votes = [log.get(visitor.predict("so fun", "sarcastic", name, api_name="/flag")) for name in ("Bo", "Cy")]
    assert len({vote.annotator_id for vote in votes}) == 1

    (reply,) = client.predict(text="so fun", context=["Any news?", "It broke."], api_name="/predict")
    assert reply["context_ignored"]
    event = log.get(
        client.predict(text="so fun", label="sarcastic", context=["Any news?", "It broke."], api_name="/flag")
    )
    assert (tuple(event.context), event.predictions) == (("Any news?", "It broke."), [reply])
    assert (
        log.get(client.predict(text="so fun", label="sarcastic", context="Other", api_name="/flag")).predictions == []
    )
    assert call(app.http(), "predict", "so fun", ["baseline/never"]) == records[:1]  # with no place for the context

    for endpoint, arguments, message in [
        ("/predict", [" "], "empty"),
        ("/predict", ["x" * 20_001], "limit is 20,000"),
        ("/predict", [7], "must be a string"),
        ("/predict", ["so fun", ["baseline/nevr"]], "Did you mean 'baseline/never'"),
        ("/predict", ["so fun", [1]], "list of names"),
        ("/predict", ["so fun", None, ["turn"] * 51], "51 turns"),
        ("/predict", ["so fun", None, 7], "list of strings"),
        ("/predict", ["so fun", None, None, "no"], "true or false"),
        ("/flag", ["so fun", "sarcastic", "", "", "x" * 20_001], "context has 20,001"),
        ("/flag", ["so fun", "sarcastik"], "Did you mean 'sarcastic'"),
        ("/flag", ["so fun", "<b>"], "&lt;b&gt;"),
        ("/flag", ["so fun", "sarcastic", "x" * 101], "limit is 100"),
    ]:
        with pytest.raises(AppError, match=message):
            client.predict(*arguments, api_name=endpoint)


def test_every_flag_confirmed_to_twenty_clients_survives_a_kill(start_app):
    app = start_app(process=True)
    http = app.http()

    def flag_25(client):
        for number in range(25 * client, 25 * client + 25):
            body = {"data": [f"post {number}", "sarcastic", "", ""], "session_hash": f"client-{client}"}
            event_id = http.post("gradio_api/call/flag", json=body).json()["event_id"]
            yield json.loads(http.get(f"gradio_api/call/flag/{event_id}").text.rpartition("data: ")[2])[0]

    with ThreadPoolExecutor(20) as clients:
        confirmed = [each for ids in clients.map(list, map(flag_25, range(20))) for each in ids]
    app.kill()
    assert [log.get(each).text for each in confirmed] == [f"post {number}" for number in range(500)]
