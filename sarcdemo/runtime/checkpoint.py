"""A checkpoint on disk: a folder with safetensors weights and a JSON manifest. Nothing in it is pickled."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field

from sarcdemo.core import UNSURE_MARGIN, Post, Prediction, digest, label_of, text_key
from sarcdemo.data.datasets.dataset import strip_tags
from sarcdemo.data.language import ENGLISH, are_english
from sarcdemo.errors import InputError
from sarcdemo.files import replacing, sha256_of, shipped
from sarcdemo.settings import home

if TYPE_CHECKING:
    import torch

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
WEIGHTS = "weights.safetensors"
SEEN = "seen.safetensors"  # short hashes of the training texts, to count test rows seen in training
CARD = "README.md"
PROBE_TOLERANCE = 0.02


class Probe(BaseModel):
    text: str
    score: float


class Calibration(BaseModel):
    """P(sarcastic) = sigmoid(scale * logit + shift), fitted on validation rows."""

    scale: float = 1.0
    shift: float = 0.0


class Pooling(BaseModel):
    """The discounts that are taken off a long post's logits before the highest decides. Fitted on sincere posts."""

    tone: float = 0.0  # for the mean of the windows
    ending: float  # for the last passage
    elsewhere: float  # for any other, before the allowance for length
    per_log_passages: float  # times the log of the number of passages, since each is a chance of a false alarm


class TrainingData(BaseModel):
    dataset: str
    rows: int
    sha256: str
    licence: str = ""


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    kind: str
    summary: str
    base_model: str | None = None
    base_revision: str | None = None
    model: dict[str, Any]  # what its kind needs to rebuild the model
    reads_context: bool = False  # it was trained on posts with the turn before them
    languages: list[str] | None = None  # of its training rows; None where they were not looked at
    recipe: dict[str, Any] = Field(default_factory=dict)
    data: list[TrainingData] = Field(default_factory=list)
    parent: str | None = None  # the checkpoint that it continued or was distilled from
    calibration: Calibration | None = None
    pooling: Pooling | None = None  # without it, a long post is judged by the mean of its windows alone
    threshold: float = Field(default=0.5, gt=0, lt=1)
    probes: list[Probe] = Field(default_factory=list)
    history: dict[str, Any] = Field(default_factory=dict)  # the training curves
    weights_sha256: str = ""

    @property
    def known_languages(self) -> list[str] | None:
        """The languages that it learnt from. Without a record of them, only English benchmarks can be vouched for."""
        return self.languages or ([ENGLISH] if are_english(data.dataset for data in self.data) else None)

    def score(self, logit: float) -> float:
        calibration = self.calibration or Calibration()
        return (1 + math.tanh((calibration.scale * logit + calibration.shift) / 2)) / 2

    def prediction(self, logit: float, **evidence: Any) -> Prediction:
        if not math.isfinite(logit):
            return Prediction("error", message="The model's output was not a number.", **evidence)
        score = self.score(logit)
        unsure = self.calibration is not None and abs(score - self.threshold) < UNSURE_MARGIN
        return Prediction("ok", label_of(score >= self.threshold), score, unsure, **evidence)


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    manifest: Manifest

    @property
    def fingerprint(self) -> str:
        """A hash of everything that changes the answer to a post that fits the model's input."""
        deciding = {"kind", "base_model", "base_revision", "model", "calibration", "threshold", "weights_sha256"}
        if self.manifest.reads_context:  # only then, so that other checkpoints keep their stored answers
            deciding.add("reads_context")
        return digest(self.manifest.model_dump(mode="json", include=deciding))

    def restore(self, model: "torch.nn.Module") -> None:
        """Fill every trainable parameter of `model`. A missing weight is an error, never a random one."""
        from safetensors.torch import load_file

        path = self.folder / WEIGHTS
        if not path.is_file() or sha256_of(path) != self.manifest.weights_sha256:
            raise damaged(self.folder, f"{WEIGHTS} is missing or does not match its hash")
        weights = load_file(path)
        wanted = trainable(model)
        if odd := sorted(wanted.keys() ^ weights.keys()) or [n for n in wanted if wanted[n].shape != weights[n].shape]:
            raise damaged(self.folder, f"its weight {odd[0]} is missing or does not fit the model")
        model.load_state_dict(weights, strict=False)

    def check_probes(self, logits: Sequence[float]) -> None:
        """Check that the loaded model's logits for the probe texts give the scores that it gave when saved."""
        for probe, logit in zip(self.manifest.probes, logits, strict=True):
            if not abs((score := self.manifest.score(logit)) - probe.score) <= PROBE_TOLERANCE:
                raise damaged(self.folder, f"it scores {score:.2f} on a text that scored {probe.score:.2f} when saved")

    def seen_hashes(self) -> set[int] | None:
        from safetensors.numpy import load_file

        path = self.folder / SEEN
        return set(load_file(path)["texts"].tolist()) if path.is_file() else None

    def held_out_scores(self) -> dict[int, float | None]:
        """Give the reviews that `learn` taught it, by `text_hash`, each with any score from a fit without it."""
        from safetensors.numpy import load_file

        tensors = load_file(self.folder / SEEN) if (self.folder / SEEN).is_file() else {}
        if "reviews" not in tensors:
            return {}
        scores = (None if math.isnan(score) else score for score in tensors["held_out_scores"].tolist())
        return dict(zip(tensors["reviews"].tolist(), scores, strict=True))

    def count_seen(self, posts: Sequence[Post]) -> int | None:
        seen = self.seen_hashes()
        if seen is None:
            return None
        return sum(text_hash(post.text) in seen or text_hash(strip_tags(post.text)) in seen for post in posts)


def text_hash(text: str) -> int:
    return int(digest(text_key(text))[:15], 16)


def trainable(model: "torch.nn.Module") -> dict[str, "torch.Tensor"]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


def damaged(folder: Path, reason: str) -> InputError:
    return InputError(f"The checkpoint {folder} is damaged: {reason}. Restore it from a copy, or train it again.")


def is_checkpoint(folder: Path) -> bool:
    try:
        return (folder / MANIFEST).is_file() or (folder / WEIGHTS).is_file()
    except (OSError, ValueError):  # a name that cannot be a path
        return False


def folders() -> dict[str, Path]:
    """List the checkpoints by name. A user's own takes the place of a shipped one of the same name."""
    found = [folder for root in (shipped("checkpoints"), home("checkpoints")) for folder in sorted(root.glob("[!.]*"))]
    return {folder.name: folder for folder in found if is_checkpoint(folder)}


def read(folder: Path) -> Checkpoint:
    try:
        values = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        manifest = Manifest.model_validate(values) if values["format_version"] <= FORMAT_VERSION else None
    except (OSError, ValueError, KeyError, TypeError):
        raise damaged(folder, f"{MANIFEST} is missing or unreadable") from None
    if manifest is None:
        raise InputError(f"The checkpoint {folder} was made by a newer sarcdemo. Upgrade sarcdemo to use it.")
    return Checkpoint(folder, manifest)


def write(
    folder: Path,
    manifest: Manifest,
    weights: Mapping[str, "torch.Tensor"],
    seen: Iterable[int],
    held_out: Mapping[int, float | None] | None = None,
) -> Checkpoint:
    """Make the folder, whole or not at all. `seen` holds the `text_hash` of each training text."""
    import torch
    from safetensors.torch import save

    texts = {"texts": torch.tensor(sorted(set(seen)), dtype=torch.int64)}
    if held_out:
        texts["reviews"] = torch.tensor(list(held_out), dtype=torch.int64)
        texts["held_out_scores"] = torch.tensor([math.nan if score is None else score for score in held_out.values()])
    with replacing(folder) as draft:
        draft.mkdir()
        (draft / WEIGHTS).write_bytes(
            save({name: value.detach().cpu().contiguous() for name, value in weights.items()})
        )
        (draft / SEEN).write_bytes(save(texts))
        manifest = manifest.model_copy(update={"weights_sha256": sha256_of(draft / WEIGHTS)})
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    return Checkpoint(folder, manifest)
