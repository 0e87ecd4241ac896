"""`sarcdemo.evaluate`. Importing this is quick; the work's imports wait for the call."""

import logging
from collections.abc import Iterable
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sarcdemo.errors import InputError, SarcdemoError

if TYPE_CHECKING:
    from sarcdemo.evaluation.results import Results

Name = str | PathLike[str]

log = logging.getLogger(__name__)


def evaluate(
    suite: Name | None = None,
    *,
    detectors: Name | Iterable[Name] = (),
    modes: str | Iterable[str] = (),
    datasets: Name | Iterable[Name] = (),
    limit: int | None = None,
    seeds: int | Iterable[int] = (),
    shots: int | Iterable[int] = (),
    pool: Name | Iterable[Name] = (),
    picture_words: bool | Iterable[bool] = (),
    context: bool | Iterable[bool] = (),
    generate: bool | None = None,
    int8: bool | None = None,
    correct_prior: bool | None = None,
    max_calls: int | None = None,
    max_dollars: float | None = None,
    rescore: bool | None = None,
    output: Name | Iterable[Name] = (),
    yes: bool = False,
    **reading: Any,
) -> list[dict[str, Any]]:
    """Run a benchmark, and return the records that `sarcdemo eval --json` prints. The arguments are its flags.

    `reading` takes the options for reading your files, such as `text_column`, `label_values` and `where`.
    A run that would pay an API needs `yes=True` or a cap.
    If a detector fails, the others still run and `output` is written; then SarcdemoError is raised.
    Answers are stored, so calling again does only what is missing.
    """
    from sarcdemo.data.read_options import ReadOptions
    from sarcdemo.evaluation import run, spending
    from sarcdemo.evaluation.suite import compose
    from sarcdemo.files import validated

    several = {"detectors": detectors, "modes": modes, "datasets": datasets, "seeds": seeds, "shots": shots}
    several |= {"pool": pool, "picture_words": picture_words, "context": context}
    read = validated(ReadOptions, reading, "evaluate")
    chosen = compose(
        None if suite is None else fspath(suite),
        **{key: _listed(value) for key, value in several.items()},
        limit=limit,
        generate=generate,
        int8=int8,
        correct_prior=correct_prior,
        max_calls=max_calls,
        max_dollars=max_dollars,
        rescore=rescore,
        **read.chosen(),
    )
    files = checked_outputs(_listed(output), chosen.datasets)
    if (planned := spending.estimate(chosen)).calls:
        log.warning("\n".join(planned.lines()))
        capped = chosen.max_calls is not None or chosen.max_dollars is not None
        if not (yes or capped or planned.total.dollars == 0):
            raise InputError("No calls were made: a paid run needs yes=True, max_calls or max_dollars.")
    results = run.evaluate(chosen)
    for summary in results.datasets:
        for line in summary.notes if summary.file else ():
            log.warning("%s: %s", summary.name, line)
    write_outputs(results, files)
    if results.failures:
        raise SarcdemoError(" ".join(f"Not scored: {failure.line}" for failure in results.failures))
    return results.records()


def checked_outputs(names: Iterable[Name], datasets: Iterable[str]) -> list[Path]:
    """Refuse a wrong file name before the run rather than after it."""
    files = [Path(name).expanduser() for name in names]
    if files:
        from sarcdemo.evaluation.report import check_format

        inputs = {Path(name).expanduser().resolve() for name in datasets}
        for file in files:
            check_format(file)
            if file.resolve() in inputs or file.is_dir():
                raise InputError(f"{file} is a folder, or a dataset of this run. Give another name for the results.")
    return files


def write_outputs(results: "Results", files: Iterable[Path]) -> None:
    for file in files:
        from sarcdemo.evaluation.report import export

        export(results, file)


def _listed(value: Any) -> list[Any]:
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [fspath(each) if isinstance(each, PathLike) else each for each in values if each is not None]
