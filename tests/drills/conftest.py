import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from sarcdemo import jobs

pytest.register_assert_rewrite("tests.drills.helpers")


class Mirror(BaseHTTPRequestHandler):
    """Promises `server.length` bytes and sends `server.body`, then hangs up once `server.going` is set."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", str(self.server.length or len(self.server.body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(self.server.body)
        self.server.going.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(home, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.body, server.length, server.going = b"", None, threading.Event()
        server.going.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SARCDEMO_DATA_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.going.set()
        server.shutdown()


@pytest.fixture
def workers(home):
    """Ends the workers that a failed drill leaves."""
    yield
    for job in jobs.history():
        if job.active and job.pid not in (None, os.getpid()):
            with suppress(psutil.Error):
                psutil.Process(job.pid).kill()
