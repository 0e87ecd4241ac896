"""What the answers that are not stored yet will cost, and what answers did cost."""

import heapq
import math
from collections.abc import Iterable, Sequence

from sarcdemo.core import Detector, Estimate, Post, Prediction
from sarcdemo.predicting.prediction_cache import due, missing, predict_stored
from sarcdemo.settings import price_of

TRIAL_POSTS = 300  # enough to tell within about five points how many a cascade passes on


def trial_sample(posts: Iterable[Post]) -> list[Post]:
    """Draw a random sample that is the same each time. A post's key is a hash."""
    return heapq.nsmallest(TRIAL_POSTS, posts, key=lambda post: post.key)


def stages(detector: Detector, posts: Sequence[Post]) -> tuple[list[list[Post]], list[Post]]:
    """List the posts that each part is sure to be asked about, and those that a cascade may or may not pass on."""
    certain = due(detector, posts)
    if not detector.passes_on:
        return certain, []
    unread = set(certain[0])
    passed_on = [post for post in certain[1] if post not in unread]
    return [certain[0], passed_on], [post for post in certain[1] if post in unread]


def share_passed_on(cascade: Detector, sample: Sequence[Post], total: int) -> float:
    """Estimate the share of `total` posts that a cascade will pass on, from a random sample of them.

    It runs the first part on the sample, and stores the answers. If that would cost money, all are taken to go on.
    """
    first, _ = cascade.parts()
    if first.info.remote or not sample:
        return 1.0
    predict_stored(first, sample, keep_prompts=False)
    passed, unseen = len(due(cascade, sample)[1]), total > len(sample)
    return (passed + unseen) / (len(sample) + unseen)  # never 0 by luck, which would start a paid run unasked


def likely_asked(detector: Detector, part: Detector, posts: Sequence[Post]) -> Sequence[Post]:
    """List as many of the posts as a part is likely to be asked about. Outside a cascade, that is all of them."""
    if not detector.passes_on or part.info.name == detector.parts()[0].info.name:
        return posts
    _, undecided = stages(detector, posts)
    share = share_passed_on(detector, trial_sample(undecided), len(undecided))
    (_, certain), undecided = stages(detector, posts)
    return [*certain, *sorted(undecided, key=lambda post: post.key)[: math.ceil(share * len(undecided))]]


def estimate_missing(part: Detector, posts: Sequence[Post], counted: set[str]) -> Estimate:
    """Estimate the posts that have no stored answer and whose keys are not in `counted`, and add them to it."""
    wanted = [post for post in missing(part, posts) if post.key not in counted]
    estimate = part.estimate(wanted)
    counted.update(post.key for post in wanted)
    return estimate


def spent(detector: Detector, predictions: Iterable[Prediction]) -> float | None:
    """Price the tokens that the server reported. None for a local detector, or one with no price."""
    if detector.passes_on and not detector.parts()[0].info.remote:
        detector = detector.parts()[1]
        predictions = [each for each in predictions if "passed_on_by" in each.extras]
    tokens = [(0, 0), *((each.input_tokens or 0, each.output_tokens or 0) for each in predictions)]
    return price_of(detector.info.name, *map(sum, zip(*tokens, strict=True))) if detector.info.remote else None
