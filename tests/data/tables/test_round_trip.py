"""Tables written in any form read back the same."""

import csv
import datetime
import decimal
import json
import random

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sarcdemo.data import tables
from sarcdemo.data.columns.text import find_text_column
from sarcdemo.data.tables import parquet
from sarcdemo.errors import InputError

AWKWARD = [
    "NA",
    "null",
    "007",
    "915657464401580032",
    "1e5",
    "-3",
    '"',
    '""',
    ",",
    ";",
    "\t",
    "\n",
    "\r\n",
    " ",
    "so fun",
]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "'", "\t=A1", "<r>", "</r>", "_x0041_"]
WORDS = {"utf-8": "😂 é 好", "utf-8-sig": "😂 é", "utf-16": "😂 好", "cp1252": "café don’t", "gb18030": "你可真行 😂"}
CHARACTERS = [*map(chr, range(1, 256)), *"\u2028\u2029\u200b\u202e\u3000\ufeff\ufffd好😂"]


def draws(count):
    """Not Hypothesis: its examples change with the modules that are loaded, and some tab files are truly ambiguous."""
    return map(random.Random, range(count))


def rows_of(draw, *kinds):
    def cell():
        return "".join(draw.choice(draw.choice(kinds)) for _ in range(draw.randint(0, 4)))

    return [
        ["".join(draw.choices("0123456789", k=draw.randint(1, 18))), cell(), cell()] for _ in range(draw.randint(1, 6))
    ]


def as_text(table):
    return [[tables.cell_text(cell) for cell in row] for row in table.rows]


@pytest.mark.parametrize("suffix", tables.WRITABLE)
def test_what_is_written_reads_back(tmp_path, suffix):
    for draw in draws(30):
        rows = rows_of(draw, AWKWARD, FORMULAS, CHARACTERS)
        tables.write(tmp_path / f"posts{suffix}", ["id", "text", "note"], rows)
        table = tables.read(tmp_path / f"posts{suffix}")
        assert (table.columns, as_text(table)) == (("id", "text", "note"), rows)


def test_what_other_programs_save_reads_back(tmp_path):
    for draw in draws(300):
        encoding, delimiter, ending = draw.choice(list(WORDS)), draw.choice(",;\t"), draw.choice(["\n", "\r\n"])
        quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        above = draw.choice([[], [["March posts"]], [["March posts", "", ""], ["", "", ""]]])
        rows = [*rows_of(draw, AWKWARD), ["9", WORDS[encoding], ""]]
        headings = tuple(map(draw.choice([str.lower, str.upper, str.title]), ["id", "text", "note"]))
        with (tmp_path / "posts.csv").open("w", encoding=encoding, newline="") as file:
            file.write(draw.choice([f"sep={delimiter}{ending}", ""]))
            writer = csv.writer(file, delimiter=delimiter, lineterminator=ending, quoting=quoting)
            writer.writerows([*above, headings, rows[0], [], *rows[1:], ["", "", ""]])
        # Two accents among noise are too few to tell a legacy encoding by.
        table = tables.read(tmp_path / "posts.csv", encoding=None if encoding.startswith("utf") else encoding)
        assert (table.columns, as_text(table), find_text_column(table)) == (headings, rows, headings[1])


def test_text_never_becomes_a_formula(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "@cmd|x", "\t=A1", " =A1", "{=A1}"]
    harmless = ["-3.5", "+44 20 7946 0000", "@sam thanks a lot", "it's fine"]
    for name in ("out.csv", "out.xlsx"):
        tables.write(tmp_path / name, ["=heading"], [[text] for text in risky + harmless])
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        written = [cell for (cell,) in csv.reader(file)]
    assert written == ["'=heading", *(f"'{text}" for text in risky[:-1]), risky[-1], *harmless]
    cells = [cell for (cell,) in openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()]
    assert [(cell.data_type, cell.value) for cell in cells] == [("s", text) for text in ["=heading", *risky, *harmless]]


def test_types_survive_where_the_form_has_them(tmp_path):
    row = ["Such fun", 915657464401580032, 7, 0.5, True, datetime.date(2024, 3, 1), None]
    for suffix, expected in {
        ".parquet": row,
        ".xlsx": [row[0], "915657464401580032", *row[2:]],
        ".jsonl": [*row[:5], "2024-03-01", None],
    }.items():
        tables.write(tmp_path / f"out{suffix}", ["text", *"abcdef"], [row])
        assert list(tables.read(tmp_path / f"out{suffix}").rows) == [expected]


def test_a_parquet_file_keeps_its_schema(tmp_path):
    original = pa.table(
        {
            "text": pa.array(["a", None]).dictionary_encode(),
            "small": pa.array([1, None], pa.int8()),
            "price": [decimal.Decimal("1.10"), None],
            "tags": [["x"], []],
            "at": pa.array([0, 1_000], pa.timestamp("ms", "UTC")),
        }
    )
    pq.write_table(original, tmp_path / "in.parquet")
    table = tables.read(tmp_path / "in.parquet")
    tables.write(tmp_path / "out.parquet", table.headings, table.rows, types=table.types)
    assert pq.read_table(tmp_path / "out.parquet").equals(pq.read_table(tmp_path / "in.parquet"))


def test_a_parquet_column_whose_type_changes_late_becomes_text(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 1)
    tables.write(tmp_path / "out.parquet", ["a", "b", "c"], [[1, 1, 2**60 + 1], ["x", 0.5, 0.5]])
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {
        "a": ["1", "x"],
        "b": [1.0, 0.5],
        "c": [str(2**60 + 1), "0.5"],
    }


def test_json_lines_are_strict_json(tmp_path):
    tables.write(tmp_path / "out.jsonl", ["text", "n"], [["a\u2028b", float("nan")]])
    (line,) = (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()
    assert json.loads(line) == {"text": "a\u2028b", "n": None}


@pytest.mark.parametrize("suffix", tables.WRITABLE)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, suffix):
    def rows():
        yield ["one"]
        raise InputError("stop")

    (folder := tmp_path / "out").mkdir()
    (target := folder / f"posts{suffix}").write_text("before")
    with pytest.raises(InputError, match="stop"):
        tables.write(target, ["text"], rows())
    assert (list(folder.iterdir()), target.read_text()) == ([target], "before")


def test_what_xlsx_cannot_hold_is_refused_not_cut(tmp_path):
    with pytest.raises(InputError, match="32,767"):
        tables.write(tmp_path / "out.xlsx", ["text"], [["x" * 40_000]])


def test_outputs_that_are_refused(tmp_path):
    (source := tmp_path / "in.csv").write_text("text\nfine\n")
    (tmp_path / "link.csv").symlink_to(source)
    (tmp_path / "folder.csv").mkdir()
    refusals = {
        "link.csv": "never overwritten",
        "out.doc": "End its name",
        "folder.csv": "is a folder",
        "in.csv/out.csv": "not a folder",
    }
    for name, cause in refusals.items():
        with pytest.raises(InputError, match=cause):
            tables.check_output(tmp_path / name, source)
