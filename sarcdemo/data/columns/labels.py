"""Finds the column of labels, and settles what each of its values means."""

import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from sarcdemo.core import LABELS, NON_SARCASTIC, SARCASTIC, Label
from sarcdemo.data.columns.headings import first_cells, is_verdict, last_name, words_of
from sarcdemo.data.read_options import Meaning, Question, listed
from sarcdemo.data.tables import Row, Table, find_column
from sarcdemo.data.tables.columns import (
    LABEL_NAMES,
    LABEL_WORDS,
    SARCASTIC_WORDS,
    SINCERE_WORDS,
    UNSURE_WORDS,
    label_value,
    label_word,
    plain_name,
)
from sarcdemo.data.tables.texts import NO_TEXT

WEAK_NAMES = ("gold", "class", "target", "y", "truth")  # count only when no column has a usual heading
RIVAL_WORDS = SARCASTIC_WORDS | {"gold", "truth"}  # in the heading of a column that may hold the labels too
OTHER_WORDS = {"not", "non", "votes", "count", "type", "kind"}  # beside those, they mean something else
MODEL_WORDS = {"pred", "predicted", "prediction", "predictions", "model", "verdict", "suggestion", "suggestions"}
OPPOSITES = ("-1", "none")  # sincere in 1/-1 and sarcasm/none, but beside 1 and 0 they could mean "not labelled"
MAX_VALUES = 12  # that a message or the page lists
TOLD = {"unsure": "unsure", "skip": "no label"}

Given = Mapping[str, Meaning]  # by the user


@dataclass(frozen=True)
class LabelValues:
    """The values in a column of labels."""

    counts: Counter[str]  # by value, as it is written
    meanings: dict[str, Meaning]  # of the values that are understood

    @classmethod
    def of(cls, cells: Iterable[object], given: Given) -> "LabelValues":
        counts = Counter(map(label_value, cells))
        words = {value: label_word(value) for value in counts}
        known: dict[str, Meaning] = {word: label or "skip" for word, label in LABEL_WORDS.items()}
        known |= dict.fromkeys(UNSURE_WORDS, "unsure")
        known |= {words[value]: "skip" for value in NO_TEXT.intersection(counts)}  # such as a formula's error
        known |= {label_word(value): meaning for value, meaning in given.items()}
        others = {word for word in words.values() if known.get(word) not in (SARCASTIC, "unsure", "skip")}
        if len(others) == 1 and SARCASTIC in map(known.get, words.values()):
            known |= dict.fromkeys(others.intersection(OPPOSITES), NON_SARCASTIC)
        return cls(counts, {value: known[word] for value, word in words.items() if word in known})

    @property
    def unknown(self) -> list[str]:
        return [value for value in self.counts if value not in self.meanings]

    @property
    def labels(self) -> set[Meaning]:
        return set(self.meanings.values()).intersection(LABELS)

    def meaning_of(self, cell: object) -> Meaning:
        return self.meanings.get(label_value(cell), "skip")

    def label_of(self, cell: object) -> Label | None:
        meaning = self.meaning_of(cell)
        return next((label for label in LABELS if label == meaning), None)

    def lines(self) -> list[str]:
        """Say what each value is taken to mean."""
        parts = [
            f"{value!r} as {TOLD.get(self.meanings[value], self.meanings[value])} ({count:,} row{'s' * (count != 1)})"
            for value, count in self.counts.most_common()
            if value and value in self.meanings
        ]
        return [f"Read the label {', '.join(parts[:MAX_VALUES])}{', ...' * (len(parts) > MAX_VALUES)}."] * bool(parts)

    def require_known(self, place: str, other_cure: str = "") -> None:
        """Ask about any value that is not understood. `place` says where the values are."""
        if unknown := self.unknown:
            fault = "is not a label" if len(unknown) == 1 else "are not labels"
            example = shlex.quote(f"{unknown[0][:40]}=non-sarcastic")
            raise Question(
                " ".join([f"{place}: {listed(unknown)} {fault} that sarcdemo knows.", *self.lines()]),
                f"Map each to sarcastic, non-sarcastic, unsure or skip, as in --label-value {example}{other_cure}.",
                "label_values",
            )


def find_label_column(
    table: Table, rows: Callable[[], Iterable[Row]], given: Given, taken: Collection[str | None] = ()
) -> str:
    """Find the column of labels. Where there are several, they must agree in all of `rows`."""
    columns = [column for column in table.columns if column not in taken and not _is_a_models(table, column)]
    values = {column: LabelValues.of(first_cells(table, column), given) for column in columns}
    labelled = [column for column in columns if values[column].labels]
    clean = [column for column in labelled if not values[column].unknown]
    headed = [column for column in columns if last_name(table, column) in LABEL_NAMES | {"sarcasmlabel"}]
    spelt_out = [column for column in clean if _says_sarcastic(values[column])]
    found = (
        [column for column in labelled if column in (*headed, *spelt_out)]
        or [column for column in labelled if last_name(table, column) in WEAK_NAMES and not headed]
        or headed
        # Under any other heading, 1 and 0 could mean anything.
        or [column for column in clean if not any(table.headings)]
    )
    if not found:
        raise _none_found(table, clean)
    found.sort(key=lambda column: (plain_name(column) != "label", plain_name(column) != "sarcastic"))
    rivals = [column for column in clean if column not in found and words_of(column) & RIVAL_WORDS]
    rivals = [column for column in rivals if not words_of(column) & OTHER_WORDS]
    return _agreed(table, [*found, *rivals], rows, given) if found[1:] or rivals else found[0]


def _is_a_models(table: Table, column: str) -> bool:
    """Whether a column holds a detector's verdicts. iSarcasm's own `sarcasm_label` is told by its spelling."""
    if plain_name(column) == "sarcasmlabel" and not find_column(table, ["sarcasm_score", "sarcasm_status"]):
        return set(first_cells(table, column)) <= set(LABELS)
    return is_verdict(column) or bool(words_of(column) & MODEL_WORDS)


def _says_sarcastic(values: LabelValues) -> bool:
    """Whether the values are words such as "Not sarcastic", which mean the same under any heading."""
    words = set(map(label_word, values.counts))
    return bool(words & SINCERE_WORDS) or words == {"sarcastic"}


def _agreed(table: Table, columns: Sequence[str], rows: Callable[[], Iterable[Row]], given: Given) -> str:
    """Return the column with the most labels, or ask if another contradicts it."""
    positions = [table.columns.index(column) for column in columns]
    together = Counter(tuple(label_value(row[at]) for at in positions) for row in rows())
    read = {}  # each column's label in each distinct row
    for at, column in enumerate(columns):
        meanings = LabelValues.of((cells[at] for cells in together), given).meanings
        read[column] = [meanings[cells[at]] if meanings.get(cells[at]) in LABELS else None for cells in together]
    filled = {
        column: sum(n for n, label in zip(together.values(), read[column], strict=True) if label) for column in read
    }
    best = max(columns, key=filled.__getitem__)
    if against := [column for column in columns if _contradicts(read[best], read[column])]:
        raise Question(
            f"The labels of {table.path.name} could be in {listed([best, *against], 'or')}, which disagree. "
            "Which says whether a post is sarcastic?",
            "Choose it with --label-column.",
            "label_column",
        )
    return best


def _contradicts(main: Sequence[str | None], other: Sequence[str | None]) -> bool:
    """Whether two columns differ. One that is filled in only for sarcastic posts gives their kind, as in iSarcasm."""
    pairs = set(zip(main, other, strict=True))
    is_a_kind = {second for first, second in pairs if first == NON_SARCASTIC} == {None}
    return not is_a_kind and any(first and second and first != second for first, second in pairs)


def _none_found(table: Table, possible: Sequence[str]) -> Question:
    cause = f"The labels of {table.path.name} are under no usual heading"
    cause += f". Are they in {listed(possible, 'or')}?" if possible else f" ({listed(table.columns, most=12)})."
    if "sarcasm_label" in table.columns:
        cause += " 'sarcasm_label' is passed over, because `sarcdemo label` writes a detector's verdicts there."
    return Question(cause, "Name their column with --label-column.", "label_column")
