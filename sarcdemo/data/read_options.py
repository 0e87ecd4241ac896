"""What a user says about how to read a table, and the question that is asked when that is not enough."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, NonNegativeInt, SerializerFunctionWrapHandler, model_serializer

from sarcdemo.errors import InputError
from sarcdemo.settings.section import Section

Meaning = Literal["sarcastic", "non-sarcastic", "unsure", "skip"]  # of a value in the label column
MEANINGS: tuple[Meaning, ...] = get_args(Meaning)
Repeats = Literal["majority", "keep"]
NO_COLUMN = "none"  # in place of a column's name


class ReadOptions(Section):
    """How to read a table. The reader works out whatever is left out, or asks."""

    sheet: str | None = None
    encoding: str | None = None
    header_row: NonNegativeInt | None = None  # from 1; 0 for none
    text_column: str | None = None
    context_column: str | None = None
    picture_column: str | None = None
    label_column: str | None = None
    annotator_column: str | None = None
    label_values: dict[str, Meaning] = Field(default_factory=dict)
    where: dict[str, str] = Field(default_factory=dict)  # only the rows with these values in these columns are read
    repeats: Repeats | None = None  # what a dataset does with a post that is in several rows

    def chosen(self) -> dict[str, Any]:
        """Return the options that are set, without the keys of any subclass."""
        return {name: value for name in ReadOptions.model_fields if (value := getattr(self, name)) not in (None, {})}

    @model_serializer(mode="wrap")
    def _without_unset(self, dump: SerializerFunctionWrapHandler) -> Any:
        """Keep the options that are not set out of stored recipes, suites and jobs."""
        unset = ReadOptions.model_fields.keys() - self.chosen().keys()
        return {key: value for key, value in dump(self).items() if key not in unset}


DEFAULTS = ReadOptions()


class Question(InputError):
    """A file can be read in more than one way, or in none, until an option is set."""

    def __init__(self, cause: str, cure: str = "", option: str = "") -> None:
        super().__init__(f"{cause} {cure}".strip())
        self.cause = cause
        self.option = option  # the key of ReadOptions that answers it


def listed(names: Iterable[str], joined_by: str = "and", most: int = 8) -> str:
    """Quote names or values for a message, as in "'a', 'b' and 'c'"."""
    quoted = [repr(name[:40]) for name in names]
    *first, last = [*quoted[:most], f"{len(quoted) - most:,} more"] if len(quoted) > most else quoted
    return f"{', '.join(first)} {joined_by} {last}" if first else last


_by_file: ContextVar[Mapping[Path, ReadOptions]] = ContextVar("read_options")


@contextmanager
def reading_files(options: Mapping[str, ReadOptions]) -> Iterator[None]:
    """Set how these files are read wherever one is loaded as a dataset: to test on, to train on or as a pool."""
    chosen = {Path(name).expanduser().resolve(): each for name, each in options.items() if each.chosen()}
    token = _by_file.set({**_by_file.get({}), **chosen})
    try:
        yield
    finally:
        _by_file.reset(token)


def options_for(path: Path) -> ReadOptions:
    return _by_file.get({}).get(path.resolve(), DEFAULTS)
