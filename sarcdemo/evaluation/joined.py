"""Joins the files of predictions in a suite to each dataset that it scores."""

from pathlib import Path

from sarcdemo.core import Detector, Post
from sarcdemo.data import tables
from sarcdemo.data.predictions import joining
from sarcdemo.data.predictions.matching import Rows
from sarcdemo.data.read_options import ReadOptions
from sarcdemo.detectors import registry
from sarcdemo.detectors.predictions_file import PredictionsFile, several_seeds
from sarcdemo.evaluation.samples import Sample
from sarcdemo.evaluation.suite import Suite


def files_in(detector: Detector) -> list[PredictionsFile]:
    return [part for part in detector.parts() if isinstance(part, PredictionsFile)]


def paths_in(suite: Suite) -> list[Path]:
    return [file.source.path for name in suite.detectors for file in files_in(registry.load(name))]


class JoinedFile:
    """One file, joined to the whole of a test set before any sample is drawn from it."""

    def __init__(self, file: PredictionsFile, sample: Sample, suite: Suite) -> None:
        self._file, self._sample = file, sample
        rows, path = sample.all_rows, file.source.path
        posts, labels = [row.post for row in rows], [row.label for row in rows]
        test = Rows(Path(sample.name).name, range(1, len(rows) + 1), posts, sample.ids, labels, sample.has_pictures)
        options = _options(path, sample, suite)
        self._by_seed = joining.join(file.source, test, options, is_the_dataset=str(path.resolve()) == sample.file)
        first = next(iter(self._by_seed.values()))
        self.notes = [f"{file.info.name}: {' '.join(first.notes)}"]
        self.warnings = [*self._lacking(first), *first.warnings]

    def runs(self, default_seed: int) -> dict[int, PredictionsFile]:
        """Make a detector for each of the file's seeds."""
        runs = {}
        for seed, joined in self._by_seed.items():
            run = runs[default_seed if seed is None else seed] = PredictionsFile(
                self._file.info.name, self._file.source
            )
            run.bind(self._sample.posts, [joined.predictions[at] for at in self._sample.positions])
        return runs

    def bind(self, part: PredictionsFile, posts: list[Post]) -> None:
        """Give the answers to the file as a part of a vote or a cascade, whose posts may lack their context."""
        if len(runs := self.runs(0)) > 1:
            raise several_seeds(part.info.name)
        part.bind(posts, runs[0].row_answers)

    def _lacking(self, joined: joining.Joined) -> list[str]:
        sample = self._sample
        scored = zip(sample.positions, sample.posts, strict=True)
        if not (lacking := [post for at, post in scored if joined.predictions[at] is joining.MISSING]):
            return []
        count = f"{len(lacking):,} of the {len(sample.posts):,} test rows"
        return [f"{count} {'are' if lacking[1:] else 'is'} missing from its file, such as {lacking[0].text[:40]!r}."]


def _options(path: Path, sample: Sample, suite: Suite) -> ReadOptions:
    """Choose how to read the file. It may be a copy of the user's dataset, so it shares the columns that it has."""
    for name, options in suite.files.items():
        if Path(name).expanduser().resolve() == path.resolve() and name not in suite.own_files:
            return options
    if not suite.own_files:
        return ReadOptions(**suite.chosen())
    shared = suite.options_of(sample.name)
    layout = shared.model_dump(include={"sheet", "encoding", "header_row"} if str(path) == sample.file else set())
    table = tables.read(path, **layout)
    context = shared.context_column
    return ReadOptions(
        **layout,
        context_column=context if context and tables.find_column(table, [context]) else None,
        where={column: value for column, value in shared.where.items() if tables.find_column(table, [column])},
        label_values=suite.label_values | shared.label_values,
    )
