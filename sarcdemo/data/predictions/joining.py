"""Joins a file of predictions to a test set, and reports what did not match."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import NamedTuple

from sarcdemo.core import Label, Post, Prediction, text_key
from sarcdemo.data import posts, tables
from sarcdemo.data.columns.headings import last_name, named_column
from sarcdemo.data.columns.ids import id_columns, id_key
from sarcdemo.data.predictions.answers import AnswerColumns, Column
from sarcdemo.data.predictions.matching import Match, Rows, match, pair_up
from sarcdemo.data.read_options import ReadOptions, listed
from sarcdemo.data.tables.columns import TEXT_NAMES
from sarcdemo.errors import InputError, unknown

MISSING = Prediction("unsupported", message="The file of predictions has no row for this post.")
ABOUT_A_ROW = ("dataset", "row", "system", "detector", "mode", "seed", "split")  # headings that hold no prediction


class NoMatch(InputError):
    """The file has no prediction for any of these test rows, so it may be for another dataset."""


class Source(NamedTuple):
    name: str  # as in predictions/FILE
    path: Path
    choice: str | None  # a column, or a value in the column `system`


class Line(NamedTuple):
    number: int
    cells: tables.Row
    post: Post | None


@dataclass(frozen=True)
class Joined:
    predictions: list[Prediction]  # one for each test row
    notes: list[str]  # how the file was read
    warnings: list[str]


def join(source: Source, test: Rows, options: ReadOptions, is_the_dataset: bool = False) -> dict[int | None, Joined]:
    """Join the file's rows for each value in its column `seed`, or all of them under None."""
    table = tables.read(source.path, options.sheet, encoding=options.encoding, header_row=options.header_row)
    file = _File(source, table, options, test, is_the_dataset)
    return {seed: file.join(lines) for seed, lines in file.by_seed().items()}


class _File:
    def __init__(self, source: Source, table: tables.Table, options: ReadOptions, test: Rows, is_dataset: bool) -> None:
        self._source, self._table, self._options, self._test = source, table, options, test
        self._notes = list(table.notes)
        self._ids = id_columns(table)
        self._about = {name: column for name in ABOUT_A_ROW if (column := tables.find_column(table, [name]))}
        self._taken = {*self._ids.values(), *self._about.values()}
        self._is_a_dataset = is_dataset or "split" in self._about
        self._choice = source.choice or options.label_column
        self._lines = self._read_lines()
        self._keep_the_test_rows()
        self._keep_one_system()

    def _read_lines(self) -> list[Line]:
        if not (text := self._text_column()):
            if not self._ids and "row" not in self._about:
                raise InputError(
                    f"{self._source.name} has no column of texts or of ids, only {listed(self._table.columns)}. "
                    "Add a column 'text' with each post, or set --header-row if those are not its headings."
                )
            return [Line(number, cells, None) for number, cells in enumerate(self._table.rows, 1)]
        file = posts.PostFile(self._table, self._options.model_copy(update={"text_column": text}))
        self._taken |= {text, file.context_column or text}
        return [Line(row.number, row.cells, row.post()) for row in file.rows()]

    def _text_column(self) -> str | None:
        """Find the column that holds the most of the test texts, or else one with a usual heading."""
        table = self._table
        if self._options.text_column:
            return named_column(table, self._options.text_column, "text_column")
        wanted = {text_key(post.text) for post in self._test.posts or () if not post.text.strip().isdigit()} - {""}
        found: list[set[str]] = [set() for _ in table.columns]
        for row in table.rows:
            for texts, cell in zip(found, row, strict=True):
                if isinstance(cell, str) and (key := text_key(cell)) in wanted:
                    texts.add(key)
        ranks = {
            column: (len(texts), last_name(table, column) in TEXT_NAMES)
            for column, texts in zip(table.columns, found, strict=True)
        }
        best = max(ranks, key=ranks.__getitem__)
        return best if any(ranks[best]) else None

    def _values(self, column: str, lines: Sequence[Line]) -> list[str]:
        at = self._table.columns.index(column)
        return [tables.cell_text(line.cells[at]).strip() for line in lines]

    def _where(self, heading: str, is_wanted: Callable[[str], bool]) -> list[Line]:
        if heading not in self._about:
            return []
        values = self._values(self._about[heading], self._lines)
        return [line for line, value in zip(self._lines, values, strict=True) if is_wanted(value)]

    def _keep_the_test_rows(self) -> None:
        """Leave out the rows of other datasets and other splits, if the file says which those are."""
        name = self._test.name
        ours = self._where("dataset", name.__eq__)
        if ours and {"row", "system"} <= self._about.keys():  # `eval --rows` numbers the rows of this very dataset
            self._ids["row"] = self._about["row"]
            self._test = replace(self._test, ids={"row": list(map(str, self._test.numbers)), **self._test.ids})
        self._lines = ours or self._where("dataset", lambda value: PurePath(value).name == name) or self._lines
        tested = self._where("split", lambda value: posts.SPLITS.get(value.casefold(), "test") == "test")
        if tested and self._test.labels and (count := len(self._lines) - len(tested)):
            self._notes.append(f"Left out its {count:,} training and validation row{'s' * (count != 1)}.")
            self._lines = tested

    def _keep_one_system(self) -> None:
        systems = dict.fromkeys(self._values(self._about["system"], self._lines) if "system" in self._about else ())
        name, choice = self._source.name, self._choice
        if choice and choice in systems:
            self._lines, self._choice = self._where("system", choice.__eq__), None
        elif len(systems) > 1:
            if choice:
                raise unknown(f"system in {name}:", choice, systems)
            raise InputError(
                f"{name} has the predictions of several systems: {listed(systems)}. "
                f"Choose one, as in {name}:{next(iter(systems))}"
            )

    def by_seed(self) -> dict[int | None, list[Line]]:
        seeds = list(map(id_key, self._values(self._about["seed"], self._lines))) if "seed" in self._about else []
        if len(set(seeds)) < 2 or not all(map(str.isdecimal, seeds)):
            return {None: self._lines}
        groups: defaultdict[int | None, list[Line]] = defaultdict(list)
        for seed, line in zip(seeds, self._lines, strict=True):
            groups[int(seed)].append(line)
        return groups

    def join(self, lines: Sequence[Line]) -> Joined:
        test, name = self._test, self._source.name
        ids = {key: self._values(column, lines) for key, column in self._ids.items()}
        file = Rows(name, [line.number for line in lines], [line.post for line in lines if line.post] or None, ids)
        found = match(test, file)
        if not found.groups:
            example = file.posts[0].text if file.posts else next(iter(ids.values()))[0]
            raise NoMatch(
                f"No row of {name} matches a test row of {test.name}, by id or by text. Its first is {example[:40]!r}. "
                "Check that it is for this dataset, and that its texts are unchanged."
            )
        answers = self._answer_columns(lines, found).read()
        paired = pair_up(test, file, found, answers.predictions, answers.gold)
        loosely = f", {found.loosely:,} of them without their case, punctuation and spacing" if found.loosely else ""
        notes = [f"Matched {len(paired):,} of {len(test.numbers):,} test rows by {found.by}{loosely}."]
        warnings = _strays(file, found)
        if test.labels and not answers.gold and all(each.label == test.labels[at] for at, each in paired.items()):
            warnings.append("Every one of its labels is right. Check that they are not the dataset's own.")
        predictions = [paired.get(at, MISSING) for at in range(len(test.numbers))]
        return Joined(predictions, [*notes, *answers.notes, *self._notes], warnings)

    def _answer_columns(self, lines: Sequence[Line], found: Match) -> AnswerColumns:
        table, truth = self._table, self._test.labels
        chosen = self._choice
        if chosen and not (chosen := chosen if chosen in table.columns else tables.find_column(table, [chosen])):
            raise unknown(f"column in {self._source.name}:", self._choice or "", table.columns)

        def repeats_the_truth(labels: Sequence[Label | None]) -> bool:
            if truth is None:
                return self._is_a_dataset
            # The rows of one post may be several people's votes, of which the dataset kept the majority.
            said = (({labels[at] for at in each.given}, {truth[at] for at in each.tested}) for each in found.groups)
            return all(given & true and (len(given) > 1 or given <= true) for given, true in said)

        blank, matched = [None] * len(table.columns), found.given  # a stray row, such as a total, may hold anything
        rows = [line.cells if position in matched else blank for position, line in enumerate(lines)]
        columns = {
            column: Column(column, [row[at] for row in rows], self._options.label_values)
            for at, column in enumerate(table.columns)
            if column not in self._taken or column == chosen
        }
        numbers = [line.number for line in lines]
        return AnswerColumns(self._source.name, numbers, columns, repeats_the_truth, self._is_a_dataset, chosen)


def _strays(file: Rows, found: Match) -> list[str]:
    matched = found.given
    if not (strays := [at for at in range(len(file.numbers)) if at not in matched]):
        return []
    first = strays[0]
    example = file.posts[first].text if file.posts else next(iter(file.ids.values()))[first]
    return [
        f"{len(strays):,} of the {len(file.numbers):,} rows in its file {'match' if strays[1:] else 'matches'} "
        f"no test row, such as row {file.numbers[first]:,} ({example[:40]!r})."
    ]
