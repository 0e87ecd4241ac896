"""The prediction cache: only what is not stored yet is predicted, so running the same thing again resumes it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from functools import partial

from filelock import FileLock, Timeout

from sarcdemo import progress
from sarcdemo.core import Detector, Mode, Post, Prediction, check_post, digest
from sarcdemo.detectors.prompted.replies import reread
from sarcdemo.errors import InputError, SarcdemoError, one_line
from sarcdemo.predicting.cap import Cap, Groups, stream
from sarcdemo.settings import all_modes, home
from sarcdemo.storage import predictions

STEP = "Predicting"
SAVE_EVERY_SECONDS = 1.0  # for local models, which can outrun the disk; a paid answer is saved at once
PLAIN_POST = Post("This is post 1")
NOT_STORED = Prediction("error", message="Its answer is not stored. Run the benchmark again, without re-scoring.")


def predict_stored(
    detector: Detector, posts: Sequence[Post], cap: Cap | None = None, *, keep_prompts: bool = True
) -> list[Prediction]:
    """Predict the posts in order, asking only about those with no stored answer. Progress counts those alone.

    A prompt holds a copy of its post, so callers that never show one pass `keep_prompts=False`.
    """
    if len(detector.parts()) > 1:
        return _combine(detector, posts, partial(predict_stored, cap=cap, keep_prompts=keep_prompts))
    keys = [post.key for post in posts]
    distinct = dict(zip(keys, posts, strict=True))
    fingerprint = detector.fingerprint
    _carry_over(detector, list(distinct))
    refused = {key: refusal for key, post in distinct.items() if (refusal := _refusal(post) or detector.refusal(post))}
    with _sole_payer(fingerprint) if detector.info.remote else nullcontext():
        stored = predictions.read(fingerprint, list(distinct), only_answered=True)
        found = {key: reread(each, detector.prompting) for key, each in stored.items()} | refused
        if wanted := {key: post for key, post in distinct.items() if key not in found}:
            found |= _ask(detector, fingerprint, wanted, cap, keep_prompts)
    return [found[key] for key in keys]


def due(detector: Detector, posts: Sequence[Post]) -> list[list[Post]]:
    """List each part's missing posts. In a cascade, one is due at the second part until the first has settled it."""
    if not detector.passes_on:
        return [missing(part, posts) for part in detector.parts()]
    first, second = detector.parts()
    answers = zip(posts, rescore(first, posts), strict=True)
    unsettled = [post for post, answer in answers if detector.passes_on(answer) or first.refusal(post)]
    return [missing(first, posts), missing(second, unsettled)]


def missing(detector: Detector, posts: Sequence[Post]) -> list[Post]:
    """List the distinct posts that `predict_stored` would ask the detector, or any of its parts, about."""
    if detector.passes_on:
        return list({post.key: post for wanted in due(detector, posts) for post in wanted}.values())
    distinct = {post.key: post for post in posts if not _refusal(post)}
    for part in detector.parts():
        _carry_over(part, list(distinct))
    answered = [(part, predictions.answered(part.fingerprint, list(distinct))) for part in detector.parts()]
    return [
        post for key, post in distinct.items() if not all(key in keys or part.refusal(post) for part, keys in answered)
    ]


def rescore(detector: Detector, posts: Sequence[Post]) -> list[Prediction]:
    """Read the stored answers again, asking no model."""
    if len(detector.parts()) > 1:
        return _combine(detector, posts, rescore)
    _carry_over(detector, [post.key for post in posts])
    return recall(detector.fingerprint, detector.prompting, posts)


def recall(fingerprint: str, mode: str | Mode | None, posts: Sequence[Post]) -> list[Prediction]:
    """Get each post's stored answer, or an error. Replies are read afresh, by this version's rules for the mode."""
    mode = all_modes().get(mode) if isinstance(mode, str) else mode
    found = predictions.read(fingerprint, keys := [post.key for post in posts])
    return [
        reread(found[key], mode) if key in found else _refusal(post) or NOT_STORED
        for key, post in zip(keys, posts, strict=True)
    ]


def _carry_over(detector: Detector, keys: Sequence[str]) -> None:
    """Copy the answers that a detector gave to whole posts before it read long ones in windows."""
    if not (earlier := detector.truncating_fingerprint):
        return
    stored = predictions.read(earlier, keys, only_answered=True)
    if new := stored.keys() - predictions.answered(detector.fingerprint, list(stored)):
        with predictions.saving(detector.fingerprint) as save:
            save((key, stored[key]) for key in new if not stored[key].cut)


def _combine(
    detector: Detector, posts: Sequence[Post], ask: Callable[[Detector, Sequence[Post]], list[Prediction]]
) -> list[Prediction]:
    combined, lasting = [], []
    for post, answers in zip(posts, detector.ask_parts(posts, ask), strict=True):
        answer = _refusal(post) or detector.combine(answers)
        words = next((each.picture_words for each in answers if each.picture_words is not None), None)
        combined.append(answer if words is None else replace(answer, picture_words=words))
        if not any(each.language for each in answers):
            lasting.append((post.key, combined[-1]))
    with predictions.saving(detector.fingerprint, replace=True) as save:  # only for `recall`, which has no detector
        save(lasting)
    return combined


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
