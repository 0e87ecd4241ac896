"""Both SDKs against a real server: llama.cpp's, serving SmolLM2 on loopback."""

import os
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from PIL import Image

from sarcdemo.core import MODES, Options, Post
from sarcdemo.data.pictures.loading import load_picture
from sarcdemo.detectors import registry
from sarcdemo.errors import UnavailableError
from sarcdemo.runtime import hub
from sarcdemo.settings import SMALL_LLM
from tests.live.gguf_file import convert

pytestmark = pytest.mark.live

# Read now, since each test starts with no SARCDEMO_ variables and in another folder.
FOUND = shutil.which(os.environ.get("SARCDEMO_LLAMA_SERVER") or "llama-server")
PROGRAM = FOUND and Path(FOUND).absolute()
CACHE = Path(__file__).parents[2] / ".live"
KEY = "local-test-key"
POST = "Great, the heating broke on the coldest day of the year."
both = pytest.mark.parametrize("name", ["openai/smollm2", "anthropic/smollm2"])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    assert PROGRAM, "llama-server was not found. Put it on PATH, or set SARCDEMO_LLAMA_SERVER to it."
    snapshot = hub.fetch(SMALL_LLM.removeprefix("hf/"))
    model = CACHE / f"smollm2-{snapshot.revision[:12]}.gguf"
    if not model.exists():
        convert(snapshot.path, model)
    log = tmp_path_factory.mktemp("llama") / "server.log"
    flags = f"--host 127.0.0.1 --port 0 --ctx-size 2048 --parallel 2 --threads 1 --offline --api-key {KEY}"
    with log.open("wb") as output:
        process = subprocess.Popen([PROGRAM, "--model", model, *flags.split()], stdout=output, stderr=output)
    try:
        yield address_when_ready(process, log)
    finally:
        process.kill()
        process.wait()


def address_when_ready(process, log):
    deadline = time.monotonic() + 180
    while process.poll() is None and time.monotonic() < deadline:
        if address := re.search(r"http://127\.0\.0\.1:[1-9]\d*(?=\D)", log.read_text(errors="replace")):
            with suppress(httpx.HTTPError):
                if httpx.get(f"{address[0]}/health").is_success:
                    return address[0]
        time.sleep(0.1)
    pytest.fail(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")


@pytest.fixture(autouse=True)
def pointed_at_server(server, home, monkeypatch):
    for vendor, address in [("OPENAI", f"{server}/v1"), ("ANTHROPIC", server)]:
        monkeypatch.setenv(f"{vendor}_BASE_URL", address)
        monkeypatch.setenv(f"{vendor}_API_KEY", KEY)
    (home / "sarcdemo.toml").write_text("[api]\nmax_output_tokens = 10\ntimeout_seconds = 180")
    Path("pool.csv").write_text('text,label\n"Lovely, more rain.",1\nThe shop shuts at six.,0\n')


def ask(name, post=POST, **options):
    return registry.load(name, Options(**{"pool": "pool.csv"} | options)).predict([post])[0]


@both
@pytest.mark.parametrize("mode", MODES)
def test_each_mode_gets_a_real_reply(name, mode):
    prediction = ask(name, mode=mode, shots=2 if mode == "few-shot" else 0)
    assert prediction.status in ("ok", "unparsed", "truncated"), prediction.message
    assert prediction.reply.strip()
    assert prediction.input_tokens > 40
    assert prediction.output_tokens > 0


def test_the_server_agrees_with_transformers_on_the_same_prompt():
    served, local = ask("openai/smollm2", mode="few-shot"), ask(SMALL_LLM, mode="few-shot", correct_prior=False)
    assert served.input_tokens == local.input_tokens
    assert served.status == "ok"
    assert served.score == pytest.approx(local.score, abs=0.15)


@pytest.mark.parametrize(("protocol", "path"), [("openai", "/v1"), ("anthropic", "")])
def test_an_endpoints_fingerprint_has_the_model_that_the_server_loaded(server, home, protocol, path):
    (home / "sarcdemo.toml").write_text(
        f'[endpoints.lab]\nbase_url = "{server}{path}"\nmodel = "any"\nprotocol = "{protocol}"\n'
        'api_key_variable = "OPENAI_API_KEY"'
    )
    assert registry.load("lab").model_identity["listed"].endswith(".gguf")


@both
def test_a_cut_off_reply_is_truncated(name, home):
    (home / "sarcdemo.toml").write_text("[api]\nmax_output_tokens = 1")
    assert ask(name).status == "truncated"


@both
def test_a_prompt_past_the_context_says_so(name):
    prediction = ask(name, "word " * 3000)
    assert prediction.status == "error"
    assert "too long" in prediction.message


@both
def test_a_picture_is_unsupported(name):
    assert ask(name, Post(POST, load_picture(Image.new("RGB", (32, 32))))).status == "unsupported"


@both
def test_a_wrong_key_stops_the_run(name, monkeypatch):
    monkeypatch.setenv(f"{name.partition('/')[0].upper()}_API_KEY", "another-key")
    with pytest.raises(UnavailableError, match="rejected the API key"):
        ask(name)
