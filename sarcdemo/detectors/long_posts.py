"""Reads a long post in parts, and pools their logits into one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple, Protocol

from sarcdemo.detectors.passages import fill_windows, split_passages
from sarcdemo.runtime.checkpoint import Pooling

if TYPE_CHECKING:
    from sarcdemo.models.text_model import Encoded

SHORT_TOKENS = 128  # a longer input drowns a single sentence, even where it fits


class Scorer(Protocol):
    def encode(self, texts: Sequence[str]) -> list["Encoded"]: ...

    def logits(self, rows: Sequence["Encoded"]) -> list[float]: ...


class Scored(NamedTuple):
    logit: float
    text: str


@dataclass(frozen=True)
class Reading:
    """A long post's logits. Windows show its tone, and passages show a remark that a window would drown."""

    windows: list[Scored]
    passages: list[Scored]  # empty unless they were asked for
    tokens: int

    @property
    def tone(self) -> float:
        return fmean(window.logit for window in self.windows)

    def pooled(self, pooling: Pooling | None) -> Scored:
        """Take the stronger of the tone and the best passage, each discounted. Returns its logit and its text."""
        candidates = [Scored(self.tone - (pooling.tone if pooling else 0), max(self.windows).text)]
        if pooling:
            *others, last = self.passages
            discount = pooling.elsewhere + pooling.per_log_passages * math.log(len(self.passages))
            candidates += [Scored(logit - discount, text) for logit, text in others]
            candidates.append(Scored(last.logit - pooling.ending, last.text))
        return next((each for each in candidates if math.isnan(each.logit)), max(candidates))


def is_long(row: "Encoded", by_passage: bool) -> bool:
    """Whether a text needs windows, or is long enough to be read by passage too."""
    return row.truncated or (by_passage and len(row.ids) > SHORT_TOKENS)


def read_whole(model: Scorer, text: str, by_passage: bool, as_input: Callable[[str], str] = str) -> Reading:
    """Score every window of a text, and its passages if asked. `as_input` adds the context to each."""

    def fits(part: str) -> bool:
        return not model.encode([part.strip()])[0].truncated

    pieces = split_passages(text, fits)
    windows = _stripped(fill_windows(pieces, lambda part: fits(as_input(part.strip()))))
    passages = _stripped(pieces) if by_passage else []
    distinct = list(dict.fromkeys([*windows, *passages]))
    rows = model.encode([as_input(part) for part in distinct])
    scored = {part: Scored(logit, part) for part, logit in zip(distinct, model.logits(rows), strict=True)}
    tokens = sum(len(row.ids) for row in rows)
    return Reading([scored[part] for part in windows], [scored[part] for part in passages], tokens)


def _stripped(parts: Sequence[str]) -> list[str]:
    return [part.strip() for part in parts if part.strip()]
