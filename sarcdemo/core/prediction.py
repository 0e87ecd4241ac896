"""A detector's answer, with its evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from sarcdemo.core.post import Label

Status = Literal["ok", "unparsed", "refused", "truncated", "unsupported", "error"]
UNSURE_MARGIN = 0.1  # a calibrated score this near the threshold is shown as "unsure"
NO_VERDICT: dict[Status, str] = {  # for a prediction that has no message of its own
    "unparsed": "The reply named neither label.",
    "refused": "The model declined to answer.",
    "truncated": "The reply ended before it named a label.",
    "unsupported": "This detector cannot judge this post.",
    "error": "The detector failed.",
}


@dataclass(frozen=True)
class Prediction:
    """One answer with its evidence. Only `ok` has a label; `score` is P(sarcastic), if the model gives one."""

    status: Status
    label: Label | None = None
    score: float | None = None
    unsure: bool = False  # a calibrated score near the threshold; the label stands
    message: str | None = None  # why there is no label
    cut: bool = False  # the model read only the start of the text
    picture_words: str | None = None  # words read from the picture and added to the text that the model saw
    prompt: str | None = None
    demonstrations: Sequence[Mapping[str, Any]] = ()  # each has text, label and similarity
    reasoning: str | None = None
    reply: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    extras: Mapping[str, Any] = field(default_factory=dict)  # JSON evidence that only one kind of detector has
    context_ignored: bool = False  # the post has earlier turns, and the model cannot read them
    passage: str | None = None  # of a long post that was read in windows, the part that scored highest
    language: str | None = None  # the post's language, such as "Spanish", where that is why it is `unsupported`

    def __post_init__(self) -> None:
        if (self.status == "ok") != (self.label is not None):
            raise ValueError(f"status {self.status!r} does not go with label {self.label!r}")
        if self.score is not None and not 0 <= self.score <= 1:
            raise ValueError(f"{self.score} is not a probability")
        object.__setattr__(self, "demonstrations", tuple(self.demonstrations))

    def notes(self) -> list[str]:
        """Say in plain sentences who answered in a cascade, why there is no verdict, and what was left unread."""
        ignored = "It ignored the context, since it was not trained to read any."
        if voters := self.extras.get("context_ignored_by"):
            ignored = f"Some voters ignored the context, since they were not trained to read any: {', '.join(voters)}."
        notes = (
            self._who_answered(),
            self.message or NO_VERDICT.get(self.status),
            self.cut and "It read only the start of the text.",
            self.context_ignored and ignored,
            self.extras.get("context_cut") and "The conversation is too long for it, so its oldest part was left out.",
        )
        return [note for note in notes if note]

    def _who_answered(self) -> str | None:
        if not (name := self.extras.get("answered_by")):
            return None
        if not (first := self.extras.get("passed_on_by")):
            return f"Answered by {name}."
        doubt = "cannot read the context" if first.get("context_ignored") else "was not sure"
        why = f"{first['detector']} {doubt if first['status'] == 'ok' else 'gave no verdict'}"
        return f"Answered by {name}, since {why}." if self.label else f"It went to {name}, since {why}."

    def record(self) -> dict[str, Any]:
        """Convert it to JSON values. `Prediction(**record)` reads it back."""
        values = {part.name: getattr(self, part.name) for part in fields(self)}
        return values | {"demonstrations": list(self.demonstrations)}


@dataclass(frozen=True)
class Verdict:
    """A prediction with the detector that made it. `mode` is None for a detector that is not prompted."""

    detector: str
    mode: str | None
    fingerprint: str | None  # None when the detector could not be loaded
    prediction: Prediction

    def record(self) -> dict[str, Any]:
        """Make the flat record that `predict --json` prints and a flag stores."""
        return {
            "detector": self.detector,
            "mode": self.mode,
            **self.prediction.record(),
            "fingerprint": self.fingerprint,
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Verdict":
        answer = {part.name: record[part.name] for part in fields(Prediction) if part.name in record}
        return cls(record["detector"], record.get("mode"), record.get("fingerprint"), Prediction(**answer))
