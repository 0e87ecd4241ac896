"""Predicts only what is not stored yet, so that running the same thing again resumes it."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass

from sarcdemo import progress
from sarcdemo.core import Detector, Mode, Post, Prediction, check_post
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.storage import predictions

STEP = "Predicting"
SAVE_EVERY_SECONDS = 1.0  # for local models, which can outrun the disk; a paid answer is saved at once


class CapReached(SarcdemoError):
    """The next call would pass the cap. What was answered is stored."""


@dataclass
class Cap:
    """The most that a run may spend on APIs. Give the same one to every call of the run: it keeps the count."""

    calls: int | None = None
    dollars: float | None = None
    spent_calls: int = 0
    spent_dollars: float = 0.0

    def reached(self) -> CapReached:
        by_calls = self.calls is not None and self.spent_calls >= self.calls
        cap = f"{self.calls:,} calls" if by_calls else f"${self.dollars:g}"
        return CapReached(f"Stopped at the cap of {cap}. The answers so far are stored: run it again to go on.")


def missing(detector: Detector, posts: Sequence[Post]) -> list[Post]:
    """The distinct posts that `predict_stored` would ask the detector about."""
    distinct = {post.key: post for post in posts if not _refusal(post)}
    answered = predictions.answered(detector.fingerprint, list(distinct))
    return [post for key, post in distinct.items() if key not in answered]


def recall(fingerprint: str, mode: Mode | None, posts: Sequence[Post]) -> list[Prediction | None]:
    """What is stored for each post, asking no model. Replies are read afresh, by today's rules."""
    keys = [post.key for post in posts]
    found = _read(fingerprint, mode, keys)
    return [found.get(key) or _refusal(post) for key, post in zip(keys, posts, strict=True)]


def predict_stored(detector: Detector, posts: Sequence[Post], cap: Cap | None = None) -> list[Prediction]:
    """One prediction a post, in order. Progress counts the posts that had to be asked; no state outlives the call."""
    keys = [post.key for post in posts]
    distinct = dict(zip(keys, posts, strict=True))
    fingerprint = detector.fingerprint
    stored = _read(fingerprint, detector.mode, list(distinct))
    found = {key: prediction for key, prediction in stored.items() if prediction.status != "error"}
    found |= {key: refusal for key, post in distinct.items() if key not in found and (refusal := _refusal(post))}
    if wanted := {key: post for key, post in distinct.items() if key not in found}:
        found |= _ask(detector, fingerprint, wanted, cap)
    return [found[key] for key in keys]


def _read(fingerprint: str, mode: Mode | None, keys: Sequence[str]) -> dict[str, Prediction]:
    found = predictions.read(fingerprint, keys)
    if mode is None or not found:
        return found
    from sarcdemo.detectors.prompted.replies import reread

    return {key: reread(prediction, mode) for key, prediction in found.items()}


def _refusal(post: Post) -> Prediction | None:
    try:
        check_post(post)
    except InputError as error:
        return Prediction("unsupported", message=str(error))
    return None


def _ask(detector: Detector, fingerprint: str, wanted: dict[str, Post], cap: Cap | None) -> dict[str, Prediction]:
    keys, posts = list(wanted), list(wanted.values())
    remote = detector.info.remote
    groups = _within(cap, detector, posts) if cap and remote else _stream(detector, posts)
    answers: dict[str, Prediction] = {}
    unsaved: list[tuple[str, Prediction]] = []
    progress.report(STEP, 0, len(posts))
    with predictions.saving(fingerprint) as save, closing(groups):
        saved_at = time.monotonic()
        try:
            for group in groups:
                arrived = [(keys[position], prediction) for position, prediction in group]
                answers.update(arrived)
                unsaved += arrived
                if remote or time.monotonic() - saved_at >= SAVE_EVERY_SECONDS:
                    save(unsaved)
                    unsaved, saved_at = [], time.monotonic()
                progress.report(STEP, len(answers), len(posts))
        finally:
            if unsaved:
                save(unsaved)
    return answers


Groups = Generator[list[tuple[int, Prediction]], None, None]


def _stream(detector: Detector, posts: Sequence[Post]) -> Groups:
    yield from detector.stream(posts)


def _within(cap: Cap, detector: Detector, posts: Sequence[Post]) -> Groups:
    """Send in rounds that each fit what is left of the cap, so that calls in flight do not carry the run past it."""

    start, dearest = 0, 0.0
    while start < len(posts):
        count = len(posts) - start
        if cap.calls is not None:
            count = min(count, cap.calls - cap.spent_calls)
        if count < 1:
            raise cap.reached()
        with closing(_stream(detector, posts[start : start + count])) as groups:
            for group in groups:
                cap.spent_calls += len(group)
                yield [(start + position, prediction) for position, prediction in group]
        start += count
