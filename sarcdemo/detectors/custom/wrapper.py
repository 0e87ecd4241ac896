"""Puts a user's function or `Detector` behind the interface, and checks each of its answers."""

import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from sarcdemo.core import Detector, DetectorInfo, Post, Prediction
from sarcdemo.detectors.custom import outputs
from sarcdemo.errors import InputError, SarcdemoError, one_line

SUMMARY = "Your own code. Its answers are never reused."
PACKAGE = Path(__file__).parents[2]

Surroundings = Callable[[], AbstractContextManager[None]]


class CustomDetector(Detector):
    """Runs a function of texts, or another detector on whole posts.

    Nothing can tell whether a closure, a global or a weights file has changed, so each of these has a new fingerprint.
    """

    def __init__(self, name: str, source: Any, surroundings: Surroundings = nullcontext) -> None:
        self._source, self._surroundings = source, surroundings
        self._fingerprint = uuid.uuid4().hex
        self.info = DetectorInfo(name, SUMMARY)
        if isinstance(source, Detector):
            own = getattr(source, "info", None) or replace(self.info, sees_pictures=True, reads_context=True)
            self.info = replace(own, name=name, modes=(), remote=False)  # our modes and caps do not reach into it
            self.chunk_size = source.chunk_size

    @property
    def fingerprint(self) -> str:
        return self._fingerprint

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        texts = [post.text for post in posts]
        with users_code(self.info.name), self._surroundings():
            given = self._source.answer(list(posts)) if isinstance(self._source, Detector) else self._source([*texts])
            output = outputs.as_list(given)  # a generator runs only now
        return [
            replace(prediction, context_ignored=True) if self.ignores_context(post) else prediction
            for post, prediction in zip(posts, outputs.read(self.info.name, output, texts), strict=True)
        ]

    def stream(self, posts: Sequence[Post]) -> Iterator[list[tuple[int, Prediction]]]:
        """Keep the posts in their order, which is what the user's code would expect."""
        for start in range(0, len(posts), self.chunk_size):
            yield list(enumerate(self.answer(posts[start : start + self.chunk_size]), start))

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        return self._source.count_seen(posts) if isinstance(self._source, Detector) else None


def checked(value: Any) -> Any:
    """Return a function or a detector, and refuse anything else. A class of detectors is called to make one."""
    if isinstance(value, type) and issubclass(value, Detector):
        with users_code(value.__name__):
            return value()
    if isinstance(value, Detector) or (callable(value) and not isinstance(value, type)):
        return value
    method = " Give its method, such as model.predict." if hasattr(value, "predict") else ""
    kind = f"the class {value.__name__}" if isinstance(value, type) else type(value).__name__
    raise InputError(f"A detector is a name, a function of a list of texts or a sarcdemo.Detector, not {kind}.{method}")


def name_of(source: Any) -> str:
    function = getattr(source, "func", source)  # inside a `functools.partial`
    own = getattr(getattr(source, "info", None), "name", None) or getattr(function, "__name__", None)
    return "function" if own == "<lambda>" else own if isinstance(own, str) else type(source).__name__


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """Turn what the user's code raises into one line, which says where. The traceback stays as its cause."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not Path(frame.filename).is_relative_to(PACKAGE)]
        if isinstance(error, SarcdemoError) and not any(map(_is_no_library, theirs)):
            raise
        frame = next(filter(_is_no_library, reversed(theirs)), None)
        place = f" at {frame.filename}, line {frame.lineno}" if frame else ""
        raise SarcdemoError(f"{name} failed{place}: {one_line(error)}") from error


def _is_no_library(frame: traceback.FrameSummary) -> bool:
    path = Path(frame.filename)
    installed = {"site-packages", "dist-packages"} & set(path.parts) or frame.filename.startswith("<frozen")
    return not installed and not path.is_relative_to(Path(traceback.__file__).parent)
