"""Seeded samples and splits that come out the same on every machine and in every version of Python."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Sequence

from sarcdemo.core import Example
from sarcdemo.errors import InputError


def shuffled_positions(count: int, seed: int) -> list[int]:
    # `random()` is the only method whose sequence Python promises to keep; `shuffle` and `sample` may change.
    draw = random.Random(seed).random
    ranks = [draw() for _ in range(count)]
    return sorted(range(count), key=ranks.__getitem__)


def hash_rank(key: str) -> bytes:
    """Give a row a place in a random order that does not depend on the rows around it."""
    return hashlib.sha256(f"sarcdemo:{key}".encode()).digest()


def stratified_positions(labels: Sequence[str], n: int, seed: int = 0) -> list[int]:
    """Draw `n` positions, in order, with each label's share kept. A smaller sample is part of every larger one."""
    if n < 1:
        raise InputError(f"Cannot take a sample of {n} rows. Ask for 1 or more.")
    by_label: dict[str, list[int]] = defaultdict(list)
    for position in shuffled_positions(len(labels), seed):
        by_label[labels[position]].append(position)
    # Each label's rows are spread evenly from 0 to 1, with its first at the front so that a rare label is never lost.
    spread = sorted(
        ((rank + 0.5) / len(positions) if rank else 0, label, position)
        for label, positions in by_label.items()
        for rank, position in enumerate(positions)
    )
    return sorted(position for _, _, position in spread[:n])


def stratified(examples: Sequence[Example], n: int | None, seed: int = 0) -> Sequence[Example]:
    """Draw a seeded sample of at most `n`, in the original order and with each label's share kept."""
    if n is None or n >= len(examples):
        return examples
    # A sequence of picture posts lists its `labels`, so that sampling need not decode every picture.
    labels = getattr(examples, "labels", None) or [example.label for example in examples]
    return [examples[position] for position in stratified_positions(labels, n, seed)]
