"""Keeps the replies to a mode's first calls until the post has its answer, so that a stopped run pays for them once."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from sarcdemo.core import Post, digest
from sarcdemo.detectors.prompted.replies import Reply
from sarcdemo.files import replacing
from sarcdemo.settings import home


class FirstReplies:
    def __init__(self, fingerprint: str) -> None:
        self._fingerprint = fingerprint
        self._folder = home("reasoning")  # which `clean` and every erasure empty

    def read(self, post: Post) -> list[Reply]:
        try:
            return [Reply(**record) for record in json.loads(self._path(post).read_bytes())]
        except FileNotFoundError:
            return []

    def keep(self, post: Post, replies: Sequence[Reply]) -> None:
        with replacing(self._path(post)) as draft:
            draft.write_text(json.dumps([asdict(reply) for reply in replies]))

    def discard(self, post: Post) -> None:
        self._path(post).unlink(missing_ok=True)

    def _path(self, post: Post) -> Path:
        return self._folder / f"{digest([self._fingerprint, post.key])}.json"
