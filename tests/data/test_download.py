import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sarcdemo import progress
from sarcdemo.data import catalog
from sarcdemo.data.datasets.download import PinnedFile, fetch, sources
from sarcdemo.errors import UnavailableError

CONTENT = b"some rows\n" * 100
SOURCE = PinnedFile("owner/repo/commit/with space/train.txt", hashlib.sha256(CONTENT).hexdigest(), len(CONTENT))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(max(len(CONTENT), len(self.server.body))))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.body = [], 200, CONTENT
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SARCDEMO_DATA_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once_with_progress_and_again_if_it_is_damaged(mirror):
    heard = []
    with progress.watched_by(heard.append):
        assert fetch(SOURCE).read_bytes() == CONTENT
    assert (heard[-1].done, heard[-1].total) == (len(CONTENT), len(CONTENT))
    fetch(SOURCE).write_bytes(b"damaged")
    assert mirror.asked == ["/owner/repo/commit/with%20space/train.txt"]
    assert fetch(SOURCE).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (404, CONTENT, "answered 404"),
        (200, CONTENT[:50], "stopped at 50 of 1,000 bytes"),
        (200, CONTENT.upper(), "SHA-256 differs"),
        (200, CONTENT * 2, "SHA-256 differs"),
    ],
    ids=["missing", "cut short", "changed", "longer"],
)
def test_a_bad_download_leaves_nothing(mirror, status, body, cause):
    mirror.status, mirror.body = status, body
    with pytest.raises(UnavailableError, match=cause):
        fetch(SOURCE)
    assert not list(SOURCE.cached_at.parent.iterdir())


def test_a_folder_as_the_mirror(tmp_path):
    (mirrored := tmp_path / "mirror" / SOURCE.path).parent.mkdir(parents=True)
    mirrored.write_bytes(CONTENT[:50])
    with pytest.raises(UnavailableError, match="stopped at 50 of 1,000 bytes"):
        fetch(SOURCE)
    mirrored.write_bytes(CONTENT)
    assert fetch(SOURCE).read_bytes() == CONTENT


def test_offline_the_error_names_the_file_and_a_place_that_works():
    with pytest.raises(UnavailableError) as raised:
        fetch(SOURCE)
    assert SOURCE.url in str(raised.value) and f"put it at {SOURCE.cached_at}" in str(raised.value)
    SOURCE.cached_at.write_bytes(CONTENT)
    assert fetch(SOURCE) == SOURCE.cached_at
    with pytest.raises(UnavailableError, match=sources()["headlines"]["all"].name):
        catalog.load("headlines")
    assert not catalog.is_cached("headlines") and catalog.is_cached("starter")
