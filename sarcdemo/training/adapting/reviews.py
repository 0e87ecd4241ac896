"""Chooses the labelled posts that a checkpoint may learn from, and says what was left out."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sarcdemo.core import LABELS, Example, Post
from sarcdemo.data import catalog
from sarcdemo.data.datasets.duplicates import cleaned_key, training_keys
from sarcdemo.data.datasets.picture_rows import rows_of
from sarcdemo.detectors.picture_words import as_text
from sarcdemo.detectors.trained import TrainedDetector
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.runtime.checkpoint import text_hash
from sarcdemo.storage.annotations import consensus, sampling
from sarcdemo.storage.dataset import examples_by_sampling
from sarcdemo.training.adapting.comparison import ADVISED_REVIEWS
from sarcdemo.training.corrections import parent_checkpoint

MIN_REVIEWS = 20
MIN_OF_A_LABEL = 3
HOW_TO_COLLECT = (
    "Collect more: queue a file for review without ranking it, import reviews, or use “Adapt to this file” after "
    "labelling one."
)


@dataclass(frozen=True)
class Reviews:
    parent: TrainedDetector
    examples: list[Example]  # distinct, and with a picture's words in its place
    notes: list[str]

    @property
    def posts(self) -> list[Post]:
        return [example.post for example in self.examples]

    def shortfall(self) -> str | None:
        """Say why they are too few to learn from, if they are."""
        counts = Counter(example.label for example in self.examples)
        if counts.total() < MIN_REVIEWS:
            return (
                f"Learning needs at least {MIN_REVIEWS} posts that were reviewed at random, and works best from "
                f"{ADVISED_REVIEWS}. There are {counts.total()}."
            )
        rarest = min(LABELS, key=counts.__getitem__)
        if counts[rarest] < MIN_OF_A_LABEL:
            return f"Learning needs at least {MIN_OF_A_LABEL} posts of each label, and {counts[rarest]} are {rarest}."
        return None

    def require_enough(self, cure: str) -> None:
        if shortfall := self.shortfall():
            raise InputError(" ".join([shortfall, *self.notes, cure]))


def from_annotations(parent: str) -> Reviews:
    """Take the consensus of the posts that were sampled at random."""
    groups = examples_by_sampling()
    random = groups.pop(sampling.RANDOM)
    chosen = sum(map(len, groups.values()))
    biased = f"Posts left out for being flagged or otherwise not sampled at random: {chosen:,}."
    return usable(parent, random, [*[biased] * bool(chosen), *filter(None, [consensus.left_out()])])


def usable(parent: str, examples: Sequence[Example], notes: Sequence[str] = ()) -> Reviews:
    """Drop the empty posts, the repeats and the benchmarks' test rows from a random sample."""
    distinct: dict[tuple[str, ...], Example] = {}
    for example in examples:
        if (post := as_text(example.post)[0]).text.strip():
            distinct.setdefault((cleaned_key(post.text), *post.context), Example(post, example.label))
    tested = _test_keys() if distinct else set()
    kept = [example for example in distinct.values() if tested.isdisjoint(training_keys(example.post))]
    detector = _before_learning(load_parent(parent), {text_hash(example.post.text) for example in kept})
    said = list(notes)
    if count := len(examples) - len(distinct):
        said.append(f"Posts left out for having no text or repeating another: {count:,}.")
    if count := len(distinct) - len(kept):
        said.append(f"Posts left out for being in a benchmark's test set: {count:,}.")
    if (name := detector.info.name) != parent:
        said.append(f"{parent} has learnt from some of these posts, so learning starts again from {name}.")
    if seen := detector.count_seen([example.post for example in kept]):
        said.append(f"{name} saw {seen:,} of these posts in training, which flatters it and the new model alike.")
    return Reviews(detector, kept, said)


def load_parent(name: str) -> TrainedDetector:
    return TrainedDetector(name, parent_checkpoint(name), any_language=True, float32=True)


def can_learn(name: str) -> bool:
    with suppress(SarcdemoError):
        return bool(parent_checkpoint(name))
    return False


def _before_learning(detector: TrainedDetector, hashes: set[int]) -> TrainedDetector:
    """Go back to the checkpoint that has not learnt from these posts, since only there can they be held out."""
    manifest = detector.checkpoint.manifest
    if hashes.isdisjoint(detector.checkpoint.held_out_scores()) or not can_learn(manifest.parent or ""):
        return detector
    earlier = load_parent(str(manifest.parent))
    is_unchanged = earlier.checkpoint.fingerprint == manifest.history.get("parent_fingerprint")
    return _before_learning(earlier, hashes) if is_unchanged else detector


def _test_keys() -> set[str]:
    """Collect the test rows of every benchmark that is on this computer."""
    names = [name for name, info in catalog.DATASETS.items() if info.benchmark and catalog.is_cached(name)]
    return {key for name in names for row in rows_of(catalog.load(name).test) for key in training_keys(row.post)}
