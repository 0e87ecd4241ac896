"""Which model is behind an API's model name. It is remembered in the home, so that re-scoring needs no server."""

import json
from pathlib import Path
from typing import Any

from sarcdemo.core import digest
from sarcdemo.detectors.prompted.servers import Server
from sarcdemo.files import replacing
from sarcdemo.settings import home


class ServedModel:
    """Tracks which model a server answers with.

    `identity` is empty until there is a sign of another model, so that the first call does not change the fingerprint.
    """

    def __init__(self, server: Server, listed: str | None) -> None:
        """Recall what is known of it. `listed` is what the server lists under its name, or None if it did not say."""
        address = [server.protocol, server.base_url, server.model, server.revision]
        remembered = _read(address).get("listed", server.model)
        if listed and listed != remembered:
            _write(address, {"listed": listed})
        self._listed = listed or remembered
        self._asked_for = server.model
        self._key = [*address, self._listed]
        self._reported = _read(self._key)  # the first and the latest name in a reply

    @property
    def identity(self) -> dict[str, str]:
        first, latest = self._reported.get("first"), self._reported.get("latest", "")
        listed = {"listed": self._listed} if self._listed != self._asked_for else {}
        return listed | ({"reported": latest} if first and latest != first else {})

    def changes_to(self, name: str | None) -> bool:
        """Note the model that a reply names, and say whether that changed `identity`."""
        if not name or name == self._reported.get("latest"):
            return False
        before = self.identity
        self._reported = {"first": name} | _read(self._key) | {"latest": name}
        _write(self._key, self._reported)
        return self.identity != before


def _path(key: list[str]) -> Path:
    return home("served") / f"{digest(key)}.json"


def _read(key: list[str]) -> dict[str, Any]:
    return json.loads(_path(key).read_bytes()) if _path(key).exists() else {}


def _write(key: list[str], names: dict[str, str]) -> None:
    with replacing(_path(key)) as draft:
        draft.write_text(json.dumps(names))
