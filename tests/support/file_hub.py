"""A read-only Hub on loopback that lists folders and serves files, whole or in ranges."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "d" * 40
HELD_FROM = 11_000_000  # just past the first chunk that the client reads


@dataclass
class FileHub:
    files: dict[str, bytes] = field(default_factory=dict)  # by their path in any repository
    requests: list[str] = field(default_factory=list)
    sent: list[int] = field(default_factory=list)
    refusing: bool = False
    held: threading.Event | None = None  # a large file's last megabytes wait for this

    def find(self, path):
        if "/revision/" in path:
            return json.dumps({"id": "any/repository", "sha": COMMIT}).encode()
        if "/tree/" in path:
            folder = path.partition("/tree/")[2].partition("/")[2]
            inside = {name: data for name, data in self.files.items() if not folder or name.startswith(f"{folder}/")}
            listed = [{"type": "file", "path": name, "size": len(data), "oid": COMMIT} for name, data in inside.items()]
            return json.dumps(listed).encode()
        return self.files.get(path.partition("/resolve/")[2].partition("/")[2])


def _handler(hub):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            hub.requests.append(self.path)
            found = None if hub.refusing else hub.find(unquote(urlsplit(self.path).path))
            content, status = (b"", 403 if hub.refusing else 404) if found is None else (found, 200)
            if found and (wanted := self.headers.get("Range")):
                first, last = map(int, wanted.removeprefix("bytes=").split("-"))
                content, status = found[first : last + 1], 206
            self.send_response(status)
            if status == 404:
                self.send_header("X-Error-Code", "EntryNotFound")
            asked = re.search(r"/resolve/([0-9a-f]{40})/", self.path)
            self.send_header("X-Repo-Commit", asked[1] if asked else COMMIT)
            self.send_header("ETag", f'"{hashlib.sha1(content).hexdigest()}"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if self.command == "GET":
                hub.sent.append(len(content))
                self.wfile.write(content[:HELD_FROM])
                if hub.held and len(content) > HELD_FROM:
                    hub.held.wait(60)
                self.wfile.write(content[HELD_FROM:])

        do_GET = do_HEAD = respond

        def log_message(self, *_):
            pass

    return Handler


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving_files(monkeypatch, cache):
    """Sends every Hub address to the stub, downloads too."""
    from huggingface_hub import constants

    hub = FileHub()
    with _Server(("127.0.0.1", 0), _handler(hub)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()
