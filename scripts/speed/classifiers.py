"""Measures the rows a second of the shipped classifiers on tweets, beside the transformers pipeline."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import torch
from transformers import pipeline

import sarcdemo
from sarcdemo.data import catalog
from sarcdemo.runtime import hub
from sarcdemo.runtime.model_cache import MODELS

ROUNDS = 3


def seconds_of(run: Callable[[], object]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def main() -> None:
    texts = [row.post.text for row in catalog.load("semeval").test]
    # The pipeline's head is untrained, which does not change its speed.
    roberta = str(hub.fetch("FacebookAI/roberta-base").path)
    peer = pipeline("text-classification", roberta, dtype=torch.float32, device="cpu", batch_size=32)
    paths = {"pipeline": peer} | {name: sarcdemo.load(name).predict for name in ("general", "fast")}
    for run in paths.values():
        run(texts[:64])
    # The paths take turns, so that a busy moment falls on all of them.
    rounds = [{name: seconds_of(partial(run, texts)) for name, run in paths.items()} for _ in range(ROUNDS)]
    rates = {name: len(texts) / statistics.median(timed[name] for timed in rounds) for name in paths}
    print(f"{len(texts)} tweets, {torch.get_num_threads()} threads, median of {ROUNDS} rounds")
    for name, rate in rates.items():
        print(f"{name}: {rate:.1f} rows a second, {rate / rates['pipeline']:.1f} times the pipeline")

    packed = paths["general"](texts)
    MODELS.clear()
    with patch("sarcdemo.models.backbone.model.pack_for_cpu"):
        plain = paths["general"](texts)
    pairs = list(zip(packed, plain, strict=True))
    same = statistics.mean(ours.label == theirs.label for ours, theirs in pairs)
    gap = max(abs(ours.score - theirs.score) for ours, theirs in pairs)
    print(f"general against torch's plain float32: {same:.2%} of verdicts equal, scores at most {gap:.1e} apart")


if __name__ == "__main__":
    main()
