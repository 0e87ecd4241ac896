import socket
import subprocess
import sys

from tests.support.browser import ROOT


def test_a_port_in_use_gets_one_line(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = cli("serve", "--port", port)
    assert outcome.status == 2
    assert outcome.err == f"Port {port} is in use. Stop what uses it, or choose another with --port.\n"


def test_a_home_that_cannot_be_made_gets_one_line(cli, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "file" / "home"))
    outcome = cli("serve", "--port", 0)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1) and "Set SARCDEMO_HOME" in outcome.err


def test_the_first_paint_loads_nothing_heavy():
    script = """
import sys, httpx
from sarcdemo.ui import launch
url = launch.start(port=0).url
httpx.get(url, timeout=120).raise_for_status()
for name, data in ("show_header", []), ("show_lineup", [{}]), ("show_choices", [{}]):
    httpx.post(f"{url}gradio_api/run/{name}", json={"data": data}, timeout=120).raise_for_status()
print({"torch", "transformers", "sklearn", "scipy", "matplotlib.pyplot", "openai"} & set(sys.modules))
"""
    ran = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True)
    assert ran.stdout.strip() == b"set()", ran.stderr.decode()
