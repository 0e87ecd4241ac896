"""Seeded samples and splits that come out the same on every machine and in every version of Python."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Sequence

from sarcdemo.core import Example
from sarcdemo.data.datasets.picture_rows import rows_of
from sarcdemo.errors import InputError


def shuffled_positions(count: int, seed: int) -> list[int]:
    # `random()` is the only method whose sequence Python promises to keep; `shuffle` and `sample` may change.
    draw = random.Random(seed).random
    ranks = [draw() for _ in range(count)]
    return sorted(range(count), key=ranks.__getitem__)


def hash_rank(key: str) -> bytes:
    """Give a row a place in a random order that does not depend on the rows around it."""
    return hashlib.sha256(f"sarcdemo:{key}".encode()).digest()


def stratified(examples: Sequence[Example], n: int | None, seed: int = 0) -> Sequence[Example]:
    """Draw a seeded sample of at most `n`, in order, with each label's share kept. A larger one holds every smaller."""
    if n is None or n >= len(examples):
        return examples
    return [examples[at] for at in stratified_positions(examples, n, seed)]


def stratified_positions(examples: Sequence[Example], n: int | None, seed: int = 0) -> Sequence[int]:
    """List the positions of the rows that `stratified` draws."""
    if n is None or n >= len(examples):
        return range(len(examples))
    if n < 1:
        raise InputError(f"Cannot take a sample of {n} rows. Ask for 1 or more.")
    rows = rows_of(examples)
    by_label: dict[str, list[int]] = defaultdict(list)
    for position in shuffled_positions(len(rows), seed):
        by_label[rows[position].label].append(position)
    # Each label's rows are spread evenly from 0 to 1, with its first at the front so that a rare label is never lost.
    spread = sorted(
        ((rank + 0.5) / len(positions) if rank else 0, label, position)
        for label, positions in by_label.items()
        for rank, position in enumerate(positions)
    )
    return sorted(position for _, _, position in spread[:n])
