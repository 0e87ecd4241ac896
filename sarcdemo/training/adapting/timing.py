"""Estimates how long learning will take, from a short trial of the parent on this computer."""

import time
from collections.abc import Sequence

from sarcdemo.core import Post
from sarcdemo.detectors.trained import TrainedDetector
from sarcdemo.runtime import hub

TRIAL_SECONDS = 1
START_SECONDS = 15  # for a job's process to load its libraries and the model, and to fit the head
DEEP_PASSES = 14  # a post's share of three epochs with replay, at three passes a row, and of validating and comparing


def seconds_a_post(parent: TrainedDetector, posts: Sequence[Post]) -> float | None:
    """Time ever larger batches of the posts. None if the model is yet to be downloaded."""
    manifest = parent.checkpoint.manifest
    if not hub.is_cached(str(manifest.base_model), manifest.base_revision):
        return None
    parent.features([Post("This only loads the model.")])
    for size in (4, 16, 64):
        began = time.monotonic()
        parent.features(batch := posts[:size])
        if (seconds := time.monotonic() - began) > TRIAL_SECONDS:
            break
    return seconds * _mean_length(posts) / _mean_length(batch) / len(batch)


def _mean_length(posts: Sequence[Post]) -> float:
    return sum(len(post.text) for post in posts) / len(posts)
