"""`cascade/A+B`: A answers where it is sure, and B gets the rest."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from sarcdemo.core import UNSURE_MARGIN, Detector, DetectorInfo, Estimate, Options, Post, Prediction, digest
from sarcdemo.detectors.picture_words import reading_pictures
from sarcdemo.detectors.trained import TrainedDetector
from sarcdemo.errors import InputError
from sarcdemo.runtime import checkpoint
from sarcdemo.settings import settings

SHIPPED = "cascade/fast+general"
NAME = re.compile(r"cascade/?(?P<parts>.*?)(?:@(?P<low>[\d.]+)-(?P<high>[\d.]+))?", re.DOTALL)
SCORE = re.compile(r"0?\.\d+|0|1(\.0+)?")
CHOSEN_BANDS = Path(__file__).with_name("cascade_bands.json")  # written by scripts/cascade.py

Band = tuple[float, float]  # the first detector's scores that go on to the second, both ends included


class Cascade(Detector):
    """Gives each post the answer of one of its two parts, whole, and says whose it is."""

    def __init__(self, name: str, first: Detector, second: Detector, band: Band) -> None:
        self._first, self._second, self.band = first, second, band
        self.passes_on = self._is_unsettled
        self.prompting = first.prompting or second.prompting
        self.chunk_size = min(first.chunk_size, second.chunk_size)
        infos = first.info, second.info
        self.info = DetectorInfo(
            name,
            f"{first.info.name} answers where it is sure, and passes scores from {band[0]:g} to {band[1]:g} "
            f"on to {second.info.name}.",
            modes=first.info.modes or second.info.modes,
            sees_pictures=any(info.sees_pictures for info in infos),
            needs_picture=any(info.needs_picture for info in infos),
            remote=any(info.remote for info in infos),
            unavailable=first.info.unavailable or second.info.unavailable,
            caveat=" ".join(dict.fromkeys(info.caveat for info in infos if info.caveat)) or None,
            trained_on=tuple(dict.fromkeys(dataset for info in infos for dataset in info.trained_on)),
            reads_context=any(info.reads_context for info in infos),
            gives_scores=second.info.gives_scores,
        )

    @property
    def fingerprint(self) -> str:
        return digest({"cascade": [part.fingerprint for part in self.parts()], "band": self.band, "version": 2})

    def parts(self) -> Sequence[Detector]:
        return self._first, self._second

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        return [self.combine(answers) for answers in self.ask_parts(posts, lambda part, asked: part.answer(asked))]

    def combine(self, answers: Sequence[Prediction]) -> Prediction:
        """Take the last answer, even if it is a failure: the first part's guess never stands in for it."""
        first, last = answers[0], answers[-1]
        extras: dict[str, Any] = {"answered_by": self.parts()[len(answers) - 1].info.name}
        if len(answers) > 1:
            extras["passed_on_by"] = {"detector": self._first.info.name, "status": first.status, "score": first.score}
            if self._missed_context(first):
                extras["passed_on_by"]["context_ignored"] = True
        return replace(last, extras={**last.extras, **extras})

    def estimate(self, posts: Sequence[Post]) -> Estimate:
        """Estimate the most that it can cost. `cost.share_passed_on` finds how much of that is likely."""
        return self._first.estimate(posts) + self._second.estimate(posts)

    def word_attributions(self, post: Post) -> list[tuple[str, float]] | None:
        if self._first.info.remote:  # finding out who answered would be a paid call
            return None
        (answer,) = self._first.answer([post])
        return (self._second if self._is_unsettled(answer) else self._first).word_attributions(post)

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        """Count the posts seen by the part that saw the most."""
        counts = [part.count_seen(posts) for part in self.parts()]
        return None if None in counts else max(count or 0 for count in counts)

    def _is_unsettled(self, answer: Prediction) -> bool:
        if answer.label is None or answer.score is None or self._missed_context(answer):
            return True
        return self.band[0] <= answer.score <= self.band[1]

    def _missed_context(self, answer: Prediction) -> bool:
        """Whether the first part ignored turns that the second would read. Then a sure score settles nothing."""
        return answer.context_ignored and self._second.info.reads_context


def build(name: str, options: Options, load: Callable[[str, Options], Detector]) -> Detector:
    written, aliases = NAME.fullmatch(name), settings().aliases
    names = [part.strip() for part in written["parts"].split("+")] if written else []
    meant = [aliases.get(each, each) for each in names]
    if not written or len(names) != 2 or not all(names) or meant[0] == meant[1]:
        raise InputError(f"{name} does not name two different detectors. Write {SHIPPED}, the cheaper one first.")
    if any(each.startswith(("cascade/", "vote/")) for each in meant):
        raise InputError(f"{name} has a vote or a cascade as a part. Name two single detectors.")
    first, second = (load(each, options) for each in names)
    if not first.info.gives_scores:
        raise InputError(f"{names[0]} gives no score, so it cannot tell where it is sure. Put one that does first.")
    band = _written_band(written["low"], written["high"]) if written["low"] else _default_band(first, second)
    if first.info.sees_pictures or second.info.sees_pictures:
        first, second = reading_pictures(first), reading_pictures(second)
    return Cascade(name, first, second, band)


def listed() -> list[str]:
    return [SHIPPED] if {"fast", "general"} <= checkpoint.folders().keys() else []


def weights_of(*parts: Detector) -> list[str | None]:
    """Identify the checkpoints that a band was chosen for, so that others of the same names do not get it."""
    return [part.checkpoint.manifest.weights_sha256 if isinstance(part, TrainedDetector) else None for part in parts]


def _written_band(low: str, high: str) -> Band:
    if not (SCORE.fullmatch(low) and SCORE.fullmatch(high) and float(low) < float(high)):
        raise InputError(f"{low}-{high} is not a band of scores. Give two from 0 to 1, as in {SHIPPED}@0.3-0.7.")
    return float(low), float(high)


def _default_band(first: Detector, second: Detector) -> Band:
    """Give the band that was chosen for this pair, or else the scores that count as unsure everywhere."""
    for chosen in chosen_bands().values():
        if chosen["weights"] == weights_of(first, second):
            return chosen["band"][0], chosen["band"][1]
    threshold = first.checkpoint.manifest.threshold if isinstance(first, TrainedDetector) else 0.5
    return round(max(threshold - UNSURE_MARGIN, 0), 4), round(min(threshold + UNSURE_MARGIN, 1), 4)


@cache
def chosen_bands() -> dict[str, Any]:
    return json.loads(CHOSEN_BANDS.read_text(encoding="utf-8"))
