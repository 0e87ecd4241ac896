"""Estimates on a CPU how many verdicts bfloat16 changes. Most CPUs emulate it slowly, so it takes a few tweets."""

import argparse
from statistics import fmean
from unittest.mock import patch

from sarcdemo.data import catalog
from sarcdemo.detectors import registry
from sarcdemo.detectors.trained import load_model

NEAR = 0.1  # the scores this close to the threshold tell how densely they lie there


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detector", nargs="?", default="fast")
    parser.add_argument("--rows", type=int, default=500)
    asked = parser.parse_args()
    saved = registry.load(asked.detector).checkpoint
    tweets = [row.post.text for name in ("semeval", "isarcasm") for row in catalog.load(name).validation][: asked.rows]
    with patch("sarcdemo.models.backbone.model.pack_for_cpu"):  # those kernels are for float32 alone
        model = load_model(saved)
    rows = model.encode(tweets)
    full = [saved.manifest.score(logit) for logit in model.logits(rows)]
    model.use_bfloat16()
    pairs = list(zip(full, map(saved.manifest.score, model.logits(rows)), strict=True))

    threshold = saved.manifest.threshold
    changed = sum((one >= threshold) != (other >= threshold) for one, other in pairs)
    gaps = [abs(one - other) for one, other in pairs]
    # A score changes sides if it lies within its gap of the threshold, on the one side that the gap leads away from.
    expected = sum(gap for gap, score in zip(gaps, full, strict=True) if abs(score - threshold) < NEAR) / (2 * NEAR)
    print(f"{asked.detector}: {changed} of {len(pairs)} verdicts changed")
    print(f"Scores moved by {fmean(gaps):.4f} on average, and by {max(gaps):.4f} at most")
    print(f"Moves of that size near the threshold would change {expected / len(pairs):.2%} of verdicts")


if __name__ == "__main__":
    main()
