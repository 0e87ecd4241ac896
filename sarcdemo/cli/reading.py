"""The flags that say how to read a table, which every command that reads one shares."""

import inspect
import shlex
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Annotated, Any

from typer import Option

from sarcdemo.data.read_options import ReadOptions
from sarcdemo.errors import InputError
from sarcdemo.files import validated

Command = Callable[..., None]


def _column(help: str) -> Any:
    return Annotated[str | None, Option(metavar="NAME", help=help)]


FLAGS: dict[str, Any] = {
    "text_column": _column("The column of posts. Nested JSON has names such as data.text."),
    "context_column": _column("The column of what each post replies to, or `none`."),
    "picture_column": _column("The column of pictures, or `none`."),
    "label_column": _column("The column of labels."),
    "label_values": Annotated[
        list[str] | None,
        Option(
            "--label-value",
            metavar="VALUE=MEANING",
            help="What a label means: sarcastic, non-sarcastic, unsure or skip. Repeatable.",
        ),
    ],
    "annotator_column": _column("The column that says whose vote each row is, or `none`."),
    "where": Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Read only the rows with this value. Repeatable.")
    ],
    "repeats": Annotated[
        str | None, Option(metavar="majority|keep", help="Give a repeated post its majority's label, or keep each row.")
    ],
    "sheet": Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet, a zip's table or a JSON list.")],
    "encoding": Annotated[str | None, Option(metavar="NAME", help="A text file's encoding, such as cp1250.")],
    "header_row": Annotated[int | None, Option(min=0, metavar="N", help="The header's row, from 1; 0 for none.")],
}
TEXTS = ("text_column", "context_column", "sheet", "encoding", "header_row")
POSTS = (*TEXTS, "picture_column", "where")
VOTES = (*POSTS, "label_column", "label_values", "annotator_column")
DATASETS = (*VOTES, "repeats")


def options(names: Sequence[str]) -> Callable[[Command], Command]:
    """Give a command these flags. It receives them as one ReadOptions, in its parameter `read`."""

    def add_flags(command: Command) -> Command:
        @wraps(command)
        def with_flags(**arguments: Any) -> None:
            given = {name: value for name in names if (value := arguments.pop(name)) is not None}
            command(**arguments, read=_parsed(given))

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "read"]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in FLAGS.items()
            if name in names
        ]
        with_flags.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        return with_flags

    return add_flags


def as_flags(read: ReadOptions, names: Iterable[str]) -> str:
    """Spell those of these options that are set as they would be typed, with a space before each."""
    chosen = read.chosen()
    return "".join(f" --{name.replace('_', '-')} {shlex.quote(chosen[name])}" for name in names if name in chosen)


def _parsed(given: dict[str, Any]) -> ReadOptions:
    if "where" in given:
        given["where"] = dict(_pair(each, "--where task=sarcasm", str.partition) for each in given["where"])
    if "label_values" in given:
        pairs = (_pair(each, "--label-value regular=non-sarcastic", str.rpartition) for each in given["label_values"])
        given["label_values"] = dict(pairs)
    return validated(ReadOptions, given, "The options")


def _pair(typed: str, example: str, split: Callable[[str, str], tuple[str, str, str]]) -> tuple[str, str]:
    key, sign, value = split(typed, "=")
    if not sign:
        raise InputError(f"{typed[:40]!r} has no '='. Write it as in {example}.")
    return key.strip(), value.strip()
