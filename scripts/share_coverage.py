"""Measures how often the corrected share's 95% interval holds a benchmark's true share, over many simulated reviews.

python scripts/share_coverage.py [--detector general] [--dataset isarcasm] [--size 200] [--samples 1000]
"""

import argparse
import json
import random
import sys
from statistics import fmean

from sarcdemo.cli.output import showing_progress
from sarcdemo.core import SARCASTIC
from sarcdemo.data import catalog
from sarcdemo.detectors import registry
from sarcdemo.labelling.share import corrected_share
from sarcdemo.labelling.tally import signal_of
from sarcdemo.predicting import prediction_cache

TARGET = 0.93


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detector", default="general")
    parser.add_argument("--dataset", default="isarcasm")
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    with showing_progress():
        rows = catalog.load(asked.dataset).test
        answers = prediction_cache.predict_stored(registry.load(asked.detector), [row.post for row in rows])
    truths = [row.label == SARCASTIC for row in rows]
    signals = [signal_of(answer.label, answer.score) for answer in answers]
    true_share, mean_signal, draw = fmean(truths), fmean(signals), random.Random(asked.seed)
    corrected, alone = [], []
    for _ in range(asked.samples):
        sample = draw.sample(range(len(rows)), asked.size)
        reviewed = [truths[position] for position in sample]
        corrected.append(corrected_share(reviewed, [signals[position] for position in sample], mean_signal, len(rows)))
        alone.append(corrected_share(reviewed, [0.0] * asked.size, 0.0, len(rows)))
    coverage = fmean(share.low <= true_share <= share.high for share in corrected)
    figures = {
        "true_share": true_share,
        "raw_share": fmean(answer.label == SARCASTIC for answer in answers if answer.label),
        "mean_estimate": fmean(share.estimate for share in corrected),
        "coverage": coverage,
        "mean_width": fmean(share.high - share.low for share in corrected),
        "mean_width_without_the_detector": fmean(share.high - share.low for share in alone),
    }
    print(json.dumps(vars(asked) | {name: round(value, 4) for name, value in figures.items()}, indent=2))
    return int(coverage < TARGET)


if __name__ == "__main__":
    sys.exit(main())
