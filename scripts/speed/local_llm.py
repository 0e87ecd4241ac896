"""Times a local LLM, zero-shot, against `generate` with 10 new tokens on the same prompts, one post at a time.

python scripts/speed/local_llm.py [ROWS] [DATASET]
"""

import json
import sys
import time
from collections.abc import Sequence

import torch
from transformers import AutoModelForCausalLM

from sarcdemo.data import catalog
from sarcdemo.data.datasets.sampling import stratified
from sarcdemo.detectors import registry
from sarcdemo.runtime import hub
from sarcdemo.runtime.devices import pick_device
from sarcdemo.settings import SMALL_LLM

PEER_SHARE = 4  # the peer is slow, so it gets every fourth post
CHECKED_ALONE = 8


def peer(prompts: Sequence[str]) -> dict[str, float]:
    """Measure `generate`'s rows a second when it may stop early, and when it must write all ten tokens."""
    snapshot = hub.fetch(SMALL_LLM.removeprefix("hf/"))
    model, tokenizer = hub.load_pretrained(AutoModelForCausalLM, snapshot), hub.load_tokenizer(snapshot)
    model.to(pick_device())

    def rate(texts: Sequence[str], at_least: int) -> float:
        start = time.perf_counter()
        for text in texts:
            inputs = tokenizer(text, return_tensors="pt").to(model.device)
            tokenizer.decode(model.generate(**inputs, min_new_tokens=at_least, max_new_tokens=10, do_sample=False)[0])
        return len(texts) / (time.perf_counter() - start)

    rate(prompts[:1], 0)
    return {"up_to_10_tokens": rate(prompts, 0), "exactly_10_tokens": rate(prompts, 10)}


def main(rows: int, dataset: str) -> None:
    posts = [example.post for example in stratified(catalog.load(dataset).test, rows, 0)]
    detector = registry.load(SMALL_LLM)
    alone = [detector.predict([post])[0] for post in posts[:CHECKED_ALONE]]  # also loads the model
    start = time.perf_counter()
    together = detector.predict(posts)
    ours = len(posts) / (time.perf_counter() - start)
    peers = peer([prediction.prompt for prediction in together[::PEER_SHARE]])
    figures = {
        "dataset": dataset,
        "rows": len(posts),
        "threads": torch.get_num_threads(),
        "rows_a_second": round(ours, 1),
        "peer_rows_a_second": {name: round(rate, 2) for name, rate in peers.items()},
        "times": {name: round(ours / rate, 1) for name, rate in peers.items()},
        "largest_batch_effect": max(abs(one.score - many.score) for one, many in zip(alone, together, strict=False)),
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 256, sys.argv[2] if sys.argv[2:] else "semeval")
