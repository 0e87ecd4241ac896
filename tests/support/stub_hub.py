"""A Hub on loopback: the routes that huggingface_hub uses to keep files in a dataset, with history and LFS."""

import hashlib
import json
import threading
from base64 import b64decode
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

TOKEN = "hf_only_for_the_stub"
REPO = "lab/annotations"
COMMIT = "c" * 40


@dataclass
class StubHub:
    url: str = ""
    exists: bool = False
    private: bool = True
    refused: str | None = None  # requests with this in their path get a 403
    files: dict[str, bytes] = field(default_factory=dict)
    history: list[bytes] = field(default_factory=list)  # what earlier commits still hold
    large: dict[str, bytes] = field(default_factory=dict)  # by hash
    large_names: dict[str, str] = field(default_factory=dict)

    def everything(self):
        return [*self.files.values(), *self.history, *self.large.values()]

    def answer(self, path, body):
        api = f"/api/datasets/{REPO}"
        if path == "/api/repos/create":
            asked = json.loads(body)
            self.exists, self.private = True, asked.get("visibility") == "private" or asked.get("private", False)
            return {"url": f"{self.url}/datasets/{REPO}"}
        if not self.exists:
            return None
        if path == api:
            return {"id": REPO, "private": self.private, "sha": COMMIT}
        if path == f"{api}/tree/main":
            return [
                {"type": "file", "path": name, "size": len(data), "oid": COMMIT} for name, data in self.files.items()
            ]
        if path == f"{api}/preupload/main":
            modes = {
                each["path"]: "regular" if each["path"].endswith(".jsonl") else "lfs"
                for each in json.loads(body)["files"]
            }
            return {
                "files": [{"path": name, "uploadMode": mode, "shouldIgnore": False} for name, mode in modes.items()]
            }
        if path == f"/datasets/{REPO}.git/info/lfs/objects/batch":
            objects = json.loads(body)["objects"]
            return {
                "objects": [
                    each | {"actions": {"upload": {"href": f"{self.url}/lfs/{each['oid']}"}}} for each in objects
                ]
            }
        if path.startswith("/lfs/"):
            self.large[path.removeprefix("/lfs/")] = body
            return {}
        if path == f"{api}/commit/main":
            for line in body.splitlines():
                self._change(**json.loads(line))
            return {"commitUrl": f"{self.url}/datasets/{REPO}/commit/{COMMIT}", "commitOid": COMMIT}
        if path == f"{api}/super-squash/main":
            self.history.clear()
            return {}
        if path == f"{api}/lfs-files":
            fixed = {"oid": COMMIT, "pushedAt": "2026-01-01T00:00:00.000Z", "size": 1}
            return [fixed | {"fileOid": oid, "filename": self.large_names.get(oid, "")} for oid in self.large]
        if path == f"{api}/lfs-files/batch":
            for oid in json.loads(body)["deletions"]["sha"]:
                del self.large[oid]
            return {}
        return self.files.get(path.partition(f"/datasets/{REPO}/resolve/")[2].partition("/")[2])

    def _change(self, key, value):
        if key == "deletedFile":
            self.history.append(self.files.pop(value["path"]))
        elif key in ("file", "lfsFile"):
            data = b64decode(value["content"]) if key == "file" else self.large[value["oid"]]
            if key == "lfsFile":
                self.large_names[value["oid"]] = value["path"]
            self.files[value["path"]] = data


def _handler(hub):
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            path = unquote(urlsplit(self.path).path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            signed_in = self.headers.get("Authorization") == f"Bearer {TOKEN}" or path.startswith("/lfs/")
            with lock:
                refused = not signed_in or (hub.refused is not None and hub.refused in path)
                answer = None if refused else hub.answer(path, body)
            content = answer if isinstance(answer, bytes) else json.dumps({} if answer is None else answer).encode()
            self.send_response(403 if refused else 404 if answer is None else 200)
            if answer is None and not refused:
                self.send_header("X-Error-Code", "EntryNotFound" if hub.exists else "RepoNotFound")
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", f'"{hashlib.sha1(content).hexdigest()}"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = do_PUT = respond

        def log_message(self, *_):
            pass

    return Handler


@pytest.fixture
def stub_hub(monkeypatch):
    """Makes the stub the backup, and sends every Hub address to it, downloads too."""
    from huggingface_hub import constants

    hub = StubHub()
    server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(hub))
    hub.url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    for name, value in {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN, "SARCDEMO_BACKUP_DATASET": REPO}.items():
        monkeypatch.setenv(name, value)
    thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True)
    thread.start()
    yield hub
    server.shutdown()
    server.server_close()
