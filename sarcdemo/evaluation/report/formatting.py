"""Names, numbers and orders that tables and plots share."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePath

from sarcdemo.evaluation.results import Results, Score

TEMPLATES = Path(__file__).with_name("templates")
METRIC_NAMES = {
    "f1_macro": "Macro F1",
    "f1_sarcastic": "Sarcastic F1",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "precision_macro": "Macro precision",
    "recall_macro": "Macro recall",
    "auc": "AUC",
    "coverage": "Coverage",
}
BASELINE_NAMES = {"always": "Trivial baseline: always sarcastic", "hashtag": "Trivial baseline: hashtag rule"}
MISSING = "–"


def points(value: float | None) -> str:
    """Format a metric from 0 to 1 as a figure from 0 to 100."""
    return MISSING if value is None else f"{100 * value:.1f}"


def p_value(p: float | None) -> str:
    return MISSING if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def dataset_name(results: Results, dataset: str) -> str:
    """Drop the folders from a file's name, unless another dataset of the run has the same name."""
    name = PurePath(dataset).name
    return name if sum(PurePath(each.name).name == name for each in results.datasets) == 1 else dataset


def sampling_note(results: Results) -> str:
    """Say in a sentence to append that samples were scored, or nothing if every test set was scored whole."""
    sizes = [summary.n for summary in results.datasets if summary.n < summary.test_rows]
    return f" Scored on a sample: at most {max(sizes):,} rows of each test set." if sizes else ""


def context_note(results: Results) -> str:
    """Say in a sentence to append whether conversations had their context, unless the systems' names say it."""
    if len(results.suite.context) > 1 or not any(score.context for score in results.scores):
        return ""
    return f" Conversations were scored {'with' if results.suite.context[0] else 'without'} their context."


def headline(results: Results) -> str:
    """Sum up a run in a sentence or two: its best system, and how clearly that one leads."""
    if not results.scores:
        return "Nothing was scored."
    systems = by_system(results)
    best, scores = next(iter(systems.items()))
    where = f"on {dataset_name(results, next(iter(scores)))}" if len(scores) == 1 else f"over {len(scores)} datasets"
    figure = f"{'' if len(scores) == 1 else 'mean '}macro F1 of {points(mean_macro_f1([*scores.values()]))} {where}"
    if len(scores) == 1:
        finding = standing(results, *scores.values())
    else:
        wins = sum(map(results.is_winner, scores.values()))
        finding = f"It is clearly ahead of the rest on {wins or 'none'} of them." if results.differences else ""
    lead = f"{best} has a {figure}. {finding}".strip() + sampling_note(results) + context_note(results)
    return lead + (" Read its warnings below." if any(score.warnings for score in scores.values()) else "")


def standing(results: Results, score: Score) -> str:
    """Say in a sentence whether the top score on a dataset is clearly the best, or nothing if it was not tested."""
    if results.is_winner(score):
        return f"{score.system} is clearly ahead of the rest."
    level = [test.second for test in results.differences_of(score) if not test.is_clear]
    return f"There is no clear winner: {score.system} is not clearly ahead of {', '.join(level)}." if level else ""


def macro_f1(score: Score) -> float:
    return score.metrics["f1_macro"] or 0.0


def mean_macro_f1(scores: Sequence[Score]) -> float:
    return sum(map(macro_f1, scores)) / len(scores)


def ranked(results: Results, dataset: str) -> list[Score]:
    return sorted((score for score in results.scores if score.dataset == dataset), key=macro_f1, reverse=True)


def scored_datasets(results: Results) -> list[str]:
    scored = {score.dataset for score in results.scores}
    return [summary.name for summary in results.datasets if summary.name in scored]


def by_system(results: Results) -> dict[str, dict[str, Score]]:
    """Group the scores by system, then dataset. Systems with the most datasets, then the best mean, come first."""
    systems: defaultdict[str, dict[str, Score]] = defaultdict(dict)
    for score in results.scores:
        systems[score.system][score.dataset] = score
    return dict(sorted(systems.items(), key=lambda item: (-len(item[1]), -mean_macro_f1([*item[1].values()]))))
