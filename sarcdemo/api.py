"""The functions that `import sarcdemo` offers. Importing them is quick; each call imports what it needs."""

from os import PathLike, fspath
from typing import Any

from sarcdemo.core import DEFAULT_MODE, Detector, Options, Picture
from sarcdemo.evaluation.api import Model, evaluate

__all__ = ["evaluate", "load", "load_dataset", "load_picture"]


def load(
    name: Model | None = None,
    *,
    mode: str = DEFAULT_MODE,
    shots: int = Options.shots,
    pool: str | PathLike[str] = Options.pool,
    seed: int = Options.seed,
    generate: bool = False,
    int8: bool = False,
    correct_prior: bool = True,
    any_language: bool = False,
) -> Detector:
    """Load a detector by its name or folder, or the default one. Its model loads at the first `predict`.

    In place of a name, it takes a function from a list of texts to probabilities or labels, or a `Detector`.
    The keywords are those of `sarcdemo eval` and `predict`. A detector ignores the ones that do not apply to it.
    """
    from sarcdemo.detectors import registry
    from sarcdemo.detectors.custom import names, wrapper
    from sarcdemo.detectors.picture_words import reading_pictures
    from sarcdemo.settings import settings

    options = Options(
        mode, shots, fspath(pool), seed, generate, int8, any_language=any_language, correct_prior=correct_prior
    )
    if isinstance(name, Detector) and name.loaded_as:
        return name
    source = settings().default_detector if name is None else name
    if isinstance(source, str | PathLike):
        source = fspath(source)
        with names.one_run():
            detector = registry.load(source, options)
    else:
        source = wrapper.checked(source)
        detector = wrapper.CustomDetector(wrapper.name_of(source), source)
    detector = reading_pictures(detector)
    detector.loaded_as = source, options
    return detector


def load_dataset(name: str | PathLike[str], split: str | None = None, **reading: Any) -> Any:
    """Load a dataset's leak-free splits, as a dict of lists of rows, or only the list of the one `split`.

    A row is a dict with the columns of `sarcdemo datasets export`. `reading` takes the options for reading a file.
    """
    from sarcdemo.data import splits
    from sarcdemo.data.read_options import ReadOptions
    from sarcdemo.errors import unknown
    from sarcdemo.files import validated

    dataset = splits.load(fspath(name), validated(ReadOptions, reading, "load_dataset"))
    names = splits.splits_of(dataset)
    if split is None:
        return {each: list(splits.records(dataset, each)) for each in names}
    if split not in names:
        raise unknown("split", str(split), names)
    return list(splits.records(dataset, split))


def load_picture(source: str | PathLike[str] | bytes) -> Picture:
    """Load a picture for `Post(text, image)`, from a file or its bytes: upright, and without its metadata."""
    from sarcdemo.data.pictures import loading

    return loading.load_picture(source if isinstance(source, bytes) else fspath(source))
