"""The files that a run writes: its reports, and every system's prediction for every row."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

from sarcdemo.data import tables
from sarcdemo.errors import InputError
from sarcdemo.evaluation.joined import paths_in
from sarcdemo.evaluation.results import Results
from sarcdemo.evaluation.rows import sample_of, stored_predictions
from sarcdemo.evaluation.suite import Suite

ROW_COLUMNS = ("dataset", "row", "id", "text", "context", "label")
SYSTEM_COLUMNS = ("system", "detector", "mode", "seed", "prediction", "score", "status", "note")


@dataclass(frozen=True)
class Outputs:
    reports: list[Path]
    rows: Path | None

    @classmethod
    def checked(cls, reports: Iterable[str | PathLike[str]], rows: str | PathLike[str] | None, suite: Suite) -> Self:
        """Refuse a wrong file name before the run rather than after it."""
        outputs = cls([Path(name).expanduser() for name in reports], None if rows is None else Path(rows).expanduser())
        for file in outputs.reports:
            from sarcdemo.evaluation.report import check_format

            check_format(file)
        if outputs.rows:
            tables.check_output(outputs.rows)
            if outputs.rows.resolve() in map(Path.resolve, outputs.reports):
                raise InputError(f"{outputs.rows} cannot hold both the scores and the rows. Give each its own name.")
        inputs = {Path(name).expanduser().resolve() for name in [*suite.own_files, *map(str, paths_in(suite))]}
        for file in filter(None, [*outputs.reports, outputs.rows]):
            if file.resolve() in inputs:
                raise InputError(f"{file} is a dataset of this run, or its predictions. Give the results another name.")
        return outputs

    def write(self, results: Results) -> None:
        for file in self.reports:
            from sarcdemo.evaluation.report import export

            export(results, file)
        if self.rows:
            import pyarrow as pa

            types = {"context": pa.list_(pa.string()), "score": pa.float64()}
            tables.write(self.rows, [*ROW_COLUMNS, *SYSTEM_COLUMNS], _rows(results), types=types)


def _rows(results: Results) -> Iterator[tables.Row]:
    """Yield a row for each post, system and seed. Seeds that changed nothing are left out."""
    for dataset in dict.fromkeys(score.dataset for score in results.scores):
        sample = sample_of(results, dataset)
        described = [
            (dataset, position + 1, sample.id_at(position), post.text, list(post.context), label)
            for position, post, label in zip(sample.positions, sample.posts, sample.labels, strict=True)
        ]
        for score in (score for score in results.scores if score.dataset == dataset):
            is_seeded = len({run.fingerprint for run in score.runs}) > 1
            for run in score.runs if is_seeded else score.runs[:1]:
                system = score.system, score.detector, score.mode, run.seed
                for row, each in zip(described, stored_predictions(score, run, sample), strict=True):
                    yield (*row, *system, each.label, each.score, each.status, " ".join(each.notes()) or None)
