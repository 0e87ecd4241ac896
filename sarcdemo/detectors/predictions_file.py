"""`predictions/FILE`: answers that were made elsewhere, and are looked up in a table."""

import sys
import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sarcdemo.core import Detector, DetectorInfo, Options, Post, Prediction, digest
from sarcdemo.data.read_options import DEFAULTS
from sarcdemo.detectors.custom.names import file_of
from sarcdemo.errors import InputError

if TYPE_CHECKING:
    from sarcdemo.data.predictions.joining import Source

PREFIX = "predictions/"


class PredictionsFile(Detector):
    """Looks posts up by their text, until a benchmark joins it to a test set and gives it each row's answer."""

    chunk_size = sys.maxsize

    def __init__(self, name: str, source: "Source") -> None:
        self.source = source
        self.info = DetectorInfo(name, "Predictions that were made elsewhere.", sees_pictures=True, reads_context=True)
        self.row_answers: list[Prediction] = []
        self._by_post: dict[str, list[Prediction]] = {}
        self._fingerprint = uuid.uuid4().hex  # until it is joined, since the file may change at any time

    @property
    def fingerprint(self) -> str:
        return self._fingerprint

    def bind(self, posts: Sequence[Post], answers: Sequence[Prediction]) -> None:
        self.row_answers = list(answers)
        keys = [post.key for post in posts]
        for key, answer in zip(keys, answers, strict=True):
            self._by_post.setdefault(key, []).append(answer)
        self._fingerprint = digest({"predictions": [keys, [(each.status, each.label, each.score) for each in answers]]})

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        if not self._by_post:
            return self._look_up(posts)
        for post in posts:
            if len({each.label for each in self._by_post[post.key]}) > 1:
                raise InputError(
                    f"{self.info.name} has different predictions for the rows with {post.text[:40]!r}, "
                    "and a vote or a cascade takes one for each post. Make them the same."
                )
        return [self._by_post[post.key][0] for post in posts]

    def _look_up(self, posts: Sequence[Post]) -> list[Prediction]:
        from sarcdemo.data.predictions import joining, matching

        asked = matching.Rows("these posts", range(1, len(posts) + 1), [replace(post, image=None) for post in posts])
        try:
            first, *others = joining.join(self.source, asked, DEFAULTS).values()
        except joining.NoMatch:
            return [joining.MISSING] * len(posts)
        if others:
            raise several_seeds(self.info.name)
        return first.predictions


def several_seeds(name: str) -> InputError:
    return InputError(f"{name} has several seeds, so it can only be scored by itself. Keep the rows of one seed.")


def build(name: str, options: Options) -> Detector:
    from sarcdemo.data.predictions.joining import Source

    for file, choice in readings(name):
        # A folder of that name is common, and nobody would write predictions/predictions/a.csv.
        places = dict.fromkeys(file_of(name, each) for each in (file, str(Path(PREFIX, file))))
        if len(found := [path for path in places if path.is_file()]) > 1:
            raise InputError(f"{name} could be {found[0]} or {found[1]}. Write {PREFIX} and then the file's full path.")
        if found:
            return PredictionsFile(name, Source(PREFIX + file, found[0], choice))
    raise InputError(f"There is no file {name.partition('/')[2]!r}. Write {PREFIX} and then the file's path.")


def readings(name: str) -> list[tuple[str, str | None]]:
    """List the ways to read the name as FILE or FILE:CHOICE. Both a path and a system's name can hold a colon."""
    rest = name.partition("/")[2]
    return [(rest, None), *((rest[:at], rest[at + 1 :] or None) for at, sign in enumerate(rest) if sign == ":")]
