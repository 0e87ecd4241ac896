"""Predicts only what is not stored yet, so that running the same thing again resumes it."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from sarcdemo import progress
from sarcdemo.core import Detector, Mode, Post, Prediction, check_post
from sarcdemo.detectors.cap import Cap, CapReached, stream
from sarcdemo.detectors.picture_words import WordReader, reading_pictures
from sarcdemo.detectors.prompted.replies import reread
from sarcdemo.detectors.vote import Vote
from sarcdemo.errors import InputError
from sarcdemo.storage import predictions

__all__ = ["STEP", "Cap", "CapReached", "missing", "predict_stored", "recall", "rescore", "voters"]

STEP = "Predicting"
SAVE_EVERY_SECONDS = 1.0  # for local models, which can outrun the disk; a paid answer is saved at once
NOT_STORED = Prediction("error", message="Its answer is not stored. Run the benchmark again, without re-scoring.")


def predict_stored(detector: Detector, posts: Sequence[Post], cap: Cap | None = None) -> list[Prediction]:
    """One prediction a post, in order. Progress counts the posts that had to be asked; no state outlives the call."""
    if vote := _vote(detector):
        return _tally(vote, posts, [predict_stored(voter, posts, cap) for voter in voters(detector)])
    keys = [post.key for post in posts]
    distinct = dict(zip(keys, posts, strict=True))
    fingerprint = detector.fingerprint
    stored = predictions.read(fingerprint, list(distinct))
    found = {key: reread(each, detector.mode) for key, each in stored.items() if each.status != "error"}
    found |= {key: refusal for key, post in distinct.items() if key not in found and (refusal := _refusal(post))}
    if wanted := {key: post for key, post in distinct.items() if key not in found}:
        found |= _ask(detector, fingerprint, wanted, cap)
    return [found[key] for key in keys]


def missing(detector: Detector, posts: Sequence[Post]) -> list[Post]:
    """The distinct posts that `predict_stored` would ask the detector, or any of its voters, about."""
    distinct = {post.key: post for post in posts if not _refusal(post)}
    answered = set.intersection(*(predictions.answered(each.fingerprint, list(distinct)) for each in voters(detector)))
    return [post for key, post in distinct.items() if key not in answered]


def rescore(detector: Detector, posts: Sequence[Post]) -> list[Prediction]:
    """As `predict_stored`, but asking no model."""
    if vote := _vote(detector):
        return _tally(vote, posts, [rescore(voter, posts) for voter in voters(detector)])
    return recall(detector.fingerprint, detector.mode, posts)


def recall(fingerprint: str, mode: Mode | None, posts: Sequence[Post]) -> list[Prediction]:
    """What is stored for each post, or an error. Replies are always read afresh, by this version's rules."""
    keys = [post.key for post in posts]
    found = predictions.read(fingerprint, keys)
    return [
        reread(found[key], mode) if key in found else _refusal(post) or NOT_STORED
        for key, post in zip(keys, posts, strict=True)
    ]


def voters(detector: Detector) -> list[Detector]:
    """Whose answers are stored: a vote's members, so that none is paid twice, or else the detector itself."""
    if not (vote := _vote(detector)):
        return [detector]
    return [reading_pictures(each) if isinstance(detector, WordReader) else each for each in vote.members]


def _vote(detector: Detector) -> Vote | None:
    inner = detector.inner if isinstance(detector, WordReader) else detector
    return inner if isinstance(inner, Vote) else None


def _tally(vote: Vote, posts: Sequence[Post], columns: Sequence[Sequence[Prediction]]) -> list[Prediction]:
    tallies = []
    for post, ballots in zip(posts, zip(*columns, strict=True), strict=True):
        tally = _refusal(post) or vote.tally(ballots)
        words = next((ballot.picture_words for ballot in ballots if ballot.picture_words is not None), None)
        tallies.append(tally if words is None else replace(tally, picture_words=words))
    with predictions.saving(vote.fingerprint, replace=True) as save:  # only for `recall`, which has no detector
        save(zip((post.key for post in posts), tallies, strict=True))
    return tallies


def _refusal(post: Post) -> Prediction | None:
    try:
        check_post(post)
    except InputError as error:
        return Prediction("unsupported", message=str(error))
    return None


def _ask(detector: Detector, fingerprint: str, wanted: dict[str, Post], cap: Cap | None) -> dict[str, Prediction]:
    keys, posts = list(wanted), list(wanted.values())
    remote = detector.info.remote
    groups = cap.stream(detector, posts) if cap and remote else stream(detector, posts)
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
