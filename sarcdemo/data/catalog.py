"""Turns a dataset's name, or the path of a labelled file, into its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from sarcdemo.data.datasets import benchmarks, builtin_sets, corpora
from sarcdemo.data.datasets.dataset import Dataset, Files
from sarcdemo.data.datasets.download import PinnedFile, fetch, sources
from sarcdemo.data.datasets.duplicates import row_key as row_key
from sarcdemo.data.datasets.duplicates import without_rows
from sarcdemo.data.tables.memory import held
from sarcdemo.errors import unknown


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    summary: str
    credit: str
    licence: str
    read: Callable[[str, Files], Dataset] | None = None  # None for a set of pictures or annotations
    corpus: str | None = None  # its table in sources.toml, if that is not under its own name
    language: str = "English"
    has_pictures: bool = False
    benchmark: bool = True  # False for a set that is offered for training only
    keep_out: tuple[str, ...] = ()  # sets whose validation and test rows it drops
    yields_to: tuple[str, ...] = ()  # sets that keep the rows which it shares with them
    version: int = 1  # goes up with any change to the rows or their splits
    paper_test_rows: int | None = None  # for a set that is read from someone else's copy, which may lack some

    @property
    def files(self) -> dict[str, PinnedFile]:
        """The files that `read` needs, by role."""
        return sources().get(self.corpus or self.name, {}) if self.read else {}


_UNSTATED = "none stated"
_OURS = "sarcdemo; model-labelled", "MIT"
_SEMEVAL = "Van Hee, Lefever and Hoste, 2018", "CC BY-NC-SA 4.0, academic use"
_GHOSH = "Ghosh and Veale, 2016", "LGPL-3.0"
_ISARCASM = "Abu Farha, Oprea, Wilson and Magdy, 2022", "MIT"
_IAC_V1 = "Lukin and Walker, 2013; splits by Liu et al., 2022", _UNSTATED
_IAC_V2 = "Oraby et al., 2016; splits by Liu et al., 2022", _UNSTATED
_RILOFF = "Riloff et al., 2013", "MIT, but for the tweets"
_HEADLINES = "Misra and Arora, 2019", _UNSTATED
_CMMA = "Zhang et al., 2023", "CC BY-NC 4.0"
_MMSD2 = "Qin et al., 2023", _UNSTATED
_FIGLANG = "Ghosh, Vajpayee and Muresan, 2020", _UNSTATED
_MUSTARD = "Castro et al., 2019", "MIT"
_MSD = "Cai, Cai and Wan, 2019", _UNSTATED

_training = partial(DatasetInfo, benchmark=False)
_annotated = partial(_training, credit="your annotators", licence="yours", language="any")

DATASETS = {
    info.name: info
    for info in (
        DatasetInfo("starter", "Everyday posts with many near pairs; model-labelled", *_OURS, builtin_sets.starter),
        DatasetInfo(
            "semeval", "SemEval-2018 Task 3A tweets, without the irony hashtags", *_SEMEVAL, benchmarks.semeval
        ),
        DatasetInfo(
            "semeval-tagged",
            "SemEval with the hashtags that give the test labels away",
            *_SEMEVAL,
            partial(benchmarks.semeval, tagged=True),
            corpus="semeval",
        ),
        DatasetInfo("ghosh", "Tweets labelled by their hashtags, with those removed", *_GHOSH, benchmarks.ghosh),
        DatasetInfo(
            "ghosh-tagged",
            "Ghosh with the hashtags that give the labels away",
            *_GHOSH,
            partial(benchmarks.ghosh, tagged=True),
            corpus="ghosh",
        ),
        DatasetInfo("isarcasm", "iSarcasmEval tweets, labelled by their own authors", *_ISARCASM, benchmarks.isarcasm),
        DatasetInfo("iac-v1", "Debate forum posts", *_IAC_V1, benchmarks.iac),
        DatasetInfo("iac-v2", "Debate forum posts", *_IAC_V2, benchmarks.iac),
        DatasetInfo("riloff", "Hand-labelled tweets; very small", *_RILOFF, benchmarks.riloff),
        DatasetInfo("headlines", "Satirical and real news headlines, balanced", *_HEADLINES, benchmarks.headlines),
        DatasetInfo("figlang-twitter", "Tweets with the turns before them", *_FIGLANG, corpora.figlang),
        DatasetInfo("figlang-reddit", "Reddit replies with the turns before them", *_FIGLANG, corpora.figlang),
        DatasetInfo("mustard", "Sitcom lines with the turns before them; test rows only", *_MUSTARD, corpora.mustard),
        DatasetInfo("isarcasm-ar", "iSarcasmEval's Arabic posts", *_ISARCASM, benchmarks.isarcasm, language="Arabic"),
        DatasetInfo("cmma", "Lines from television series, text only", *_CMMA, benchmarks.cmma, language="Chinese"),
        DatasetInfo("mmsd2", "MMSD2.0 tweets with pictures (2.5 GB)", *_MMSD2, has_pictures=True, paper_test_rows=2409),
        DatasetInfo(
            "msd", "The original MSD tweets with pictures (2.5 GB)", *_MSD, has_pictures=True, paper_test_rows=2409
        ),
        _training("pairs", "Sarcastic and sincere near twins; model-labelled", *_OURS, builtin_sets.pairs),
        _training(
            "replies",
            "Near twins in the style of forum replies, dialogue and everyday remarks; model-labelled",
            *_OURS,
            builtin_sets.replies,
        ),
        _training(
            "isarcasm-rephrases",
            "Sincere rewordings of sarcastic tweets",
            *_ISARCASM,
            benchmarks.isarcasm_rephrases,
            corpus="isarcasm",
        ),
        _training(
            "mmsd2-text", "MMSD2.0's texts, without the pictures", *_MMSD2, benchmarks.mmsd2_text, corpus="mmsd2"
        ),
        _training("msd-text", "MSD's texts, without the pictures", *_MSD, benchmarks.msd_text, corpus="msd"),
        _training(
            "sarc",
            "A slice of SARC: Reddit replies with their parent comment",
            "Khodak, Saunshi and Vodrahalli, 2018",
            _UNSTATED,
            corpora.sarc,
            keep_out=("semeval", "ghosh", "isarcasm", "iac-v1", "mmsd2-text", "mustard"),
            yields_to=("figlang-reddit",),
        ),
        _training(
            "iac-rhetoric",
            "Rhetorical questions and hyperbole from debate forums",
            "Oraby et al., 2016",
            _UNSTATED,
            corpora.iac_rhetoric,
            keep_out=("iac-v1", "iac-v2"),
        ),
        _training(
            "flute",
            "Sarcastic sentences with their sincere twins",
            "Chakrabarty et al., 2022",
            _UNSTATED,
            corpora.flute,
        ),
        _training(
            "sign",
            "Sarcastic tweets with a sincere rewording",
            "Peled and Reichart, 2017",
            _UNSTATED,
            corpora.sign,
            keep_out=("semeval", "ghosh", "riloff", "mmsd2-text"),
            yields_to=("sarc",),
        ),
        _training(
            "sincere-reviews",
            "CEBaB's restaurant reviews, taken as sincere",
            "Abraham et al., 2022",
            "CC BY 4.0",
            corpora.reviews,
        ),
        _training(
            "sincere-feelings",
            "GoEmotions' comments of thanks, joy, grief and the like, taken as sincere",
            "Demszky et al., 2020",
            "Apache-2.0",
            corpora.feelings,
            keep_out=("ghosh", "isarcasm", "mmsd2-text", "mustard"),
            yields_to=("sarc", "sign"),
        ),
        _training(
            "sincere-questions",
            "Banking77's customer questions, taken as sincere",
            "Casanueva et al., 2020",
            "CC BY 4.0",
            corpora.questions,
        ),
        _training(
            "context-pairs",
            "Replies that are sincere in one context and sarcastic in another; model-labelled",
            *_OURS,
            builtin_sets.context_pairs,
        ),
        _training(
            "more-context-pairs",
            "More replies like those of context-pairs, on other topics; model-labelled",
            *_OURS,
            builtin_sets.more_context_pairs,
        ),
        _training(
            "plain-exchanges",
            "Replies with their context, and no sarcasm; model-labelled",
            *_OURS,
            builtin_sets.plain_exchanges,
        ),
        _training(
            "long-posts",
            "Long reviews and comments with the sarcasm anywhere in them, and sincere twins; model-labelled",
            *_OURS,
            builtin_sets.long_posts,
        ),
        _training(
            "product-reviews",
            "Sarcastic product reviews, and sincere ones that resemble them; model-labelled",
            *_OURS,
            builtin_sets.reviews,
        ),
        _training(
            "spoken-replies",
            "Sarcastic and sincere replies to spoken turns or a described situation; model-labelled",
            *_OURS,
            builtin_sets.spoken_replies,
        ),
        _annotated("annotations", "The consensus of the flags and annotations stored here"),
        _annotated("corrections", "That consensus with a fifth held out, for learning from it"),
    )
}
ANNOTATED = ("annotations", "corrections")
# A set with a `corpus` is another view of the rows of the set that has that name.
ENGLISH_BENCHMARKS = tuple(
    name
    for name, info in DATASETS.items()
    if info.benchmark and info.read and info.language == "English" and not info.corpus
)


def load(name_or_path: str | Path) -> Dataset:
    """Load a named set, downloading it on first use, or a labelled file: all test rows if it has no `split` column."""
    return _load(name_or_path, for_training=False)


def load_for_training(name_or_path: str | Path) -> Dataset:
    """Load as `load` does, but a file with no `split` column is all training rows, less a tenth for validation."""
    return _load(name_or_path, for_training=True)


def _load(name_or_path: str | Path, for_training: bool) -> Dataset:
    name = str(name_or_path)
    info = DATASETS.get(name)
    if info and info.read:
        return _read_once(info, tuple((role, fetch(source)) for role, source in info.files.items()))
    path = Path(name).expanduser()
    if info.has_pictures if info else name and path.is_dir():
        from sarcdemo.data.datasets import picture_sets  # which imports pyarrow

        if found := picture_sets.load(name) if info else picture_sets.from_folder(path):
            return found

    from sarcdemo.data.datasets import labelled

    if name == "annotations":
        return labelled.from_annotations(for_training)
    if name == "corrections":
        return labelled.from_corrections()
    if (name and path.exists()) or path.suffix or path.name != name or held(path):
        return labelled.from_file(path, for_training)
    raise unknown("dataset", name, DATASETS)


@cache
def _read_once(info: DatasetInfo, files: tuple[tuple[str, Path], ...]) -> Dataset:
    assert info.read
    dataset = info.read(info.name, dict(files))
    others = [load(name) for name in (*info.keep_out, *info.yields_to)]
    taken = [row for other in others for row in (*other.validation, *other.test)]
    taken += [row for name in info.yields_to for row in load(name).train]
    return without_rows(dataset, taken) if taken else dataset


def is_cached(name: str) -> bool:
    """Whether a named set loads with no download."""
    if name not in DATASETS:
        raise unknown("dataset", name, DATASETS)
    if DATASETS[name].has_pictures:
        from sarcdemo.data.datasets import picture_sets

        return picture_sets.is_cached(name)
    info = DATASETS[name]
    here = all(source.cached_at.is_file() for source in info.files.values())
    return here and all(map(is_cached, (*info.keep_out, *info.yields_to)))
