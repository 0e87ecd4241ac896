"""Measures the rows a second of a shipped classifier on tweets, beside the transformers pipeline."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import torch
from transformers import pipeline

import sarcdemo
from sarcdemo.core import Prediction
from sarcdemo.data import catalog
from sarcdemo.runtime import hub
from sarcdemo.runtime.model_cache import MODELS

PEERS = {"general": "FacebookAI/roberta-large", "fast": "FacebookAI/roberta-base"}


def seconds_of(run: Callable[[], object]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def pipeline_on(backbone: str) -> Callable[[list[str]], object]:
    """Its head is untrained, which does not change its speed."""
    return pipeline(
        "text-classification", str(hub.fetch(backbone).path), dtype=torch.float32, device="cpu", batch_size=32
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detector", choices=PEERS)
    parser.add_argument("--rows", type=int, help="of semeval's 784 test tweets; all by default")
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    texts = [row.post.text for row in catalog.load("semeval").test][: asked.rows]
    predict = sarcdemo.load(asked.detector).predict
    paths = {f"pipeline on {PEERS[asked.detector]}": pipeline_on(PEERS[asked.detector]), asked.detector: predict}
    for run in paths.values():
        run(texts[:8])
    # The paths take turns, so that a busy moment falls on both.
    rounds = [{name: seconds_of(partial(run, texts)) for name, run in paths.items()} for _ in range(asked.rounds)]
    theirs, ours = rates = [len(texts) / statistics.median(timed[name] for timed in rounds) for name in paths]
    print(f"{len(texts)} tweets, {torch.get_num_threads()} threads, median of {asked.rounds} rounds")
    for name, rate in zip(paths, rates, strict=True):
        print(f"{name}: {rate:.1f} rows a second")
    print(f"{ours / theirs:.1f} times the pipeline")
    if torch.backends.cpu.get_cpu_capability() == "AVX512":  # elsewhere, nothing is packed
        check_packing(predict, texts)


def check_packing(predict: Callable[[list[str]], list[Prediction]], texts: list[str]) -> None:
    packed = predict(texts)
    MODELS.clear()
    with patch("sarcdemo.models.backbone.model.pack_for_cpu"):
        plain = predict(texts)
    pairs = list(zip(packed, plain, strict=True))
    same = statistics.mean(ours.label == theirs.label for ours, theirs in pairs)
    gap = max(abs(ours.score - theirs.score) for ours, theirs in pairs)
    print(f"Against torch's plain float32: {same:.2%} of verdicts equal, scores at most {gap:.1e} apart")


if __name__ == "__main__":
    main()
