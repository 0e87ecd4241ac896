"""A Space, simulated: its variables, a signed session cookie, and a stand-in for the `spaces` package."""

import hashlib
import json
import os
import pickle
import subprocess
import sys
import time
from base64 import b64encode
from types import SimpleNamespace

import pytest
from itsdangerous import TimestampSigner

from sarcdemo.core import Options, Post
from sarcdemo.predicting import compare
from sarcdemo.settings import SMALL_LLM
from sarcdemo.storage import backup
from sarcdemo.ui.server import zero_gpu
from tests.support.annotating import picture
from tests.support.browser import ROOT, visit

OAUTH = {
    "OAUTH_CLIENT_ID": "id",
    "OAUTH_CLIENT_SECRET": "secret",
    "OAUTH_SCOPES": "openid profile",
    "OPENID_PROVIDER_URL": "http://127.0.0.1",  # never called
}


@pytest.fixture
def space(home, monkeypatch):
    for name, value in {"SYSTEM": "spaces", "SPACE_ID": "ada/sarcdemo", "GRADIO_SERVER_NAME": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    for name, value in OAUTH.items():
        monkeypatch.setenv(name, value)
        monkeypatch.setattr(f"gradio.oauth.{name}", value)
    monkeypatch.setattr("gradio.http_server.watchfn_spaces", lambda _: None)


def header_for(http, user=None, seconds_left=3600, secret="secret"):
    info = {"expires_at": time.time() + seconds_left, "userinfo": {"preferred_username": user}}
    signer = TimestampSigner(hashlib.sha256(f"{secret}-v4".encode()).hexdigest())
    session = signer.sign(b64encode(json.dumps({"oauth_info": info}).encode())).decode()
    headers = {"Cookie": f"session={session}"} if user else {}
    return http.post("gradio_api/run/show_header", json={"data": []}, headers=headers).json()["data"][0]


def test_sign_in_and_the_backup_banner(space, start_app, tmp_path, monkeypatch):
    http = start_app().http()
    assert "role-visitor" in header_for(http) and "has no backup" in header_for(http)
    assert "Sign in with Hugging Face" in http.get("sign-in").text
    assert "role-owner" in header_for(http, "ada")
    assert "role-visitor" in header_for(http, "bo") and "<strong>bo</strong>" in header_for(http, "bo")
    assert "role-visitor" in header_for(http, "ada", seconds_left=-1)
    assert "role-visitor" in header_for(http, "ada", secret="guessed")

    (tmp_path / "bucket").mkdir()
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "bucket"))
    backup.sync()
    assert "Last backup" in header_for(http) and "alert" not in header_for(http)
    (tmp_path / "not-a-folder").touch()
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "not-a-folder"))
    backup.sync()
    assert "is failing" in header_for(http) and "not-a-folder" not in header_for(http)
    assert "not-a-folder" in header_for(http, "ada")


def test_on_zero_gpu_only_large_llms_go_to_the_marked_function(tiny_decoder, monkeypatch):
    calls = []

    def mark(duration):
        def marked(function):
            def through_a_pipe(*arguments):
                calls.append(arguments)
                if len(calls) > 1:
                    raise RuntimeError("Your quota is used up.")
                return pickle.loads(pickle.dumps(function(*pickle.loads(pickle.dumps(arguments)))))

            return through_a_pipe

        return marked

    monkeypatch.setitem(sys.modules, "spaces", SimpleNamespace(GPU=mark))
    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    monkeypatch.setenv("SARCDEMO_DEVICE", "to be restored")
    monkeypatch.setattr(os, "register_at_fork", lambda **_: None)  # it could not be taken back
    zero_gpu._marked.cache_clear()
    zero_gpu.prepare()
    assert os.environ["SARCDEMO_DEVICE"] == "cpu"
    cells = compare.plan(["baseline/never", SMALL_LLM, f"hf/{tiny_decoder}"], ["headline"])
    baseline, small, large = (zero_gpu.placed(cell, Options(api_key="mine")) for cell in cells)
    assert (baseline, small) == tuple(cells[:2])
    monkeypatch.setattr("sarcdemo.data.pictures.ocr.read_words", lambda _: "rain")
    verdict = large.judge(Post("oh great", picture()))
    assert (calls[0][2].image, verdict.prediction.picture_words) == (None, "rain")
    assert (verdict.mode, verdict.prediction.status, calls[0][1].api_key) == ("headline", "ok", None)
    assert "quota" in large.judge(Post("oh great")).prediction.message
    zero_gpu._marked.cache_clear()


FORK_DURING_A_LOAD = """
import os, signal, sys, threading, types
from concurrent.futures import ThreadPoolExecutor
sys.modules["spaces"] = types.SimpleNamespace(GPU=lambda duration: lambda function: function)
from sarcdemo.runtime import hub
from sarcdemo.runtime.model_cache import MODELS
from sarcdemo.ui.server import zero_gpu

zero_gpu.prepare()
assert "transformers.modeling_utils" in sys.modules, "each call would import it again"
importing, forking, forked = threading.Event(), threading.Event(), threading.Event()
os.register_at_fork(before=forking.set)

def load():
    with hub.LOADING:
        importing.set()
        forking.wait()
    forked.wait()
    return ()

def load_again():
    with hub.LOADING:
        return ()

threading.Thread(target=MODELS.get, args=["model", load]).start()
importing.wait()
if not (child := os.fork()):
    signal.alarm(30)  # ends a deadlock
    ThreadPoolExecutor().submit(MODELS.get, "model", load_again).result()  # in a thread, as ZeroGPU runs it
    os._exit(0)
forked.set()
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


def test_zero_gpu_forks_with_its_libraries_imported_and_no_lock_held():
    environment = os.environ | {"SPACES_ZERO_GPU": "true", "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", FORK_DURING_A_LOAD], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("token", ["the visitor's", None], ids=["the frame answers", "it is silent"])
def test_a_comparison_carries_the_visitors_zero_gpu_quota(start_app, page, home, token):
    (home / "sarcdemo.toml").write_text('default_detectors = ["baseline/never"]')
    tab = visit(page, start_app())
    page.evaluate(
        """(token) => {
          window.supports_zerogpu_headers = true;
          window.parent = { postMessage(message, origin, [port]) {
            if (token && message === "zerogpu-headers") port.postMessage({ "X-IP-Token": token });
          } };
        }""",
        token,
    )
    tab.get_by_label("Is it sarcastic?").fill("Oh great")
    with page.expect_request("**/call/compare_post") as request:
        page.keyboard.press("Enter")
    assert request.value.headers.get("x-ip-token") == token and request.value.response().ok
