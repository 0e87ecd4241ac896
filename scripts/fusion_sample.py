"""Measures Multi-view CLIP and ResNet+BERT, with frozen encoders, on a small dataset with pictures.

python scripts/fusion_sample.py DATASET
"""

import os
import sys
import tempfile
import time

from cue_sample import report, train

from sarcdemo.data import catalog
from sarcdemo.runtime.checkpoint import WEIGHTS
from sarcdemo.runtime.model_cache import MODELS

# With the recipes' batches of 32, a few dozen posts would give one step in an epoch.
CHANGES = {"model.encoder_learning_rate": 0, "schedule.batch_size": 8, "schedule.patience": 10}


def main(name: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["SARCDEMO_HOME"] = home
        for recipe in ("multi-view-clip", "resnet-bert"):
            saved = train(name, CHANGES, recipe)
            size = (saved.folder / WEIGHTS).stat().st_size / 1e6
            report(f"{recipe} ({size:.1f} MB), test", saved.folder, catalog.load(name).test)
            MODELS.clear()
    print(f"All of it took {time.process_time():.0f} processor seconds.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(sys.argv[1])
