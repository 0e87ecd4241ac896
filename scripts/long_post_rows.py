"""Long posts to fit a pooling on and to report on. None is a test row, or a row that the checkpoint was trained on."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, cycle

from sarcdemo.core import SARCASTIC, Example
from sarcdemo.data import catalog
from sarcdemo.data.datasets.sampling import hash_rank
from sarcdemo.runtime.checkpoint import Checkpoint, text_hash

FORUMS = ("iac-v1", "iac-v2", "iac-rhetoric")
FORUM_POSTS = 120
REVIEWS = {150: 20, 300: 18, 600: 6}  # words: sincere posts of that length, in each half
STORIES = {2: 12, 4: 8}  # the same, by how many rows of long-posts are joined


@dataclass(frozen=True)
class LongPost:
    source: str
    text: str
    sarcasm: str | None  # where it is: "at the end", "inside" or "anywhere". None in a sincere post


def halves(checkpoint: Checkpoint, is_long: Callable[[str], bool]) -> list[list[LongPost]]:
    """Make two sets of posts that share no row: one to fit on, and one to report on."""
    seen = checkpoint.seen_hashes() or set()

    def unseen(*splits: Sequence[Example]) -> list[Example]:
        return list({row.post.text: row for row in chain(*splits) if text_hash(row.post.text) not in seen}.values())

    def shuffled(rows: Sequence[Example]) -> list[Example]:
        return sorted(rows, key=lambda row: hash_rank(row.post.text))

    # There are few validation rows, so training rows that this checkpoint never drew make up the numbers.
    forums = [catalog.load(name) for name in FORUMS]
    debates = unseen(*(each.validation for each in forums), shuffled([row for each in forums for row in each.train]))
    debates = shuffled([row for row in debates if is_long(row.post.text)][:FORUM_POSTS])
    reviews = shuffled(unseen((sincere := catalog.load("sincere-reviews")).validation, sincere.train))
    everyday = shuffled(unseen(catalog.load("pairs").validation, catalog.load("replies").validation))
    stings = [row.post.text for row in everyday if row.label == SARCASTIC]
    rows = [*(written := catalog.load("long-posts")).validation, *written.train]
    twins = [pair for pair in zip(rows[::2], rows[1::2], strict=True) if len(unseen(pair)) == 2]
    middle = len(twins) // 2  # a topic's rows are together
    return [
        [
            *(
                LongPost("forum", row.post.text, "anywhere" if row.label == SARCASTIC else None)
                for row in debates[n::2]
            ),
            *_joined_reviews([row.post.text for row in reviews[n::2]], stings[n::2]),
            *_joined_stories(twins[middle:] if n else twins[:middle]),
        ]
        for n in (0, 1)
    ]


def _joined_reviews(reviews: Sequence[str], stings: Sequence[str]) -> Iterator[LongPost]:
    """Join sincere reviews. Each post comes again with a sarcastic last sentence, and every other with one inside."""
    next_review, next_sting, chance = cycle(map(_closed, reviews)), cycle(map(_closed, stings)), random.Random(0)
    for words, count in REVIEWS.items():
        for number in range(count):
            parts: list[str] = []
            while len(" ".join(parts).split()) < words:
                parts.append(next(next_review))
            yield LongPost("reviews", " ".join(parts), None)
            yield LongPost("reviews", " ".join([*parts, next(next_sting)]), "at the end")
            if number % 2:
                parts.insert(chance.randrange(len(parts)), next(next_sting))
                yield LongPost("reviews", " ".join(parts), "inside")


def _joined_stories(twins: Sequence[tuple[Example, Example]]) -> Iterator[LongPost]:
    """Join sincere rows of long-posts. Each post comes again with the sarcastic twin of its last row."""
    next_twins = cycle(twins)
    for size, count in STORIES.items():
        for _ in range(count if twins else 0):
            *others, (sincere, sarcastic) = [next(next_twins) for _ in range(size)]
            opening = [row.post.text for row, _ in others]
            yield LongPost("long-posts", " ".join([*opening, sincere.post.text]), None)
            is_last = sincere.post.text[-20:] != sarcastic.post.text[-20:]
            yield LongPost(
                "long-posts", " ".join([*opening, sarcastic.post.text]), "at the end" if is_last else "inside"
            )


def _closed(text: str) -> str:
    text = text.strip()
    return text if text.endswith((".", "!", "?")) else f"{text}."
