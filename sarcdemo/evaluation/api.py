"""`sarcdemo.evaluate`. Importing this is quick; the work's imports wait for the call."""

import logging
from collections.abc import Callable, Iterable
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from sarcdemo.core import Detector
from sarcdemo.errors import InputError, SarcdemoError

if TYPE_CHECKING:
    from sarcdemo.evaluation.results import Results
    from sarcdemo.evaluation.suite import Suite

Name = str | PathLike[str]
Model = Name | Detector | Callable[[list[str]], Any]  # a function gives each text a probability or a label
Data = Any  # a name, a pandas DataFrame, a `datasets.Dataset`, a list of dicts, or a dict of such tables by split

log = logging.getLogger(__name__)


def evaluate(
    suite: Name | None = None,
    *,
    detectors: Model | Iterable[Model] = (),
    modes: str | Iterable[str] = (),
    datasets: Data | Iterable[Data] = (),
    limit: int | None = None,
    seeds: int | Iterable[int] = (),
    shots: int | Iterable[int] = (),
    pool: Data | Iterable[Data] = (),
    picture_words: bool | Iterable[bool] = (),
    context: bool | Iterable[bool] = (),
    generate: bool | None = None,
    int8: bool | None = None,
    correct_prior: bool | None = None,
    max_calls: int | None = None,
    max_dollars: float | None = None,
    rescore: bool | None = None,
    output: Name | Iterable[Name] = (),
    rows: Name | None = None,
    yes: bool = False,
    **reading: Any,
) -> list[dict[str, Any]]:
    """Run a benchmark, and return the records that `sarcdemo eval --json` prints. The arguments are its flags.

    A detector may be a function from a list of texts to probabilities or labels, or a `Detector`.
    A dataset or a pool may be a pandas DataFrame, a `datasets.Dataset` or `DatasetDict`, or what `load_dataset` gives.
    `reading` takes the options for reading those and your files, such as `text_column`, `label_values` and `where`.
    A run that would pay an API needs `yes=True` or a cap.
    If a detector fails, the others still run and `output` is written; then SarcdemoError is raised.
    Answers are stored, so calling again does only what is missing.
    """
    from sarcdemo.data.read_options import ReadOptions
    from sarcdemo.evaluation.arguments import Arguments
    from sarcdemo.evaluation.outputs import Outputs
    from sarcdemo.evaluation.suite import compose
    from sarcdemo.files import validated

    given = Arguments()
    several = {"modes": modes, "seeds": seeds, "shots": shots, "picture_words": picture_words, "context": context}
    chosen = compose(
        None if suite is None else fspath(suite),
        **{key: given.listed(value) for key, value in several.items()},
        detectors=given.detectors(detectors),
        datasets=given.datasets(datasets),
        pool=given.datasets(pool),
        limit=limit,
        generate=generate,
        int8=int8,
        correct_prior=correct_prior,
        max_calls=max_calls,
        max_dollars=max_dollars,
        rescore=rescore,
        **validated(ReadOptions, reading, "evaluate").chosen(),
    )
    chosen.loaded_with.update(given.loaded_with)
    with given.named():
        outputs = Outputs.checked(given.listed(output), rows, chosen)
        results = _run(chosen, yes)
        outputs.write(results)
    if results.failures:
        raise SarcdemoError(" ".join(f"Not scored: {failure.line}" for failure in results.failures))
    return results.records()


def _run(suite: "Suite", yes: bool) -> "Results":
    from sarcdemo.detectors.predictions_file import PREFIX
    from sarcdemo.evaluation import run, spending

    if (planned := spending.estimate(suite)).calls:
        log.warning("\n".join(planned.lines()))
        capped = suite.max_calls is not None or suite.max_dollars is not None
        if not (yes or capped or planned.total.dollars == 0):
            raise InputError("No calls were made: a paid run needs yes=True, max_calls or max_dollars.")
    results = run.evaluate(suite)
    for summary in results.datasets:
        for line in summary.notes:
            if summary.file or line.startswith(PREFIX):
                log.warning("%s: %s", summary.name, line)
    for score in results.scores:
        for warning in score.warnings:
            if warning.kind == "file":
                log.warning("%s on %s: %s", score.system, score.dataset, warning.message)
    return results
