"""Benchmark the shipped checkpoints, then write eval/results/shipped.csv and each one's model card."""

import logging
from collections.abc import Iterator
from typing import Any

import sarcdemo
from sarcdemo.cli.output import showing_progress
from sarcdemo.data import catalog
from sarcdemo.files import shipped
from sarcdemo.runtime import checkpoint
from sarcdemo.training.card import write_card

EXAMPLES_OF_A_LABEL = 2


def failures(name: str, scores: list[dict[str, Any]]) -> Iterator[str]:
    worst = min(scores, key=lambda score: score["f1_macro"])
    counts = worst["confusion"]
    yield (
        f"It does worst on {worst['dataset']}: it misses {counts['fn']:,} of {counts['fn'] + counts['tp']:,} sarcastic "
        f"posts, and calls {counts['fp']:,} of the {counts['fp'] + counts['tn']:,} others sarcastic."
    )
    # Only the built-in set may be quoted.
    rows = catalog.load("starter").test
    judged = list(zip(rows, sarcdemo.load(name).predict([row.post for row in rows]), strict=True))
    for label, sign in (("sarcastic", 1), ("non-sarcastic", -1)):
        wrong = sorted((sign * said.score, row.post.text) for row, said in judged if row.label == label != said.label)
        for score, text in wrong[:EXAMPLES_OF_A_LABEL]:
            yield f"It scores {abs(score):.2f} on this {label} post of starter: “{text}”"


def main() -> None:
    logging.basicConfig(format="%(message)s")
    with showing_progress():
        records = sarcdemo.evaluate("shipped", output=shipped("eval", "results", "shipped.csv"))
    for folder in filter(checkpoint.is_checkpoint, sorted(shipped("checkpoints").iterdir())):
        scores = [record for record in records if record["detector"] == folder.name]
        write_card(checkpoint.read(folder), scores, list(failures(folder.name, scores)))


if __name__ == "__main__":
    main()
