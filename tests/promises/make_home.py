"""Makes a small home for every later version to open: `python -m tests.promises.make_home tests/promises/homes/X`.

Run it once for each release that changes a stored format. Homes that are there already are never made again.
"""

import json
import os
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import sarcdemo
from sarcdemo import jobs
from sarcdemo.annotation import consensus, erasing, exporting, flags, queue
from sarcdemo.core import Post
from sarcdemo.detectors.default import promote
from sarcdemo.evaluation.suite import compose
from sarcdemo.training.recipe import load_recipe
from sarcdemo.training.run import train
from tests.support.annotating import ANA, BEN, CAI, LEAD, NO, YES, enqueue, picture, review, verdict
from tests.support.tiny_models import write_labelled

TEXTS = ["oh great, the bus is late", "i heard, the bus is late"]
SETTINGS = 'memory_budget_gb = 4\n\n[aliases]\nfloor = "baseline/always"\n'


def annotate():
    queue.set_study("Judge the post alone.", 2)
    enqueue("What a lovely queue.", "The queue is long.", "=SUM(真棒) 🙃")
    review(ANA, YES, NO)
    review(BEN, NO, "unsure")
    queue.skip(CAI, queue.next_post(CAI).post_key)
    seen = Post("Lovely view.", picture())
    flags.flag(seen, YES, [verdict(0.2)], flagged=verdict(0.2), kind="literal", note="A wall.", annotator=ANA)
    flags.undo(flags.flag(Post("A slip."), NO, annotator=BEN), BEN)
    consensus.settle(Post("What a lovely queue.").key, YES, LEAD)
    flags.flag(Post("Forget me."), NO, annotator=CAI)
    erasing.erase_post(Post("Forget me.").key)


def train_two():
    data = [{"dataset": write_labelled(Path("toy.csv")).name}]
    lora = {"model.rank": 1, "model.targets": ["query"], "model.first_layer": 5, "schedule.epochs": 3}
    train(load_recipe("fast").varied({"name": "toy-lora", "data": data, "teacher": None, "keep_out": [], **lora}))
    small = {"model.embedding_size": 8, "model.hidden_size": 8, "schedule.learning_rate": 0.02}
    train(load_recipe("textcnn").varied({"name": "toy-network", "data": data, **small}))
    promote("toy-network")


def observed():
    """What a user would see of the home."""
    exporting.export(Path("events.jsonl"))
    return {
        "events": [json.loads(line) for line in Path("events.jsonl").read_text(encoding="utf-8").splitlines()],
        "scores": {
            name: [round(prediction.score, 4) for prediction in sarcdemo.load(name).predict(TEXTS)]
            for name in ("toy-lora", "toy-network")
        },
    }


def main(target):
    with TemporaryDirectory() as scratch, chdir(scratch):
        os.environ |= {"SARCDEMO_HOME": "home", "SARCDEMO_BACKUP_DIR": "backup"}
        Path("home").mkdir()
        Path("home/sarcdemo.toml").write_text(SETTINGS)
        annotate()
        train_two()
        suite = compose(None, detectors=["toy-network"], datasets=["starter"], limit=10)
        jobs.run_here("eval", suite.model_dump(mode="json"), "A benchmark")
        expected = json.dumps(observed(), indent=1, ensure_ascii=False)
        for folder in ("home", "backup"):
            shutil.copytree(folder, target / folder, ignore=shutil.ignore_patterns("*.lock"))
        (target / "expected.json").write_text(expected + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
