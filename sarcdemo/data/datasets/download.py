"""Fetches a benchmark's files from their pinned addresses, checks them, and keeps them in the home."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

from sarcdemo.errors import UnavailableError, one_line
from sarcdemo.files import replacing, sha256_of
from sarcdemo.progress import report
from sarcdemo.settings import home

HOST = "https://raw.githubusercontent.com"
MIRROR_VARIABLE = "SARCDEMO_DATA_MIRROR"
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class PinnedFile:
    path: str  # OWNER/REPO/COMMIT/PATH, below the host, a mirror and the cache alike
    sha256: str
    size: int

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def url(self) -> str:
        return f"{HOST}/{quote(self.path)}"

    @property
    def cached_at(self) -> Path:
        return home("datasets") / self.path


class _FetchError(Exception):
    """Why a file did not arrive, as a clause."""


@cache
def sources() -> dict[str, dict[str, PinnedFile]]:
    """List each corpus's files, by their role."""
    listed = tomllib.loads(Path(__file__).with_name("sources.toml").read_text(encoding="utf-8"))
    return {corpus: {role: PinnedFile(**entry) for role, entry in files.items()} for corpus, files in listed.items()}


def fetch(source: PinnedFile) -> Path:
    """Return the path of the checked file, fetching it if it is missing or damaged."""
    target = source.cached_at
    if target.is_file() and sha256_of(target) == source.sha256:
        return target
    try:
        with replacing(target) as draft:
            _receive(source, draft)
    except _FetchError as reason:
        damaged = "The copy that is there has the wrong SHA-256. " if target.exists() else ""
        raise UnavailableError(
            f"Cannot get {source.name}: {reason}. {damaged}Try again, or download {source.url} "
            f"and put it at {target}, or set {MIRROR_VARIABLE} to a mirror."
        ) from None
    return target


def _receive(source: PinnedFile, draft: Path) -> None:
    origin = os.environ.get(MIRROR_VARIABLE) or HOST
    if origin.startswith(("http://", "https://")):
        blocks = _from_web(f"{origin.rstrip('/')}/{quote(source.path)}")
    else:
        path = Path(origin).expanduser() / source.path
        try:
            blocks = iter([path.read_bytes()])
        except OSError as error:
            raise _FetchError(f"the mirror has no readable {path} ({error.strerror})") from None
    received = 0
    with draft.open("wb") as file:
        for block in blocks:
            received += file.write(block)
            if received > source.size:
                break
            report(f"Downloading {source.name} (bytes)", received, source.size)
    if received < source.size:
        raise _FetchError(f"the download stopped at {received:,} of {source.size:,} bytes")
    if sha256_of(draft) != source.sha256:
        raise _FetchError("what arrived is not the published file (its SHA-256 differs)")


def _from_web(url: str) -> Iterator[bytes]:
    import httpx

    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=TIMEOUT_SECONDS) as response:
            if response.status_code != httpx.codes.OK:
                raise _FetchError(f"the server answered {response.status_code}")
            with suppress(httpx.RemoteProtocolError, httpx.ReadError, httpx.ReadTimeout):  # the byte count shows it
                yield from response.iter_bytes()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _FetchError(f"the download failed ({one_line(error)})") from None
