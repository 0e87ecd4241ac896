"""Marks the rows that the detector learnt from, so that no review is judged by a model that it trained.

The mark is in the row's note, so a labelled file alone is enough for a corrected share.
"""

import re
from collections.abc import Callable

from sarcdemo.core import Detector, Post
from sarcdemo.detectors.trained import TrainedDetector
from sarcdemo.runtime.checkpoint import text_hash

LEARNT = "The detector learnt from this post."
_HELD_OUT = re.compile(rf"{re.escape(LEARNT)} Without it, the score is (0\.\d+|1\.0+)")


def marker(detector: Detector) -> Callable[[Post], list[str]]:
    """Return the function that gives the note, if any, for a post that this detector labels."""
    scores: dict[int, float | None] = {}
    for part in detector.parts():
        if isinstance(part, TrainedDetector):
            own = part.checkpoint.held_out_scores()
            scores |= own if part is detector else dict.fromkeys(own)  # a part's score is not the whole's

    def notes(post: Post) -> list[str]:
        if not scores or (key := text_hash(post.text)) not in scores:
            return []
        return [LEARNT] if scores[key] is None else [f"{LEARNT} Without it, the score is {scores[key]:.4f}."]

    return notes


def held_out_score(note: str) -> float | None:
    return float(found[1]) if (found := _HELD_OUT.search(note)) else None
