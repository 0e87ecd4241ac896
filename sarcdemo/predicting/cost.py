"""What the answers that are not stored yet will cost, and what answers did cost."""

from collections.abc import Iterable, Sequence

from sarcdemo.core import Detector, Estimate, Post, Prediction
from sarcdemo.predicting.prediction_cache import missing
from sarcdemo.settings import price_of


def estimate_missing(part: Detector, posts: Sequence[Post], counted: set[str]) -> Estimate:
    """Estimate the posts that have no stored answer and whose keys are not in `counted`, and add them to it."""
    wanted = [post for post in missing(part, posts) if post.key not in counted]
    estimate = part.estimate(wanted)
    counted.update(post.key for post in wanted)
    return estimate


def spent(detector: Detector, predictions: Iterable[Prediction]) -> float | None:
    """Price the tokens that the server reported. None for a local detector, or one with no price."""
    tokens = [(each.input_tokens or 0, each.output_tokens or 0) for each in predictions]
    return price_of(detector.info.name, *map(sum, zip(*tokens, strict=True))) if detector.info.remote else None
