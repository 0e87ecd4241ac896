"""Gives `headlines` 300 of its own errors on iSarcasmEval's train split as annotations, and scores the retrained model.

A control is trained by the same recipe less the corrections, since the everyday posts that are mixed in teach too.
"""

import os
import random
import tempfile
from itertools import islice

import sarcdemo
from sarcdemo.annotation import flags, queue
from sarcdemo.cli.output import showing_progress
from sarcdemo.data import catalog
from sarcdemo.training.corrections import CORRECTIONS, corrections_recipe
from sarcdemo.training.run import train

PARENT, ERRORS, BATCH = "headlines", 300, 200


def flag_errors() -> None:
    queue.set_votes_per_post(1)
    rows = catalog.load("isarcasm").train
    shuffled = random.Random(0).sample(rows, len(rows))
    parent = sarcdemo.load(PARENT)
    wrong = (
        row
        for batch in (shuffled[start : start + BATCH] for start in range(0, len(shuffled), BATCH))
        for row, said in zip(batch, parent.predict([row.post for row in batch]), strict=True)
        if said.label != row.label
    )
    for row in islice(wrong, ERRORS):
        flags.flag(row.post, row.label)


def main() -> None:
    flag_errors()
    recipe = corrections_recipe(PARENT, "retrained")
    uncorrected = [source.model_dump() for source in recipe.data if source.dataset != CORRECTIONS]
    train(recipe)
    train(recipe.varied({"name": "control", "data": uncorrected}))
    for dataset in ("isarcasm", "headlines", CORRECTIONS):
        for record in sarcdemo.evaluate(detectors=[PARENT, "retrained", "control"], datasets=dataset):
            scores = ", ".join(f"{metric} {100 * record[metric]:.1f}" for metric in ("f1_macro", "f1_sarcastic", "auc"))
            print(f"{dataset} ({record['n']} rows), {record['detector']}: {scores}")
            print(f"  {record['confusion']}; McNemar: {record['mcnemar']}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, showing_progress():
        os.chdir(home)  # away from any sarcdemo.toml and its backup
        os.environ.update(SARCDEMO_HOME=home, SARCDEMO_BACKUP_DIR="", SARCDEMO_BACKUP_DATASET="")
        main()
