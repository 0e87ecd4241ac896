"""Adapts a checkpoint by fitting a head on its frozen features. Each post goes through the model once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sarcdemo import progress
from sarcdemo.core import SARCASTIC, Post, digest
from sarcdemo.data.datasets.duplicates import cleaned_key
from sarcdemo.data.language import languages_taught
from sarcdemo.detectors.features import PostFeatures
from sarcdemo.errors import SarcdemoError
from sarcdemo.runtime.checkpoint import WEIGHTS, Calibration, Manifest, Probe, TrainingData, text_hash
from sarcdemo.training.adapting.adapted import Adapted
from sarcdemo.training.adapting.head import LinearHead, fit_head, held_out_heads
from sarcdemo.training.adapting.reviews import Reviews

if TYPE_CHECKING:
    import torch

POSTS_A_STEP = 32
LONG_SHARE = 0.1  # from this share of long posts, the head has been taught them better than the parent's pooling was


def learn(reviews: Reviews) -> Adapted:
    saved, posts = reviews.parent.checkpoint, reviews.posts
    parent, calibration = saved.manifest, saved.manifest.calibration or Calibration()
    read = _features(reviews)
    vectors = np.array([post.vector for post in read], dtype=float)
    logits = np.array([calibration.scale * post.reading.tone + calibration.shift for post in read])
    if not (np.isfinite(vectors).all() and np.isfinite(logits).all()):
        raise SarcdemoError(f"The output of {reviews.parent.info.name} was not a number. Choose another checkpoint.")
    truth = np.array([example.label == SARCASTIC for example in reviews.examples])
    groups = np.array([text_hash(cleaned_key(post.text)) for post in posts])

    progress.report("Fitting the head")
    head = _uncalibrated(fit_head(vectors, logits, truth), calibration)
    others = [_uncalibrated(each, calibration) for each in held_out_heads(vectors, logits, truth, groups)]
    weights = _with_head(saved.folder / WEIGHTS, head)
    manifest = _manifest(reviews, head, len(weights["head.0.bias"]))
    if np.mean([post.is_long for post in read]) >= LONG_SHARE:
        manifest.pooling = None

    def score(post: PostFeatures, by: LinearHead) -> float:
        return manifest.score(post.logit(manifest.pooling, by.logits))

    texts = [probe.text for probe in parent.probes]
    probed = reviews.parent.features([Post(text) for text in texts])
    manifest.probes = [Probe(text=text, score=round(score(p, head), 4)) for text, p in zip(texts, probed, strict=True)]
    scores = [score(post, other) for post, other in zip(read, others, strict=True)]
    hashes = [text_hash(post.text) for post in posts]
    return Adapted(
        manifest,
        weights,
        seen={*hashes, *(saved.seen_hashes() or ())},
        held_out_scores=dict(zip(hashes, scores, strict=True)),
        judged=reviews.examples,
        parent_said=[parent.score(post.logit(parent.pooling)) >= parent.threshold for post in read],
        said=[each >= other.threshold for each, other in zip(scores, others, strict=True)],
    )


def _features(reviews: Reviews) -> Sequence[PostFeatures]:
    """Read the posts in batches of like length. Progress is counted in characters, so that the time left holds."""
    posts = sorted(reviews.posts, key=lambda post: len(post.text))
    found: dict[Post, PostFeatures] = {}
    progress.report(f"Loading {reviews.parent.info.name}")
    for start in range(0, len(posts), POSTS_A_STEP):
        batch = posts[start : start + POSTS_A_STEP]
        found.update(zip(batch, reviews.parent.features(batch), strict=True))
        progress.report("Reading the posts (characters)", *(sum(len(p.text) for p in each) for each in (found, posts)))
    return [found[post] for post in reviews.posts]


def _uncalibrated(head: LinearHead, calibration: Calibration) -> LinearHead:
    """Restate a head of calibrated logits for raw ones, in which the discounts for long posts are given."""
    bias = (head.bias + (head.scale - 1) * calibration.shift) / calibration.scale
    return replace(head, weights=head.weights / calibration.scale, bias=bias)


def _with_head(file: Path, head: LinearHead) -> dict[str, "torch.Tensor"]:
    """Fold the head into the checkpoint's own as two more units, since relu(x) - relu(-x) is x."""
    import torch
    from safetensors.torch import load_file

    weights, row = load_file(file), torch.tensor(head.weights, dtype=torch.float32)[None]
    return weights | {
        "head.0.weight": torch.cat([weights["head.0.weight"], row, -row]),
        "head.0.bias": torch.cat([weights["head.0.bias"], torch.zeros(2)]),
        "head.3.weight": torch.cat([head.scale * weights["head.3.weight"], torch.tensor([[1.0, -1.0]])], dim=1),
        "head.3.bias": head.scale * weights["head.3.bias"] + head.bias,
    }


def _manifest(reviews: Reviews, head: LinearHead, width: int) -> Manifest:
    parent = reviews.parent.checkpoint.manifest
    rows = [[row.post.text, row.label, *row.post.details] for row in reviews.examples]
    known, texts = parent.known_languages, [post.text for post in reviews.posts]
    changes = {
        "model": parent.model | {"head_width": width},
        "data": [TrainingData(dataset="reviews", rows=len(rows), sha256=digest(rows), licence="yours"), *parent.data],
        "languages": known and sorted({*known, *languages_taught(texts)}),
        "calibration": parent.calibration or Calibration(),  # the head's own scores are calibrated on the reviews
        "threshold": head.threshold,
        "history": {"head_penalty": head.penalty},
    }
    return parent.model_copy(update=changes)
