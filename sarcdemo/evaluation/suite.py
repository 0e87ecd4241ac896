"""What to benchmark: a TOML file, or the choices made on the page or the command line."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    PrivateAttr,
    field_validator,
    model_validator,
)

from sarcdemo.core import DEFAULT_MODE, Options
from sarcdemo.data.catalog import DATASETS
from sarcdemo.data.read_options import DEFAULTS, ReadOptions, reading_files
from sarcdemo.detectors import predictions_file
from sarcdemo.detectors.custom import names
from sarcdemo.errors import InputError, unknown
from sarcdemo.files import read_toml, shipped, validated
from sarcdemo.settings import mode_named, settings
from sarcdemo.settings.section import Section

OWN = "own"  # in place of a dataset's name: the training split of the dataset being tested

ModeName = Annotated[str, AfterValidator(lambda name: mode_named(name).name)]
Shots = Annotated[int, Field(ge=0, le=32, multiple_of=2)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Training(Section):
    """A recipe that the suite trains, once for each seed, source and value, and then tests."""

    recipe: str
    name: str | None = None  # in tables; the recipe's by default
    on: tuple[str, ...] = ()  # one model for each of these datasets or OWN; empty for the recipe's own data
    set: dict[str, Any] = Field(default_factory=dict)  # recipe keys to change, such as "schedule.epochs"
    vary: str | None = None  # a recipe key that takes each of `values`, for a curve
    values: tuple[Any, ...] = ()

    @model_validator(mode="after")
    def _curve_is_whole(self) -> Self:
        if bool(self.vary) != bool(self.values):
            raise ValueError("give both `vary` and `values`, or neither")
        return self


class Suite(ReadOptions):
    """A benchmark. Its reading options apply to each of the user's files that has no entry in `files`."""

    title: str = ""
    summary: str = ""
    detectors: tuple[str, ...] = ()
    train: tuple[Training, ...] = ()
    datasets: tuple[str, ...] = Field(min_length=1)  # names or labelled files
    files: dict[str, ReadOptions] = Field(default_factory=dict)  # how to read one file, by its name in this suite
    modes: tuple[ModeName, ...] = Field(default=(DEFAULT_MODE,), min_length=1)  # for prompted detectors only
    shots: tuple[Shots, ...] = Field(default=(2,), min_length=1)  # several make the k-shot curve
    cot_shots: tuple[Shots, ...] = ()  # in place of `shots`, for modes that reason
    seeds: tuple[Seed, ...] = Field(default=(0,), min_length=1)
    pool: str | Annotated[tuple[str, ...], Field(min_length=1)] = OWN  # gives demonstrations; baseline/tfidf learns it
    limit: PositiveInt | None = None  # score a stratified sample of each test set,
    sample_seed: Seed = 0  # the same for every detector and seed
    picture_words: tuple[bool, ...] = Field(default=(True,), min_length=1)  # for text-only detectors: read pictures?
    context: tuple[bool, ...] = Field(default=(True,), min_length=1)  # give detectors each post's earlier turns?
    generate: bool = False
    int8: bool = False
    correct_prior: bool = True  # for local LLMs that score the labels
    max_calls: NonNegativeInt | None = None
    max_dollars: NonNegativeFloat | None = Field(default=None, allow_inf_nan=False)
    rescore: bool = False  # score the stored answers, and ask no model
    _loaded_with: dict[str, list[Options | None]] = PrivateAttr(default_factory=dict)

    @field_validator("detectors", "datasets", "modes", "shots", "cot_shots", "seeds", "picture_words", "context")
    @classmethod
    def _each_once(cls, values: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(values))

    @model_validator(mode="after")
    def _has_a_system(self) -> Self:
        if not self.detectors and not self.train:
            raise ValueError("name at least one detector, or a recipe to train")
        return self

    @model_validator(mode="after")
    def _reads_a_file(self) -> Self:
        has_predictions = any(predictions_file.PREFIX in name for name in self.detectors)
        if self.chosen() and not self.own_files and not has_predictions:
            raise ValueError(f"{next(iter(self.chosen()))} says how to read a file of yours, and none is named")
        return self

    @property
    def loaded_with(self) -> dict[str, list[Options | None]]:
        """The options of the detectors that came from `sarcdemo.load`, by name. None stands for the suite's own."""
        return self._loaded_with

    def as_loaded(self, options: Options) -> Self:
        """Put a loaded detector's options in place of the suite's."""
        same = {key: getattr(options, key) for key in ("pool", "generate", "int8", "correct_prior")}
        several = {"modes": (mode_named(options.mode).name,), "shots": (options.shots,), "seeds": (options.seed,)}
        return self.model_copy(update={**same, **several, "cot_shots": ()})

    @property
    def pools(self) -> tuple[str, ...]:
        return (self.pool,) if isinstance(self.pool, str) else tuple(dict.fromkeys(self.pool))

    @property
    def own_files(self) -> list[str]:
        """The datasets and pools that are the user's own files."""
        named = (*self.datasets, *self.pools, *(name for each in self.train for name in each.on))
        return [name for name in dict.fromkeys(named) if name not in (OWN, *DATASETS)]

    def options_of(self, name: str) -> ReadOptions:
        return self.files.get(name) or (ReadOptions(**self.chosen()) if name in self.own_files else DEFAULTS)

    def reading_files(self) -> AbstractContextManager[None]:
        return reading_files({name: self.options_of(name) for name in self.own_files})

    @property
    def heading(self) -> str:
        systems = [*self.detectors, *(each.name or each.recipe for each in self.train)]
        return self.title or f"{', '.join(systems)} on {', '.join(Path(name).name for name in self.datasets)}"


def shipped_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("eval", "suites").glob("*.toml"), key=lambda path: path.stem)}


def load_suite(name_or_path: str | Path) -> Suite:
    """Load a shipped suite by name, or a TOML file. Files that it names may lie beside it."""
    path = shipped_suites().get(str(name_or_path)) or Path(name_or_path).expanduser()
    if path.suffix != ".toml" and not path.is_file():
        raise unknown("suite", str(name_or_path), shipped_suites())
    suite = read_toml(path, Suite)

    def located(name: str) -> str:
        beside = path.parent / name
        return str(beside.resolve()) if beside.suffix and beside.is_file() and path.parent != Path() else name

    train = [
        each.model_copy(update={"recipe": located(each.recipe), "on": tuple(map(located, each.on))})
        for each in suite.train
    ]
    pool = located(suite.pool) if isinstance(suite.pool, str) else tuple(map(located, suite.pool))
    files = {located(name): options for name, options in suite.files.items()}
    detectors = tuple(
        "".join(_beside(path.parent, part) for part in names.split_parts(name)) for name in suite.detectors
    )
    moved = {"detectors": detectors, "datasets": tuple(map(located, suite.datasets)), "train": tuple(train)}
    return suite.model_copy(update={**moved, "pool": pool, "files": files})


def _beside(folder: Path, name: str) -> str:
    """Name a detector whose file is in a suite's folder from the working folder. A full path would fill the tables."""
    if (written := names.SCRIPT.fullmatch(name)) and (folder / written["file"]).is_file():
        return str(folder / name)
    for file, _ in predictions_file.readings(name) if name.startswith(predictions_file.PREFIX) else ():
        for inside in (folder, folder / predictions_file.PREFIX):
            if (inside / file).is_file():
                return name.replace(f"/{file}", f"/{inside / file}", 1)
    return name


def compose(name_or_path: str | Path | None = None, **choices: Any) -> Suite:
    """Replace some of a suite's keys, or make one of the choices alone. None and empty lists choose nothing."""
    chosen = {key: value for key, value in choices.items() if value is not None and value not in ([], ())}
    values = load_suite(name_or_path).model_dump() if name_or_path else {}
    if "detectors" in chosen:  # these detectors instead of the suite's systems, trained ones included
        values.pop("train", None)
    if not values:
        if "datasets" not in chosen:
            raise InputError(f"Name a dataset to test on, such as starter, or a suite: {', '.join(shipped_suites())}.")
        values = {} if "train" in chosen else {"detectors": [settings().default_detector]}
    flags = {key: chosen[key] for key in ReadOptions.model_fields if key in chosen}
    values["files"] = {name: options | flags for name, options in values.get("files", {}).items()}
    return validated(Suite, values | chosen, "The benchmark")
