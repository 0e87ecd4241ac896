"""Counts the bytes of models' downloads, for whoever is waiting for one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sarcdemo import progress

MEGABYTE = 1_000_000


@dataclass(eq=False)
class Download:
    done: int = 0  # in megabytes
    total: int = 0


_running: set[Download] = set()


def running() -> Download:
    """Add up the downloads that this process is making now."""
    now = _running.copy()
    return Download(sum(each.done for each in now), sum(each.total for each in now))


@contextmanager
def counting(name: str) -> Iterator[type]:
    """Give a `tqdm_class` for the Hub's client that reports its bytes as progress."""
    from huggingface_hub.utils import tqdm

    download, tell, is_watched = Download(), progress.relay(), progress.is_watched()

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | ({"disable": True} if is_watched else {}))
            self._counts_bytes, self._bytes = options.get("unit") == "B", self.n

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            self._bytes += n or 0  # a hidden bar does not count
            # The client has one bar for the network and one for the disk, and either may be ahead.
            if self._counts_bytes and (done := int(self._bytes // MEGABYTE)) > download.done:
                download.done, download.total = done, max(done, int((self.total or 0) // MEGABYTE))
                tell(progress.Progress(f"Downloading {name} (MB)", download.done, download.total))

    _running.add(download)
    try:
        yield Bar
    finally:
        _running.remove(download)
