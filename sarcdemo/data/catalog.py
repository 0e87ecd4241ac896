"""Turns a dataset's name, or the path of a labelled file, into its rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from sarcdemo.core import text_key
from sarcdemo.data import benchmarks, builtin_sets
from sarcdemo.data.dataset import Dataset, row_key
from sarcdemo.data.download import fetch, sources
from sarcdemo.data.picture_rows import rows_of
from sarcdemo.errors import unknown

__all__ = [
    "DATASETS",
    "ENGLISH_BENCHMARKS",
    "Dataset",
    "DatasetInfo",
    "is_cached",
    "load",
    "load_for_training",
    "row_key",
    "test_keys",
]


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    summary: str
    credit: str
    licence: str
    language: str = "English"
    has_pictures: bool = False
    benchmark: bool = True  # False for a set that is offered for training only
    builtin: bool = False  # needs no download
    version: int = 1  # goes up with any change to the rows or their splits


_UNSTATED = "none stated"
_OURS = "sarcdemo; model-labelled", "MIT"
_SEMEVAL = "Van Hee, Lefever and Hoste, 2018", "CC BY-NC-SA 4.0, academic use"
_GHOSH = "Ghosh and Veale, 2016", "LGPL-3.0"
_ISARCASM = "Abu Farha, Oprea, Wilson and Magdy, 2022", "MIT"
_MMSD2 = "Qin et al., 2023", _UNSTATED
_MSD = "Cai, Cai and Wan, 2019", _UNSTATED


def _annotated(name: str, summary: str) -> DatasetInfo:
    return DatasetInfo(name, summary, "your annotators", "yours", language="any", benchmark=False, builtin=True)


DATASETS = {
    info.name: info
    for info in (
        DatasetInfo("starter", "Everyday posts with many near pairs; model-labelled", *_OURS, builtin=True),
        DatasetInfo("semeval", "SemEval-2018 Task 3A tweets, without the irony hashtags", *_SEMEVAL),
        DatasetInfo("semeval-tagged", "SemEval with the hashtags that give the test labels away", *_SEMEVAL),
        DatasetInfo("ghosh", "Tweets labelled by their hashtags, with those removed", *_GHOSH),
        DatasetInfo("ghosh-tagged", "Ghosh with the hashtags that give the labels away", *_GHOSH),
        DatasetInfo("isarcasm", "iSarcasmEval tweets, labelled by their own authors", *_ISARCASM),
        DatasetInfo("iac-v1", "Debate forum posts", "Lukin and Walker, 2013; splits by Liu et al., 2022", _UNSTATED),
        DatasetInfo("iac-v2", "Debate forum posts", "Oraby et al., 2016; splits by Liu et al., 2022", _UNSTATED),
        DatasetInfo("riloff", "Hand-labelled tweets; very small", "Riloff et al., 2013", "MIT, but for the tweets"),
        DatasetInfo("headlines", "Satirical and real news headlines, balanced", "Misra and Arora, 2019", _UNSTATED),
        DatasetInfo("isarcasm-ar", "iSarcasmEval's Arabic posts", *_ISARCASM, language="Arabic"),
        DatasetInfo("cmma", "Lines from television series, text only", "Zhang et al., 2023", "CC BY-NC 4.0", "Chinese"),
        DatasetInfo("mmsd2", "MMSD2.0 tweets with pictures (2.5 GB)", *_MMSD2, has_pictures=True),
        DatasetInfo("msd", "The original MSD tweets with pictures (2.5 GB)", *_MSD, has_pictures=True),
        DatasetInfo("pairs", "Sarcastic and sincere near twins; model-labelled", *_OURS, benchmark=False, builtin=True),
        DatasetInfo("isarcasm-rephrases", "Sincere rewordings of sarcastic tweets", *_ISARCASM, benchmark=False),
        DatasetInfo("mmsd2-text", "MMSD2.0's texts, without the pictures", *_MMSD2, benchmark=False),
        DatasetInfo("msd-text", "MSD's texts, without the pictures", *_MSD, benchmark=False),
        _annotated("annotations", "The consensus of the flags and annotations stored here"),
        _annotated("corrections", "That consensus with a fifth held out, for learning from it"),
    )
}
ENGLISH_BENCHMARKS = ("starter", "semeval", "ghosh", "isarcasm", "iac-v1", "iac-v2", "riloff", "headlines")

# The corpus in sources.toml that each downloaded text set comes from, and its reader.
_DOWNLOADED: dict[str, tuple[str, Callable[[str, benchmarks.Files], Dataset]]] = {
    "semeval": ("semeval", benchmarks.semeval),
    "semeval-tagged": ("semeval", partial(benchmarks.semeval, tagged=True)),
    "ghosh": ("ghosh", benchmarks.ghosh),
    "ghosh-tagged": ("ghosh", partial(benchmarks.ghosh, tagged=True)),
    "isarcasm": ("isarcasm", benchmarks.isarcasm),
    "isarcasm-ar": ("isarcasm-ar", benchmarks.isarcasm),
    "isarcasm-rephrases": ("isarcasm", benchmarks.isarcasm_rephrases),
    "iac-v1": ("iac-v1", benchmarks.iac),
    "iac-v2": ("iac-v2", benchmarks.iac),
    "riloff": ("riloff", benchmarks.riloff),
    "headlines": ("headlines", benchmarks.headlines),
    "cmma": ("cmma", benchmarks.cmma),
    "mmsd2-text": ("mmsd2", benchmarks.mmsd2_text),
    "msd-text": ("msd", benchmarks.msd_text),
}
_BUILTIN = {"starter": cache(builtin_sets.starter), "pairs": cache(builtin_sets.pairs)}


def load(name_or_path: str | Path) -> Dataset:
    """A named set, downloaded on first use, or a labelled file. A file with no `split` column is all test rows."""
    return _load(name_or_path, for_training=False)


def load_for_training(name_or_path: str | Path) -> Dataset:
    """As `load`, but a file with no `split` column is all training rows, less a tenth for validation."""
    return _load(name_or_path, for_training=True)


def _load(name_or_path: str | Path, for_training: bool) -> Dataset:
    name = str(name_or_path)
    if name in _BUILTIN:
        return _BUILTIN[name]()
    if name in _DOWNLOADED:
        files = sources()[_DOWNLOADED[name][0]]
        return _read_downloaded(name, tuple((role, fetch(source)) for role, source in files.items()))
    if name in DATASETS and DATASETS[name].has_pictures:
        from sarcdemo.data import picture_sets

        return picture_sets.load(name)

    from sarcdemo.data import labelled

    if name == "annotations":
        return labelled.from_annotations(for_training)
    if name == "corrections":
        return labelled.from_corrections()
    path = Path(name).expanduser()
    if name and (path.is_dir() or path.suffix.lower() == ".zip"):
        from sarcdemo.data import picture_sets

        return picture_sets.from_bundle(path, for_training)
    if path.is_file() or path.suffix or path.name != name:
        return labelled.from_file(path, for_training)
    raise unknown("dataset", name, DATASETS)


@cache
def _read_downloaded(name: str, files: tuple[tuple[str, Path], ...]) -> Dataset:
    return _DOWNLOADED[name][1](name, dict(files))


def is_cached(name: str) -> bool:
    """Whether a named set loads with no download."""
    if name not in DATASETS:
        raise unknown("dataset", name, DATASETS)
    if DATASETS[name].has_pictures:
        from sarcdemo.data import picture_sets

        return picture_sets.is_cached(name)
    files = sources()[_DOWNLOADED[name][0]].values() if name in _DOWNLOADED else ()
    return all(source.cached_at.is_file() for source in files)


def test_keys(names: Iterable[str] | None = None) -> set[str]:
    """The `row_key` and `text_key` of the named sets' test rows; by default, of every English text benchmark's."""
    chosen = ENGLISH_BENCHMARKS if names is None else names
    texts = [row.text for name in chosen for row in rows_of(load(name).test)]
    return {key for text in texts for key in (row_key(text), text_key(text)) if key}
