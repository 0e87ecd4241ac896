"""Measures `general` on a GPU, beside a bfloat16 transformers pipeline at the best of several batch sizes."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

import torch
from transformers import pipeline

import sarcdemo
from sarcdemo.data import catalog
from sarcdemo.detectors import registry
from sarcdemo.runtime import devices, hub

BATCH_SIZES = (32, 64, 128, 256, 512, 1024, 2048)
AIM = 2


def rate(run: Callable[[], object], rows: int, rounds: int) -> float:
    """Give the median rows a second, after one round to warm up. Both paths return numbers, so the GPU has finished."""
    seconds = []
    for _ in range(rounds + 1):
        started = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - started)
    return rows / statistics.median(seconds[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detector", default="general")
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rehearse", action="store_true", help="run without a GPU, to check the script itself")
    asked = parser.parse_args()
    if not (devices.uses_cuda() or asked.rehearse):
        print("Skipped the speed benchmark: PyTorch finds no CUDA GPU, or SARCDEMO_DEVICE names another device.")
        return
    device = devices.pick_device()
    # Distinct posts, since sarcdemo scores a repeated one once.
    texts = list(dict.fromkeys(row.post.text for row in catalog.load("ghosh").train))[: asked.rows]
    posts, ours = [sarcdemo.Post(text) for text in texts], registry.load(asked.detector)
    manifest = ours.checkpoint.manifest
    # The plain backbone, which has less to do than an export. Its head is untrained, which does not change its speed.
    base = str(hub.fetch(manifest.base_model, manifest.base_revision).path)
    peer = pipeline("text-classification", base, dtype=torch.bfloat16, device=device)
    card = torch.cuda.get_device_name() if device == "cuda" else device
    print(f"{len(texts):,} tweets on {card}, median of {asked.rounds} rounds")

    rates = {}
    for size in BATCH_SIZES[: 1 if asked.rehearse else None]:
        run = partial(peer, texts, batch_size=size, truncation=True, max_length=manifest.model["max_tokens"])
        try:
            rates[size] = rate(run, len(texts), asked.rounds)
        except torch.OutOfMemoryError:
            break
        print(f"pipeline in bfloat16, batches of {size}: {rates[size]:,.0f} rows a second")
    own = rate(lambda: list(ours.stream(posts)), len(posts), asked.rounds)
    print(f"{asked.detector} in {ours.precision}: {own:,.0f} rows a second")
    print(f"That is {own / max(rates.values()):.2f} times the pipeline's best. The aim is {AIM}.")


if __name__ == "__main__":
    main()
