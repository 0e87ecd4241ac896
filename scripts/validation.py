"""Score a checkpoint on validation rows, source by source: python scripts/validation.py DETECTOR [SOURCE]...

Mixes, stages and thresholds are chosen by this table, so that the test sets are scored only once.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sarcdemo.cli.output import print_table
from sarcdemo.core import SARCASTIC, Detector, Example, Options, Prediction
from sarcdemo.data import catalog
from sarcdemo.data.datasets.sampling import hash_rank
from sarcdemo.detectors import registry
from sarcdemo.evaluation.metrics import Answers, measure
from sarcdemo.predicting.prediction_cache import predict_stored

POSTS = 150  # of each source
SOURCES = [
    *("semeval", "ghosh", "isarcasm", "iac-v1", "iac-v2", "riloff", "mmsd2-text", "long-posts", "sincere-reviews"),
    *("figlang-twitter", "figlang-reddit", "sarc", "plain-exchanges", "context-pairs", "spoken-replies"),
    "product-reviews",
]


def sample(detector: Detector, source: str) -> list[Example]:
    """Choose validation rows that the detector has not seen. A reply comes under all of its contexts."""
    rows = catalog.load(source).validation
    texts = set(sorted({row.post.text for row in rows}, key=hash_rank)[:POSTS])
    return [row for row in rows if row.post.text in texts and not detector.count_seen([row.post])]


def line(name: str, rows: Sequence[Example], predictions: Sequence[Prediction]) -> list[str]:
    answers = Answers.of([row.label for row in rows], predictions)
    measured = measure(answers)
    f1 = measured["f1_macro"] if any(row.label == SARCASTIC for row in rows) else None
    right = defaultdict(list)
    for row, is_right in zip(rows, answers.right, strict=True):
        right[row.post.text].append(is_right)
    pairs = [all(verdicts) for verdicts in right.values() if len(verdicts) == 2]
    both = sum(pairs) / len(pairs) if name == "context-pairs" else None
    values = f1, measured["auc"], answers.said.mean(), answers.truth.mean(), both
    return [name, str(len(rows)), *("" if value is None else f"{100 * value:.1f}" for value in values)]


def main(name: str, sources: Sequence[str]) -> None:
    detector = registry.load(name, Options(any_language=True))
    lines = []
    for source in sources:
        rows = sample(detector, source)
        lines.append(line(source, rows, predict_stored(detector, [row.post for row in rows])))
        if rows[0].post.context and source != "context-pairs":
            alone = predict_stored(detector, [replace(row.post, context=()) for row in rows])
            lines.append(line(f"{source} without context", rows, alone))
    print_table(("source", "rows", "macro F1", "AUC", "called sarcastic", "truly", "both right"), lines)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:] or SOURCES)
