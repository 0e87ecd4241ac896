"""Computes a study's counts and its agreement."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sarcdemo.storage.annotations import queue, views
from sarcdemo.storage.annotations.derived import STATES

NO_KIND = "not given"
RESAMPLES = 2_000
LEAST_POSTS_FOR_INTERVAL = 10


def alpha(patterns: Iterable[tuple[Sequence[int], int]]) -> float | None:
    """Compute Krippendorff's nominal alpha from (votes for each label, posts with those votes), or None if undefined.

    Equal to the `krippendorff` package's, which needs a row for each post.
    """
    totals: Counter[int] = Counter()
    observed = 0.0
    for counts, posts in patterns:
        if (votes := sum(counts)) > 1:
            observed += posts * (votes**2 - sum(count**2 for count in counts)) / (votes - 1)
            totals.update({label: posts * count for label, count in enumerate(counts)})
    expected = totals.total() ** 2 - sum(total**2 for total in totals.values())
    return 1 - (totals.total() - 1) * observed / expected if expected else None


def alpha_interval(patterns: Iterable[tuple[Sequence[int], int]]) -> list[float] | None:
    """Estimate a 95% interval for alpha by resampling the posts that have two votes or more, from a fixed seed."""
    import numpy as np

    posts: Counter[tuple[int, ...]] = Counter()
    for counts, number in patterns:
        if sum(counts) > 1:
            posts[tuple(counts)] += number
    if (total := posts.total()) < LEAST_POSTS_FOR_INTERVAL:
        return None
    kinds = sorted(posts)
    draws = np.random.default_rng(0).multinomial(total, [posts[kind] / total for kind in kinds], RESAMPLES).tolist()
    alphas = [each for drawn in draws if (each := alpha(zip(kinds, drawn, strict=True))) is not None]
    return np.percentile(alphas, [2.5, 97.5]).tolist() if alphas else None


def stats() -> dict[str, Any]:
    """Gather what `sarcdemo annotations stats --json` prints. Agreement comes from blind reviews alone."""
    tallies = views.tallies()
    with_unsure = [((row["sarcastic"], row["non_sarcastic"], row["unsure"]), row["posts"]) for row in tallies]
    decided = [(counts[:2], posts) for counts, posts in with_unsure]
    votes_per_post = queue.study().votes_per_post
    queued, complete = views.queue_counts(votes_per_post)
    errors: dict[str, dict[str, int]] = defaultdict(dict)
    for model, kind, count in views.model_errors():
        errors[model][kind or NO_KIND] = count
    return {
        "annotations": sum(row["annotations"] for row in tallies),
        "blind_reviews": sum(sum(counts) * posts for counts, posts in with_unsure),
        "posts": sum(row["posts"] for row in tallies),
        "posts_by_state": {state: sum(row["posts"] for row in tallies if row["state"] == state) for state in STATES},
        "queue": {"posts": queued, "complete": complete, "votes_per_post": votes_per_post},
        "awaiting_approval": views.held_count(),
        "krippendorff_alpha": alpha(decided),
        "krippendorff_alpha_interval": alpha_interval(decided),
        "krippendorff_alpha_posts": sum(posts for counts, posts in decided if sum(counts) > 1),
        "krippendorff_alpha_with_unsure": alpha(with_unsure),
        "annotators": [_with_agreement(person) for person in views.people()],
        "model_errors": dict(errors),
    }


def _with_agreement(person: dict[str, Any]) -> dict[str, Any]:
    """Add the share of the others' blind reviews, on the same posts, that match this person's."""
    agreeing = person.pop("agreeing")
    return person | {"agreement": agreeing / person["compared"] if person["compared"] else None}
