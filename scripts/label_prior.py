"""Compare ways to measure a local LLM's label prior, on validation rows: python scripts/label_prior.py [DETECTOR]"""

import sys
from collections.abc import Sequence
from statistics import fmean, median

from sarcdemo.cli.output import print_table
from sarcdemo.core import Detector, Example, Options, Post, Prediction, label_of
from sarcdemo.data import catalog
from sarcdemo.data.datasets.sampling import stratified
from sarcdemo.detectors import registry
from sarcdemo.detectors.prompted.label_prior import log_odds_of, reference_posts
from sarcdemo.evaluation.metrics import Answers, measure
from sarcdemo.predicting.prediction_cache import predict_stored
from sarcdemo.settings import SMALL_LLM

SOURCES = ("semeval", "ghosh", "headlines")
ROWS = {"zero-shot": 80, "headline": 30, "few-shot": 40}  # of each source
CONTENT_FREE = [Post("N/A"), Post("[MASK]"), Post("...")]


def log_odds(detector: Detector, posts: Sequence[Post]) -> list[float]:
    return [log_odds_of(prediction) for prediction in predict_stored(detector, posts)]


def cell(rows: Sequence[Example], raw: Sequence[float], prior: float) -> str:
    """Give the macro F1, and in brackets the share that is called sarcastic."""
    answers = Answers.of([row.label for row in rows], [Prediction("ok", label_of(each >= prior)) for each in raw])
    return f"{100 * measure(answers)['f1_macro']:.1f} ({answers.said.mean():.0%})"


def main(name: str) -> None:
    lines = []
    for mode, size in ROWS.items():
        detector = registry.load(name, Options(mode, correct_prior=False))
        rows = [row for source in SOURCES for row in stratified(catalog.load(source).validation, size, 0)]
        raw = log_odds(detector, [row.post for row in rows])
        both = log_odds(detector, [*CONTENT_FREE, *reference_posts(with_context=False, with_picture=False)])
        empty, reference = both[: len(CONTENT_FREE)], both[len(CONTENT_FREE) :]
        priors = 0, fmean(empty), median(reference), fmean(reference)
        lines.append([mode, str(len(rows)), *(cell(rows, raw, prior) for prior in priors)])
    print_table(("mode", "rows", "uncorrected", "content-free", "reference median", "reference mean"), lines)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else SMALL_LLM)
