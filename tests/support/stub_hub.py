"""A Hub on loopback: the routes that huggingface_hub uses to keep files in one repository, with history and LFS."""

import hashlib
import json
import posixpath
import threading
from base64 import b64decode
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

TOKEN = "hf_only_for_the_stub"
REPO = "lab/annotations"
COMMIT = "c" * 40


class Refusal(Exception):
    """Raised with an HTTP status and the Hub's reason."""


@dataclass
class StubHub:
    url: str = ""
    kind: str = "dataset"  # or "model"
    requests: list[str] = field(default_factory=list)
    exists: bool = False
    private: bool = True
    refused: str | None = None  # requests with this in their path get a 403
    files_a_folder: int = 10_000
    downloads_left: int = 5_000
    large_from_bytes: int = 10_000_000  # for text; pictures are always large files
    files: dict[str, bytes] = field(default_factory=dict)
    history: list[bytes] = field(default_factory=list)  # what earlier commits still hold
    large: dict[str, bytes] = field(default_factory=dict)  # by hash
    large_names: dict[str, str] = field(default_factory=dict)

    def everything(self):
        return [*self.files.values(), *self.history, *self.large.values()]

    @property
    def commit(self):
        """A model's changes with its files, since downloads of it are cached by commit."""
        return COMMIT if self.kind == "dataset" else hashlib.sha1(b"".join(self.files.values())).hexdigest()

    def answer(self, path, body):
        api, page = f"/api/{self.kind}s/{REPO}", f"/datasets/{REPO}" if self.kind == "dataset" else f"/{REPO}"
        if path == "/api/validate-yaml":
            return {}
        if path == "/api/repos/create":
            asked = json.loads(body)
            if self.kind == "dataset" or not self.exists:
                self.private = asked.get("visibility") == "private" or asked.get("private", False)
            self.exists = True
            return {"url": f"{self.url}{page}"}
        if not self.exists:
            return None
        if path in (api, f"{api}/revision/main"):
            return {"id": REPO, "private": self.private, "sha": self.commit}
        if path in (f"{api}/tree/main", f"{api}/tree/{self.commit}"):
            return [self._listed(name, data) for name, data in self.files.items()]
        if path == f"{api}/preupload/main":
            modes = {
                each["path"]: "regular"
                if each["path"].endswith(".jsonl") and each["size"] < self.large_from_bytes
                else "lfs"
                for each in json.loads(body)["files"]
            }
            return {
                "files": [{"path": name, "uploadMode": mode, "shouldIgnore": False} for name, mode in modes.items()]
            }
        if path == f"{page}.git/info/lfs/objects/batch":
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
            self._commit([json.loads(line) for line in body.splitlines()])
            return {"commitUrl": f"{self.url}{page}/commit/{COMMIT}", "commitOid": COMMIT}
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
        return self.files.get(path.partition(f"{page}/resolve/")[2].partition("/")[2])

    def _listed(self, name, data):
        oid = hashlib.sha256(data).hexdigest()
        large = {"lfs": {"oid": oid, "size": len(data), "pointerSize": 130}} if oid in self.large else {}
        return {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()} | large

    def _commit(self, changes):
        deleted = {each["value"]["path"] for each in changes if each["key"] == "deletedFile"}
        added = {each["value"]["path"] for each in changes if each["key"] in ("file", "lfsFile")}
        if deleted - self.files.keys():
            raise Refusal(404, "A file with this name does not exist")
        if (
            max(Counter(map(posixpath.dirname, {*self.files, *added} - deleted)).values(), default=0)
            > self.files_a_folder
        ):
            raise Refusal(400, "Too many files in a directory")
        for each in changes:
            self._change(**each)

    def _change(self, key, value):
        if key == "deletedFile":
            self.history.append(self.files.pop(value["path"]))
        elif key in ("file", "lfsFile"):
            data = b64decode(value["content"]) if key == "file" else self.large[value["oid"]]
            if key == "lfsFile":
                self.large_names.setdefault(value["oid"], value["path"])
            self.files[value["path"]] = data


def _handler(hub):
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            path = unquote(urlsplit(self.path).path)
            hub.requests.append(path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            signed_in = self.headers.get("Authorization") == f"Bearer {TOKEN}" or path.startswith("/lfs/")
            try:
                if not signed_in or (hub.refused is not None and hub.refused in path):
                    raise Refusal(403, "Forbidden")
                with lock:
                    if self.command == "GET" and "/resolve/" in path:
                        hub.downloads_left -= 1
                        if hub.downloads_left < 0:  # the Hub says 429, which its client would wait out
                            raise Refusal(403, "Too many downloads")
                    answer = hub.answer(path, body)
                status = 404 if answer is None else 200
            except Refusal as refusal:
                status, answer = refusal.args[0], {"error": refusal.args[1]}
            content = answer if isinstance(answer, bytes) else json.dumps({} if answer is None else answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            if status == 404:
                self.send_header("X-Error-Code", "EntryNotFound" if hub.exists else "RepoNotFound")
            self.send_header("X-Repo-Commit", hub.commit)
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
