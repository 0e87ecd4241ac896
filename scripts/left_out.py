"""Measure which sources help on sources that a model never saw: python scripts/left_out.py [GROUP]...

A small model is trained on the whole mix, and then on the mix less one group of sources at a time. Each is scored on
the validation rows of sources that none of them learnt from.
"""

import sys
from statistics import fmean

from sarcdemo.cli.output import print_table
from sarcdemo.core import Options
from sarcdemo.data import catalog
from sarcdemo.data.datasets.sampling import stratified
from sarcdemo.detectors import registry
from sarcdemo.evaluation.metrics import Answers, measure
from sarcdemo.predicting.prediction_cache import predict_stored
from sarcdemo.training.recipe import load_recipe
from sarcdemo.training.run import train_once

UNSEEN = ("isarcasm", "iac-v2", "riloff", "mmsd2-text")
TRIAL = {
    "name": "left-out",
    "keep_out": ["riloff", "iac-v1", "headlines"],
    "augment": 0.2,
    "teacher": None,
    "calibrate": False,
    "schedule.epochs": 1,
    "schedule.seed": 0,
}
GROUPS = {
    "tweets": {"semeval": 1000, "ghosh": 1000},
    "reddit": {"sarc": 1000, "figlang-reddit": 500},
    "twins": {"flute": 500, "sign": 500},
    "sincere": {"sincere-feelings": 500, "sincere-questions": 150, "sincere-reviews": 150},
    "model-labelled": {"pairs": 600, "replies": 900},
    "headlines": {"headlines": 600},
}


def auc_without(group: str) -> list[float]:
    sources = {name: rows for each, sources in GROUPS.items() if each != group for name, rows in sources.items()}
    data = [{"dataset": name, "rows": rows, "context": False, "validation_rows": 20} for name, rows in sources.items()]
    folder = train_once(load_recipe("fast").varied(TRIAL | {"data": data})).folder
    detector = registry.load(str(folder), Options(any_language=True))
    scores = []
    for name in UNSEEN:
        rows = stratified(catalog.load(name).validation, 400, 0)
        predictions = predict_stored(detector, [row.post for row in rows])
        scores.append(100 * (measure(Answers.of([row.label for row in rows], predictions))["auc"] or 0))
    return scores


if __name__ == "__main__":
    found = {group: auc_without(group) for group in sys.argv[1:] or ("nothing", *GROUPS)}
    lines = [[group, *(f"{auc:.1f}" for auc in (*each, fmean(each)))] for group, each in found.items()]
    print_table(("left out", *UNSEEN, "mean AUC"), lines)
