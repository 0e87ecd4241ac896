"""Predicts only what is not stored yet, so that running the same thing again resumes it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace

from filelock import FileLock, Timeout

from sarcdemo import progress
from sarcdemo.core import Detector, Mode, Post, Prediction, check_post, digest
from sarcdemo.detectors.picture_words import WordReader, reading_pictures
from sarcdemo.detectors.prompted.replies import reread
from sarcdemo.detectors.vote import Vote
from sarcdemo.errors import InputError, SarcdemoError, one_line
from sarcdemo.predicting.cap import Cap, CapReached, Groups, stream
from sarcdemo.settings import home
from sarcdemo.storage import predictions

__all__ = ["STEP", "Cap", "CapReached", "missing", "predict_stored", "recall", "rescore", "voters"]

STEP = "Predicting"
SAVE_EVERY_SECONDS = 1.0  # for local models, which can outrun the disk; a paid answer is saved at once
PLAIN_POST = Post("This is post 1")
NOT_STORED = Prediction("error", message="Its answer is not stored. Run the benchmark again, without re-scoring.")


def predict_stored(
    detector: Detector, posts: Sequence[Post], cap: Cap | None = None, *, keep_prompts: bool = True
) -> list[Prediction]:
    """One prediction a post, in order. Progress counts the posts that had to be asked; no state outlives the call.

    A prompt holds a copy of its post, so callers that never show one pass `keep_prompts=False`.
    """
    if vote := _vote(detector):
        ballots = [predict_stored(voter, posts, cap, keep_prompts=keep_prompts) for voter in voters(detector)]
        return _tally(vote, posts, ballots)
    keys = [post.key for post in posts]
    distinct = dict(zip(keys, posts, strict=True))
    fingerprint = detector.fingerprint
    with _sole_payer(fingerprint) if detector.info.remote else nullcontext():
        stored = predictions.read(fingerprint, list(distinct), only_answered=True)
        found = {key: reread(each, detector.mode) for key, each in stored.items()}
        found |= {key: refusal for key, post in distinct.items() if key not in found and (refusal := _refusal(post))}
        if wanted := {key: post for key, post in distinct.items() if key not in found}:
            found |= _ask(detector, fingerprint, wanted, cap, keep_prompts)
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


@contextmanager
def _sole_payer(fingerprint: str) -> Iterator[None]:
    """Make runs of one API detector take turns, so that each finds what the other paid for."""
    lock = FileLock(home("locks") / f"{digest(fingerprint)[:32]}.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.25)
        except Timeout:
            progress.report("Waiting for another run of the same detector")
    try:
        yield
    finally:
        lock.release()


def _isolating(detector: Detector, posts: Sequence[Post]) -> Groups:
    """Stream a local detector's answers. A post that crashes it is found by halving, and gets an error."""
    batches = [list(range(len(posts)))]
    while batches:
        batch, answered = batches.pop(), set[int]()
        try:
            with closing(stream(detector, [posts[position] for position in batch])) as groups:
                for group in groups:
                    answered.update(batch[at] for at, _ in group)
                    yield [(batch[at], prediction) for at, prediction in group]
        except SarcdemoError:
            raise
        except Exception as error:
            if len(batch) == len(posts):
                detector.answer([PLAIN_POST])  # this raises too if the fault is the detector's, and no post's
            left = [position for position in batch if position not in answered]
            if len(left) > 1:
                batches += [left[len(left) // 2 :], left[: len(left) // 2]]
            else:
                yield [(position, Prediction("error", message=one_line(error))) for position in left]


def _ask(
    detector: Detector, fingerprint: str, wanted: dict[str, Post], cap: Cap | None, keep_prompts: bool
) -> dict[str, Prediction]:
    keys, posts = list(wanted), list(wanted.values())
    remote = detector.info.remote
    groups = (cap.stream if cap else stream)(detector, posts) if remote else _isolating(detector, posts)
    answers: dict[str, Prediction] = {}
    unsaved: list[tuple[str, Prediction]] = []
    progress.report(STEP, 0, len(posts))
    with predictions.saving(fingerprint) as save, closing(groups):
        saved_at = time.monotonic()
        try:
            for group in groups:
                arrived = [(keys[position], prediction) for position, prediction in group]
                if not keep_prompts:
                    arrived = [
                        (key, replace(prediction, prompt=None, demonstrations=())) for key, prediction in arrived
                    ]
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
