"""Turns predictions into a Score."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from statistics import fmean, stdev

from sarcdemo.core import NON_SARCASTIC, SARCASTIC, Detector, Prediction
from sarcdemo.data import catalog
from sarcdemo.data.datasets.picture_rows import rows_of
from sarcdemo.detectors import registry
from sarcdemo.evaluation import cautions, metrics
from sarcdemo.evaluation.metrics import Answers
from sarcdemo.evaluation.plan import FALLBACK_POOL, Entry
from sarcdemo.evaluation.published import published_for
from sarcdemo.evaluation.results import METRICS, Caution, ContextUse, DatasetSummary, Metrics, Score, SeedRun
from sarcdemo.evaluation.samples import Sample
from sarcdemo.predicting import cost
from sarcdemo.settings import mode_named

TRIVIAL_BASELINES = ("always", "hashtag")
NEWS = Prediction("ok", NON_SARCASTIC)


@dataclass(frozen=True)
class Answered:
    """The answers of one seed of an entry."""

    seed: int
    detector: Detector
    predictions: list[Prediction]
    checkpoint: str | None = None


def summarise(sample: Sample, entries: Sequence[Entry]) -> DatasetSummary:
    """Summarise a dataset: its size, trivial baselines, published scores and notes."""
    floors = {
        name: metrics.measure(Answers.of(sample.labels, registry.load(f"baseline/{name}").answer(sample.posts)))
        for name in TRIVIAL_BASELINES
    }
    notes = [*sample.notes, *dict.fromkeys(note for entry in entries for note in entry.notes)]
    if not sample.has_training_rows and any(entry.pool == FALLBACK_POOL for entry in entries):
        notes.append(f"It has no training rows, so demonstrations and baseline/tfidf draw on {FALLBACK_POOL}.")
    if uses := {entry.context for entry in entries} - {None}:
        notes.append(_context_note(uses))
    if len(set(sample.labels)) == 1:
        notes.append(f"Every row is {sample.labels[0]}, so only accuracy and coverage mean anything.")
    return DatasetSummary(
        name=sample.name,
        file=sample.file,
        sha256=sample.sha256,
        n=len(sample.posts),
        test_rows=sample.test_rows,
        sarcastic=sample.labels.count(SARCASTIC),
        floors=floors,
        published=published_for(sample.name, {entry.mode for entry in entries}, len(sample.posts) == sample.test_rows),
        notes=notes,
    )


def _context_note(uses: Set[ContextUse | None]) -> str:
    if uses == {"withheld"}:
        return "Scored without context: the turns before each post were withheld."
    if "withheld" in uses:
        return "Scored both with and without context, which is the turns before each post."
    return "Scored with context: a detector that reads it got the turns before each post."


def score(entry: Entry, seeds: Sequence[Answered], dataset: DatasetSummary) -> tuple[Score, list[Answers]]:
    """Score an entry. Each seed's answers come back too, for the tests between systems."""
    labels, first = entry.sample.labels, seeds[0]
    distinct = list({each.detector.fingerprint: each for each in seeds}.values())  # a seed may change nothing
    answers = [Answers.of(labels, each.predictions) for each in seeds]
    measured = [metrics.measure(each) for each in answers]
    predictions = [prediction for each in distinct for prediction in each.predictions]
    result = Score(
        system=entry.system,
        detector=entry.detector,
        mode=entry.mode,
        shots=entry.shots,
        pool=entry.pool,
        picture=entry.picture,
        context=entry.context,
        trained_on=list(first.detector.info.trained_on),
        varied=entry.varied,
        value=entry.value,
        dataset=dataset.name,
        n=dataset.n,
        metrics=_mean(measured),
        intervals=metrics.intervals(answers if len(distinct) > 1 else answers[:1]),
        spread={name: stdev(values) for name in METRICS if len(values := _defined(measured, name)) > 1},
        runs=[
            SeedRun(seed=each.seed, fingerprint=each.detector.fingerprint, metrics=values, checkpoint=each.checkpoint)
            for each, values in zip(seeds, measured, strict=True)
        ],
        confusion=metrics.confusion(answers[0]),
        roc=metrics.roc(answers[0]),
        calibration=metrics.calibration(answers[0]),
        unanswered=Counter(each.status for each in first.predictions if each.label is None),
        unparsed_as_news=_unparsed_as_sincere(entry, seeds)
        if entry.mode and mode_named(entry.mode).unparsed_as_sincere
        else None,
        seen_in_training=first.detector.count_seen(entry.posts),
        input_tokens=sum(each.input_tokens or 0 for each in predictions),
        output_tokens=sum(each.output_tokens or 0 for each in predictions),
        dollars=cost.spent(first.detector, predictions),
    )
    result.warnings = [
        *next(filter(None, (list(cautions.collapsed(each)) for each in answers)), []),
        *cautions.below_baseline(result, dataset),
        *cautions.other_split(dataset),
        *cautions.about_rows(result, sum(each.cut for each in first.predictions)),
        *(Caution(kind="file", message=message) for message in entry.warnings),
    ]
    return result, answers


def _defined(measured: Sequence[Metrics], name: str) -> list[float]:
    """List every seed's value, or none if any lacks one."""
    values = [value for each in measured if (value := each[name]) is not None]
    return values if len(values) == len(measured) else []


def _mean(measured: Sequence[Metrics]) -> Metrics:
    return {name: fmean(values) if (values := _defined(measured, name)) else None for name in METRICS}


def _unparsed_as_sincere(entry: Entry, seeds: Sequence[Answered]) -> Metrics:
    """Measure as the LoRA paper does: a reply that names no class is News. A row with no reply is still wrong."""
    measured = []
    for seed in seeds:
        read = [NEWS if each.status in ("unparsed", "truncated", "refused") else each for each in seed.predictions]
        measured.append(metrics.measure(Answers.of(entry.sample.labels, read)))
    return _mean(measured)


def pool_note(entry: Entry) -> str | None:
    """Says how many rows of the entry's pool were kept from it."""
    if not entry.pool or not (keys := entry.sample.kept_out_of(entry.pool)):
        return None
    rows = rows_of(catalog.load_for_training(entry.pool).train)
    if not (count := sum(catalog.row_key(row.text) in keys for row in rows)):
        return None
    return f"Left out {count:,} of the {len(rows):,} rows of the pool {entry.pool}, for being test rows here."
