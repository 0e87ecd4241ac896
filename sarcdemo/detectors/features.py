"""A post's frozen features, from which any new head's answer follows without another pass through the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sarcdemo.detectors.long_posts import Reading, Scored, read_whole
from sarcdemo.runtime.checkpoint import Pooling

if TYPE_CHECKING:
    from sarcdemo.models.backbone.model import BackboneClassifier
    from sarcdemo.models.text_model import Encoded


@dataclass(frozen=True)
class PostFeatures:
    reading: Reading  # a post that fits the model's input is one window
    vectors: dict[str, np.ndarray]  # of each window and passage
    is_long: bool

    @property
    def vector(self) -> np.ndarray:
        """The mean over the windows, which goes with the reading's tone."""
        return np.mean([self.vectors[window.text] for window in self.reading.windows], axis=0)

    def logit(self, pooling: Pooling | None, head: Callable[[np.ndarray, float], float] | None = None) -> float:
        """Give the post's logit as the detector would. `head` makes a part's new logit from its vector and logit."""
        windows, passages = (
            [Scored(float(head(self.vectors[text], logit)) if head else logit, text) for logit, text in parts]
            for parts in (self.reading.windows, self.reading.passages)
        )
        return Reading(windows, passages, self.reading.tokens).pooled(pooling if self.is_long else None).logit


def of_short_posts(model: "BackboneClassifier", inputs: Sequence[str]) -> list[PostFeatures]:
    rows = model.encode(inputs)
    return [
        PostFeatures(Reading([Scored(logit, text)], [], len(row.ids)), {text: vector}, False)
        for text, row, (vector, logit) in zip(inputs, rows, model.features(rows), strict=True)
    ]


def of_long_post(
    model: "BackboneClassifier", text: str, by_passage: bool, as_input: Callable[[str], str]
) -> PostFeatures:
    recorder = _Recorder(model)
    reading = read_whole(recorder, text, by_passage, as_input)
    parts = [part.text for part in (*reading.windows, *reading.passages)]
    rows = model.encode([as_input(part) for part in parts])
    return PostFeatures(
        reading, {part: recorder.vectors[*row.ids] for part, row in zip(parts, rows, strict=True)}, True
    )


class _Recorder:
    """Scores as the model does, and keeps each row's features."""

    def __init__(self, model: "BackboneClassifier") -> None:
        self._model = model
        self.vectors: dict[tuple[int, ...], np.ndarray] = {}

    def encode(self, texts: Sequence[str]) -> list["Encoded"]:
        return self._model.encode(texts)

    def logits(self, rows: Sequence["Encoded"]) -> list[float]:
        found = self._model.features(rows)
        self.vectors |= {tuple(row.ids): vector for row, (vector, _) in zip(rows, found, strict=True)}
        return [logit for _, logit in found]
