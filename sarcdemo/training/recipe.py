"""A recipe: all that is needed to make a checkpoint again."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from sarcdemo.core import digest
from sarcdemo.data.catalog import DATASETS, load_for_training
from sarcdemo.data.datasets.dataset import Dataset
from sarcdemo.data.read_options import DEFAULTS, ReadOptions, reading_files
from sarcdemo.errors import InputError, unknown
from sarcdemo.files import read_toml, shipped, validated
from sarcdemo.settings.section import Section


class DataSource(ReadOptions):
    """A [[data]] table. The reading options apply when its dataset is a file."""

    dataset: str  # a name in the catalog, or a labelled file
    rows: PositiveInt | None = None  # drawn for each epoch: fresh ones while they last, then repeats. None: all, once
    pool: PositiveInt | None = None  # the most distinct rows that all epochs draw, which a teacher must score
    balance: bool = False  # draw half from each class
    context: bool = True  # False: its posts are learnt without the turns before them
    validation_rows: NonNegativeInt | None = None  # None: all. 0: this source has no say in stopping or calibration

    def load(self) -> Dataset:
        with reading_files({self.dataset: self}):
            return load_for_training(self.dataset)


class Schedule(Section):
    """The [schedule] table: how long and how fast to train. The defaults are the LoRA paper's."""

    epochs: PositiveInt = 10
    patience: PositiveInt = 3  # epochs without a better validation macro F1
    batch_size: PositiveInt = 16  # over all processes together
    learning_rate: PositiveFloat = 2e-4
    warmup: float = Field(default=0.0, ge=0, lt=1)  # as a share of all steps
    decay: Literal["none", "linear"] = "none"
    weight_decay: NonNegativeFloat = 0.01  # AdamW's; 0 makes it Adam
    clip: PositiveFloat | None = None  # the gradient's greatest norm
    seed: int = 0


class Recipe(Section):
    name: str
    summary: str = ""  # the line under the detector's name; written from the recipe if empty
    model: dict[str, Any]  # checked by the spec of its `kind`
    data: tuple[DataSource, ...] = Field(min_length=1)
    keep_out: tuple[str, ...] = ()  # datasets whose test rows are dropped from `data`, besides those of `data` itself
    files: dict[str, ReadOptions] = Field(default_factory=dict)  # how to read a file in `keep_out`
    augment: float = Field(default=0.0, ge=0, le=1)  # the chance of each change to a post's surface, such as its casing
    teacher: str | None = None  # a detector whose scores are learnt beside the labels, or a stage
    parent: str | None = None  # a checkpoint to continue from, or a stage
    parent_share: float = Field(default=0.0, ge=0, lt=1)  # of the final weights; the trained ones give the rest
    calibrate: bool = False
    schedule: Schedule = Schedule()

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}", name):
            raise ValueError("use up to 80 plain letters, digits, dots and dashes, starting with a letter or digit")
        return name

    @model_validator(mode="after")
    def _shares_with_a_parent(self) -> "Recipe":
        if self.parent_share and not self.parent:
            raise ValueError("parent_share needs a parent: name one, or remove it")
        return self

    @property
    def kind(self) -> str:
        return str(self.model.get("kind", "lora"))

    @property
    def key(self) -> str:
        return digest(self.model_dump(mode="json", exclude_defaults=True))[:12]

    @property
    def drawing(self) -> dict[str, Any]:
        """How the rows of its one source are drawn, which suits other data too. A mix's quotas do not."""
        return self.data[0].model_dump(exclude=set(ReadOptions.model_fields)) if len(self.data) == 1 else {}

    @property
    def own_files(self) -> list[str]:
        return [name for name in (*(source.dataset for source in self.data), *self.keep_out) if name not in DATASETS]

    def read_as(self, options: Mapping[str, ReadOptions]) -> "Recipe":
        """A copy that reads these files, among its data and `keep_out`, with these options over its own."""
        chosen = {_absolute(name): each.chosen() for name, each in options.items() if each.chosen()}
        data = [source.model_dump() | chosen.get(_absolute(source.dataset), {}) for source in self.data]
        files = {
            name: self.files.get(name, DEFAULTS).chosen() | chosen.get(_absolute(name), {}) for name in self.keep_out
        }
        return self.varied({"data": data, "files": {name: each for name, each in files.items() if each}})

    def varied(self, changes: Mapping[str, Any]) -> "Recipe":
        """A copy with other values at dotted keys, such as "schedule.seed" or "data.0.dataset"."""
        values = self.model_dump(mode="json")
        for dotted, value in changes.items():
            *path, last = [int(part) if part.isdigit() else part for part in dotted.split(".")]
            try:
                table: Any = values
                for part in path:
                    table = table[part]
                table[last] = value
            except (KeyError, IndexError, TypeError):
                raise InputError(f"The recipe {self.name} has no key {dotted!r}. Check its spelling.") from None
        recipe = validated(Recipe, values, f"Recipe {self.name}")
        if _is_stage(self.parent) and "parent" not in changes and recipe._datasets != self._datasets:
            # The stage would bring the old data back.
            return recipe.model_copy(update={"parent": None, "parent_share": 0.0})
        return recipe

    @property
    def _datasets(self) -> set[str]:
        return {Path(source.dataset).name for source in self.data}

    def stages(self) -> dict[str, "Recipe"]:
        """The recipes to train first, by role. They keep out what this one does, and a parent takes its model."""
        stages = {}
        for role, name in (("parent", self.parent), ("teacher", self.teacher)):
            if name and _is_stage(name):
                stage = load_recipe(shipped("eval", "recipes") / name)  # a user's own path is absolute by now
                own = {*stage.keep_out, *(source.dataset for source in stage.data)}
                keep_out = [*stage.keep_out, *(dataset for dataset in self.keep_out if dataset not in own)]
                stages[role] = stage.varied(
                    {"keep_out": keep_out, "model": (self if role == "parent" else stage).model}
                ).read_as(self.files)
        return stages

    def adapted(self, name: str | None, backbone: str | None, datasets: Sequence[str] | None) -> "Recipe":
        """A copy with what a user chose on the page or the command line. None keeps the recipe's own."""
        changes: dict[str, Any] = {"name": name} if name else {}
        if backbone and backbone != self.model.get("base_model"):
            # A revision and a choice of layers hold for one backbone only.
            model = {key: value for key, value in self.model.items() if key not in ("revision", "first_layer")}
            if model.get("targets") != "all-linear":
                model.pop("targets", None)
            model.pop("pooling", None)
            changes |= {"model": model | {"base_model": _absolute(backbone)}, "summary": ""}
        if datasets and list(datasets) != [source.dataset for source in self.data]:
            data = [self.drawing | {"dataset": _absolute(dataset)} for dataset in datasets]
            # The teacher goes too, or its scores would outweigh the user's own labels.
            changes |= {"data": data, "keep_out": [], "teacher": None, "summary": ""}
            # An epoch or two suits a large mix, and teaches nothing from a few hundred rows.
            changes["schedule.epochs"] = max(self.schedule.epochs, Schedule().epochs)
        return self.varied(changes)


def _is_stage(name: str | None) -> bool:
    return bool(name and name.endswith(".toml"))


def _absolute(name: str, folder: Path = Path()) -> str:
    """Make a path absolute, so that a job finds it from anywhere. Any other name stays as it is."""
    path = folder / Path(name).expanduser()
    return str(path.resolve()) if name not in DATASETS and path.exists() else name


def shipped_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("eval", "recipes").glob("*.toml"))}


def load_recipe(name_or_path: str | Path) -> Recipe:
    """Load a shipped recipe by name, or a TOML file, whose data files and model folders may be relative to it."""
    known = shipped_recipes()
    if name_or_path in known:
        return read_toml(known[str(name_or_path)], Recipe)
    path = Path(name_or_path).expanduser()
    if path.suffix != ".toml" and not path.is_file():
        raise unknown("recipe", str(name_or_path), known)
    recipe = read_toml(path, Recipe)
    named = {f"data.{position}.dataset": source.dataset for position, source in enumerate(recipe.data)}
    named |= {f"keep_out.{position}": name for position, name in enumerate(recipe.keep_out)}
    named["model.base_model"] = str(recipe.model.get("base_model", ""))
    named |= {"parent": recipe.parent or "", "teacher": recipe.teacher or ""}
    files = {_absolute(name, path.parent): options for name, options in recipe.files.items()}
    return recipe.varied({key: _absolute(name, path.parent) for key, name in named.items() if name} | {"files": files})
