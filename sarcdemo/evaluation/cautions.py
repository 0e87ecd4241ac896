"""Finds the warnings that go beside a score."""

from collections.abc import Iterator

from sarcdemo.core import NON_SARCASTIC, SARCASTIC
from sarcdemo.data.catalog import DATASETS
from sarcdemo.evaluation.metrics import Answers
from sarcdemo.evaluation.results import Caution, DatasetSummary, Score

COLLAPSE_SHARE = 0.9
BASELINE_NAMES = {"always": "calling every post sarcastic", "hashtag": "the hashtag rule"}
F1_NAMES = {"f1_sarcastic": "sarcastic F1", "f1_macro": "macro F1"}


def collapsed(answers: Answers) -> Iterator[Caution]:
    """Warn if one label is nearly always predicted, and the other less than half as often as it occurs."""
    said, truth = answers.said[answers.answered], answers.truth[answers.answered]
    if not len(said):
        return
    for label, share, true_share in (
        (SARCASTIC, said.mean(), truth.mean()),
        (NON_SARCASTIC, 1 - said.mean(), 1 - truth.mean()),
    ):
        if share >= COLLAPSE_SHARE and 1 - share < (1 - true_share) / 2:
            message = f"Collapsed to one class: it calls {share:.0%} of posts {label}, where {true_share:.0%} are."
            yield Caution(kind="collapsed", message=message)


def below_baseline(score: Score, dataset: DatasetSummary) -> Iterator[Caution]:
    for metric, metric_name in F1_NAMES.items():
        if not dataset.beats_baselines(score.metrics, metric):
            value, (best, name) = score.metrics[metric] or 0, dataset.best_baseline(metric)
            message = f"Does not beat a trivial baseline: {metric_name} {100 * value:.1f}, against {100 * best:.1f} for"
            yield Caution(kind="floor", message=f"{message} {BASELINE_NAMES[name]}.")
            return


def other_split(dataset: DatasetSummary) -> Iterator[Caution]:
    """Warn if our copy of a benchmark has more or fewer test rows than its paper."""
    info = None if dataset.file else DATASETS.get(dataset.name)
    if info and info.paper_test_rows not in (None, dataset.test_rows):
        sizes = f"{dataset.test_rows:,} test rows, where its paper has {info.paper_test_rows:,}"
        message = f"This copy of {info.name} has {sizes}, so published scores are not strictly comparable."
        yield Caution(kind="split", message=message)


def about_rows(score: Score, truncated: int) -> Iterator[Caution]:
    def rows(count: int) -> str:
        return f"{count:,} of {score.n:,}"

    if score.seen_in_training:
        yield Caution(kind="seen", message=f"It saw {rows(score.seen_in_training)} test rows in training.")
    if score.unanswered:
        reasons = ", ".join(f"{count:,} {status}" for status, count in score.unanswered.items())
        retry = " Run it again to retry the errors." if "error" in score.unanswered else ""
        message = f"No answer for {rows(sum(score.unanswered.values()))} rows ({reasons}); they count as wrong.{retry}"
        yield Caution(kind="unanswered", message=message)
    elif (coverage := score.metrics["coverage"] or 0) < 1:
        message = f"Later seeds left rows unanswered (coverage {coverage:.1%}); they count as wrong."
        yield Caution(kind="unanswered", message=message)
    if score.context == "ignored":
        yield Caution(kind="context", message="It ignores context, so its score is the same with and without.")
    if truncated:
        yield Caution(kind="cut", message=f"It read only the start of {rows(truncated)} posts.")
