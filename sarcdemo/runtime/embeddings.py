"""Sentence embeddings, for finding a post's neighbours."""

import threading
from collections.abc import Sequence

import numpy as np
import torch

from sarcdemo.runtime import hub
from sarcdemo.runtime.devices import by_length, pick_device
from sarcdemo.runtime.model_cache import MODELS

MAX_TOKENS = 256


class SentenceEncoder:
    def __init__(self, snapshot: hub.Snapshot) -> None:
        with hub.LOADING:
            from transformers import AutoModel
        self.device = pick_device()
        self.tokenizer = hub.load_tokenizer(snapshot)
        self.model = hub.load_pretrained(AutoModel, snapshot).to(self.device)
        self._lock = threading.Lock()  # truncating and padding change a tokenizer's state

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text: the mean of its tokens' states."""

        def run(batch: list[int]) -> list[np.ndarray]:
            inputs = self.tokenizer.pad({"input_ids": [rows[at] for at in batch]}, return_tensors="pt").to(self.device)
            states = self.model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
            return list(torch.nn.functional.normalize(states.sum(1), dim=-1).cpu().numpy())

        with self._lock:
            rows = self.tokenizer(list(texts), truncation=True, max_length=MAX_TOKENS)["input_ids"]
            return np.stack(by_length([len(row) for row in rows], run))


def embed(snapshot: hub.Snapshot, texts: Sequence[str]) -> np.ndarray:
    return MODELS.get(("sentence encoder", snapshot), lambda: SentenceEncoder(snapshot)).embed(texts)
