"""The trivial baselines: rules so plain that a detector which does not beat them has shown nothing."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import product

from sarcdemo.core import Detector, DetectorInfo, Options, Post, Prediction, digest, label_of
from sarcdemo.data.datasets.dataset import GIVEAWAY_TAG
from sarcdemo.detectors.baselines import tfidf
from sarcdemo.errors import unknown

RANDOM = "baseline/random"
# A rule has no probability. Predictions are frozen, so all posts share these four.
ANSWERS = {
    (sarcastic, ignored): Prediction("ok", label_of(sarcastic), context_ignored=ignored)
    for sarcastic, ignored in product((True, False), repeat=2)
}


def _coin(post: Post, seed: int) -> bool:
    """Toss a coin that depends on the post, so that it falls the same way alone and in any batch."""
    identity = f"{seed}:{post.image.sha256 if post.image else ''}:{post.text}"
    return blake2b(identity.encode(), digest_size=1).digest()[0] < 128


RULES: dict[str, tuple[str, Callable[[Post, int], bool]]] = {
    "baseline/always": ("A trivial baseline: calls every post sarcastic.", lambda post, seed: True),
    "baseline/never": ("A trivial baseline: calls no post sarcastic.", lambda post, seed: False),
    RANDOM: ("A trivial baseline: tosses a seeded coin for each post.", _coin),
    "baseline/hashtag": (
        "A trivial baseline: sarcastic if the post has a tag such as #sarcasm, #irony or #not.",
        lambda post, seed: GIVEAWAY_TAG.search(post.text) is not None,
    ),
}


class Rule(Detector):
    chunk_size = 10_000

    def __init__(self, name: str, seed: int) -> None:
        summary, self._is_sarcastic = RULES[name]
        self.info = DetectorInfo(name, summary, gives_scores=False)
        self._seed = seed if name == RANDOM else 0

    @property
    def fingerprint(self) -> str:
        return digest({"rule": self.info.name, "version": 1, "seed": self._seed})

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        return [ANSWERS[self._is_sarcastic(post, self._seed), self.ignores_context(post)] for post in posts]

    def count_seen(self, posts: Sequence[Post]) -> int:
        return 0


def build(name: str, options: Options) -> Detector:
    if name == tfidf.NAME:
        return tfidf.Tfidf(options.pool, options.any_language)
    if name not in RULES:
        raise unknown("detector", name, listed())
    return Rule(name, options.seed)


def listed() -> list[str]:
    return [*RULES, tfidf.NAME]
