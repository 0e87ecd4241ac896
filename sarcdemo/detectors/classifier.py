"""`classifier/ORG/NAME`: someone's text classifier from the Hub, or from a folder."""

import json
import math
import re
import threading
from collections.abc import Sequence
from typing import Any

from sarcdemo.core import Detector, DetectorInfo, Options, Post, Prediction, digest, label_of
from sarcdemo.errors import InputError, UnavailableError
from sarcdemo.runtime import devices, hub
from sarcdemo.runtime.lazy import lazy
from sarcdemo.runtime.model_cache import MODELS

NAME = re.compile(r"classifier/(?P<model>.+?)(?::(?P<labels>[^:/\\]+))?")
SARCASM = re.compile(r"(is|verbal|situational)?(sarc|sarcasm|sarcastic|irony|ironic|ironical)")
MAX_TOKENS = 512


def sarcastic_outputs(name: str, labels: Sequence[str], chosen: str | None) -> list[int]:
    """Find the positions of the labels that mean sarcastic. For names such as LABEL_1, the user must choose."""
    if chosen is None:
        found = [label for label in labels if SARCASM.fullmatch(re.sub(r"[\W_]", "", label.casefold()))]
    else:
        found = [label.strip() for label in chosen.split(",")]
    if not found or not set(found) <= set(labels) or len(set(found)) == len(labels) > 1:
        raise InputError(
            f"Cannot tell which label of {name} means sarcastic; it has {', '.join(labels[:12])}. "
            f"Look at its model card, and put that label after a colon, as in classifier/{name}:{labels[-1]}"
        )
    return [position for position, label in enumerate(labels) if label in found]


class HubClassifier(Detector):
    def __init__(self, name: str, model: str, chosen_labels: str | None) -> None:
        summary = f"The text classifier {model}. Its training data is unknown, and may include the test rows."
        caveat = None if hub.is_cached(model) else "It is downloaded at first use."
        self.info = DetectorInfo(name, summary, caveat=caveat)
        self._model = model
        self._chosen_labels = chosen_labels

    @lazy
    def _snapshot(self) -> hub.Snapshot:
        return hub.fetch(self._model)

    @lazy
    def _outputs(self) -> list[int]:
        try:
            config = json.loads((self._snapshot.path / "config.json").read_text(encoding="utf-8"))
            names = config.get("id2label") or {n: f"LABEL_{n}" for n in range(config.get("num_labels", 2))}
            labels = [str(names[position]) for position in sorted(names, key=int)]
        except (OSError, ValueError, AttributeError):
            raise UnavailableError(
                f"{self._model} has no readable config.json. Check that it is a transformers text classifier."
            ) from None
        return sarcastic_outputs(self._model, labels, self._chosen_labels)

    @property
    def fingerprint(self) -> str:
        with hub.LOADING:  # it may import torch
            precision = devices.precision(devices.pick_device())
        weights = {"classifier": self._model, "revision": self._snapshot.revision, "precision": precision}
        return digest(weights | {"outputs": self._outputs, "version": 1})

    def _load(self) -> tuple[Any, Any, threading.Lock]:
        with hub.LOADING:
            from transformers import AutoModelForSequenceClassification

        device = devices.pick_device()
        dtype = devices.precision(device)
        model = hub.load_pretrained(AutoModelForSequenceClassification, self._snapshot, dtype=dtype)
        # A fast tokenizer keeps its truncation setting as state, so threads take turns.
        return model.to(device), hub.load_tokenizer(self._snapshot), threading.Lock()

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        outputs = self._outputs
        model, tokenizer, turn = MODELS.get(("classifier", self.fingerprint), self._load)
        positions = getattr(model.config, "max_position_embeddings", -1)
        # RoBERTa and its kin keep two positions for padding.
        limit = min(MAX_TOKENS, tokenizer.model_max_length, positions - 2 if positions > 0 else MAX_TOKENS)
        texts = [post.text for post in posts]
        with turn:
            whole = tokenizer(texts, truncation=True, max_length=limit + 1)["input_ids"]
            tokens = tokenizer(texts, truncation=True, max_length=limit)["input_ids"]
        can_pad = tokenizer.pad_token_id is not None and model.config.pad_token_id is not None
        scores = devices.by_length(
            [len(row) for row in tokens],
            lambda batch: _scores(model, tokenizer, [tokens[position] for position in batch], outputs),
            token_budget=2048 if can_pad else 1,
        )
        return [
            Prediction(
                "ok",
                label_of(score >= 0.5),
                min(score, 1.0),
                cut=len(row) > limit,
                context_ignored=self.ignores_context(post),
            )
            if math.isfinite(score)
            else Prediction("error", message="The model's output was not a number.")
            for post, score, row in zip(posts, scores, whole, strict=True)
        ]


def _scores(model: Any, tokenizer: Any, rows: list[list[int]], outputs: list[int]) -> list[float]:
    import torch

    batch = tokenizer.pad({"input_ids": rows}, padding=len(rows) > 1, return_tensors="pt")
    with torch.inference_mode():
        logits = model(**batch.to(model.device)).logits.float()
    if logits.shape[1] == 1 or model.config.problem_type == "multi_label_classification":
        return logits.sigmoid()[:, outputs].amax(1).tolist()
    return logits.softmax(1)[:, outputs].sum(1).tolist()


def build(name: str, options: Options) -> Detector:
    if not (parts := NAME.fullmatch(name)):
        raise InputError(f"{name} names no model. Write classifier/ORG/NAME.")
    return HubClassifier(name, parts["model"], parts["labels"])
