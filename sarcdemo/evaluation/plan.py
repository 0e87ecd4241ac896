"""Expands a suite into its entries: each system on each dataset. No model is loaded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from sarcdemo.core import DEFAULT_MODE, Detector, Options, Post
from sarcdemo.data.predictions.joining import NoMatch
from sarcdemo.detectors import registry
from sarcdemo.detectors.picture_words import reading_pictures
from sarcdemo.errors import InputError
from sarcdemo.evaluation.joined import JoinedFile, files_in
from sarcdemo.evaluation.results import ContextUse, PictureUse
from sarcdemo.evaluation.samples import Sample
from sarcdemo.evaluation.suite import OWN, Suite, Training
from sarcdemo.files import validated
from sarcdemo.models.registry import KINDS, PictureKind
from sarcdemo.settings import mode_named
from sarcdemo.training.recipe import Recipe, load_recipe

FALLBACK_POOL = "starter"  # for a dataset with no training rows of its own
WOULD_LEAK = "It would learn from the rows that it is tested on. Give the file a `split` column, or choose other data."
NEEDS_PICTURES = "It needs pictures. Choose a dataset that has them."


@dataclass
class Entry:
    """One system on one dataset, which gets one Score."""

    detector: str
    sample: Sample
    runs: dict[int, Detector | Recipe]  # by seed
    details: list[str] = field(default_factory=list)  # what tells it from the same detector's other entries
    mode: str | None = None
    shots: int | None = None
    pool: str | None = None
    picture: PictureUse | None = None
    context: ContextUse | None = None
    varied: str | None = None
    value: Any = None
    obstacle: str | None = None  # why it cannot be scored
    notes: list[str] = field(default_factory=list)  # how its files of predictions were read
    warnings: list[str] = field(default_factory=list)  # and what in them did not match

    @property
    def system(self) -> str:
        return f"{self.detector} ({', '.join(self.details)})" if self.details else self.detector

    @property
    def posts(self) -> list[Post]:
        return self.sample.as_given(self.picture, self.context)

    def configured(self, detector: Detector) -> Detector:
        """Set a detector up to run as this entry asks."""
        for part in detector.parts():
            part.leave_out(self.sample.kept_out_of(self.pool))
        return reading_pictures(detector) if self.picture == "words" else detector


def plan(suite: Suite, samples: Sequence[Sample]) -> list[Entry]:
    """List the entries by detector, so that each model loads once. A wrong name or key is refused here."""
    entries = [
        entry
        for name in suite.detectors
        for options, sample in product(suite.loaded_with.get(name, [None]), samples)
        for entry in _ready_made(name, sample, suite.as_loaded(options) if options else suite)
    ]
    if system := _repeated(entries):
        raise InputError(f"{system} is given twice, with options that its name does not show. Score each by itself.")
    entries += [entry for training in suite.train for entry in _to_train(training, samples, suite)]
    if system := _repeated(entries):
        raise InputError(f"The suite has {system} twice. Give each [[train]] table its own `name`.")
    return entries


def _repeated(entries: Sequence[Entry]) -> str | None:
    counts = Counter((entry.system, entry.sample.name) for entry in entries)
    return next((system for (system, _), count in counts.items() if count > 1), None)


def _ready_made(name: str, sample: Sample, suite: Suite) -> Iterator[Entry]:
    plain = registry.load(name)
    try:
        files = [JoinedFile(file, sample, suite) for file in files_in(plain)]
    except NoMatch as error:
        if len(suite.datasets) == 1:
            raise
        yield Entry(name, sample, {}, obstacle=str(error))
        return
    is_a_file = bool(files) and len(plain.parts()) == 1
    alone = [Entry(name, sample, {**files[0].runs(suite.seeds[0])})] if is_a_file else []
    for entry in alone or _variants(name, plain, sample, suite):
        for run in () if alone else entry.runs.values():
            assert isinstance(run, Detector)
            for file, part in zip(files, files_in(run), strict=True):
                file.bind(part, entry.posts)
        entry.notes = [note for file in files for note in file.notes]
        entry.warnings = [warning for file in files for warning in file.warnings]
        yield entry


def _variants(name: str, plain: Detector, sample: Sample, suite: Suite) -> Iterator[Entry]:
    """Yield an entry for each mode, pool and use of pictures and context that applies to the detector."""
    info = plain.info
    learns = any(part.learns_from_pool for part in plain.parts())
    for mode, shots in _promptings(suite) if info.modes else [(None, None)]:
        pools: Sequence[str | None] = suite.pools if shots or learns else [None]
        uses = _picture_uses(info.sees_pictures, sample, suite), _context_uses(info.reads_context, sample, suite)
        for pool, (picture, picture_detail), (context, context_detail) in product(pools, *uses):
            source = (sample.name if sample.has_training_rows else FALLBACK_POOL) if pool == OWN else pool
            entry = Entry(name, sample, {}, mode=mode, shots=shots, pool=source, picture=picture, context=context)
            details = (
                mode,
                shots is not None and f"k={shots}",
                len(pools) > 1 and _source_detail(pool),
                picture_detail,
                context_detail,
            )
            entry.details = [detail for detail in details if detail]
            if source and sample.would_leak(source):
                entry.obstacle = WOULD_LEAK
            elif info.needs_picture and not sample.has_pictures:
                entry.obstacle = NEEDS_PICTURES
            else:
                entry.runs = {
                    seed: entry.configured(registry.load(name, _options(entry, seed, suite))) for seed in suite.seeds
                }
            yield entry


def _promptings(suite: Suite) -> Iterator[tuple[str | None, int | None]]:
    for mode in map(mode_named, suite.modes):
        shots = suite.cot_shots if mode.reasons and suite.cot_shots else suite.shots
        yield from product([mode.name], shots if mode.takes_demonstrations else [None])


def _options(entry: Entry, seed: int, suite: Suite) -> Options:
    mode = mode_named(entry.mode or DEFAULT_MODE)
    if entry.shots == 0:  # the start of the curve is not paid for twice
        mode = mode.without_demonstrations or mode
    shots = Options.shots if entry.shots is None else entry.shots
    local: dict[str, Any] = suite.model_dump(include={"generate", "int8", "correct_prior"})
    return Options(mode, shots, entry.pool or Options.pool, seed, any_language=True, **local)


def _picture_uses(sees_pictures: bool, sample: Sample, suite: Suite) -> list[tuple[PictureUse | None, str | None]]:
    if not sample.has_pictures:
        return [(None, None)]
    if sees_pictures:
        return [("seen", None)]
    return [
        ("words", "with the picture's words") if words else ("ignored", "caption alone")
        for words in suite.picture_words
    ]


def _context_uses(reads_context: bool, sample: Sample, suite: Suite) -> list[tuple[ContextUse | None, str | None]]:
    """List the ways to give it the context, each with what tells it from the others. One that ignores it runs once."""
    if not sample.has_context:
        return [(None, None)]
    if True not in suite.context:
        return [("withheld", None)]
    if not reads_context:
        return [("ignored", None)]
    if False not in suite.context:
        return [("read", None)]
    return [("withheld", "without context"), ("read", "with context")]


def _source_detail(source: str | None) -> str | None:
    return source and ("from each set's own" if source == OWN else f"from {Path(source).name}")


def _to_train(training: Training, samples: Sequence[Sample], suite: Suite) -> Iterator[Entry]:
    base = load_recipe(training.recipe).varied(training.set)
    kind = KINDS.get(base.kind)
    picture_spec = kind.spec if isinstance(kind, PictureKind) else None
    sources: Sequence[str | None] = training.on or [None]
    for on, value, sample in product(sources, training.values or [None], samples):
        source = sample.name if on == OWN else on
        recipe = _on(base, source, [] if on == OWN else samples, suite) if source else base
        if training.vary:
            recipe = recipe.varied({training.vary: value})
        value_detail = training.vary and f"{training.vary.rpartition('.')[2]}={value}"
        uses = _picture_uses(picture_spec is not None, sample, suite)
        if picture_spec and not validated(picture_spec, recipe.model, f"Recipe {recipe.name}, [model]").sees_pictures:
            uses = [("ignored", None)]  # the text-only baselines of cue learning
        for (picture, picture_detail), (context, context_detail) in product(uses, _context_uses(True, sample, suite)):
            runs: dict[int, Detector | Recipe] = {seed: recipe.varied({"schedule.seed": seed}) for seed in suite.seeds}
            told = on != OWN and _source_detail(on), value_detail, picture_detail, context_detail
            details = [detail for detail in told if detail]
            entry = Entry(training.name or base.name, sample, runs, details, picture=picture, context=context)
            entry.varied, entry.value = training.vary, value
            if any(sample.would_leak(part.dataset) for part in recipe.data):
                entry.obstacle = WOULD_LEAK
            elif picture_spec and not sample.has_pictures:
                entry.obstacle = NEEDS_PICTURES
            yield entry


def _on(recipe: Recipe, source: str, tested: Sequence[Sample], suite: Suite) -> Recipe:
    """Give the recipe one source of data, less the rows that the other datasets test on."""
    others = [sample.name for sample in tested if sample.name != source and not sample.has_pictures]
    data = [recipe.drawing | {"dataset": source} | suite.options_of(source).chosen()]
    return recipe.varied({"data": data, "keep_out": list(dict.fromkeys([*recipe.keep_out, *others]))})
