"""An output looks like the input that it adds columns to."""

import datetime
import json

import openpyxl
import pytest
from openpyxl.styles import Font

from sarcdemo.data import tables

DAY = datetime.datetime(2024, 3, 1)


def add_scores(table, path, headings=None):
    rows = ([*row, number] for number, row in enumerate(table.rows))
    tables.write(path, [*(headings or table.headings), "sarcasm_score"], rows, like=table)
    return path


@pytest.mark.parametrize(
    ("delimiter", "source", "output", "expected"),
    [
        (";", "a.csv", "b.csv", ";"),
        ("\t", "a.csv", "b.csv", "\t"),
        ("\t", "a.tsv", "b.csv", ","),
        (";", "a.csv", "b.tsv", "\t"),
    ],
)
def test_the_separator_is_kept(opened, tmp_path, delimiter, source, output, expected):
    written = add_scores(opened("id,text\n1,Fine\n".replace(",", delimiter), source), tmp_path / output)
    assert written.read_text() == "id,text,sarcasm_score\n1,Fine,0\n".replace(",", expected)


def test_json_is_nested_again(opened, tmp_path):
    record = {"tweet": {"text": "Fine", "user": {"id": 1}}, "a.b": 2}
    written = add_scores(opened(json.dumps([record]), "a.json"), tmp_path / "b.jsonl")
    assert json.loads(written.read_text()) == record | {"sarcasm_score": 0}


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Totals"
    book.active.append(["Paid", "=SUM(May!C:C)"])
    sheet = book.create_sheet("May")
    for row in (["Posts of May"], ["text", "day", "paid"], ["Such <fun> & games", DAY, 0.5], [], ["Fine", DAY, 7]):
        sheet.append(row)
    sheet["B3"].number_format, sheet["C3"].number_format, sheet["C5"].number_format = "dd/mm/yy", "0%", "000"
    sheet["D3"].font = sheet["F3"].font = sheet["A2"].font = Font(bold=True)
    sheet.column_dimensions["A"].width = 60
    book.create_sheet("Codes").sheet_state = "hidden"
    book.save(path := tmp_path / "in.xlsx")
    return path


def test_a_workbook_keeps_its_formats_formulas_rows_and_sheets(workbook, tmp_path):
    table = tables.read(workbook, keep_blank_rows=True)
    book = openpyxl.load_workbook(add_scores(table, tmp_path / "out.xlsx", ["text", "day", "was paid"]))
    sheet = book["May"]
    assert [row[:4] for row in sheet.values] == [
        ("Posts of May", None, None, None),
        ("text", "day", "was paid", "sarcasm_score"),
        ("Such <fun> & games", DAY, 0.5, 0),
        (None, None, None, None),
        ("Fine", DAY, 7, 2),
    ]
    assert [sheet[place].number_format for place in ("B3", "C3", "C5")] == ["dd/mm/yy", "0%", "000"]
    assert (sheet["A2"].font.bold, sheet.column_dimensions["A"].width) == (True, 60)
    assert (book["Totals"]["B1"].value, book["Codes"].sheet_state) == ("=SUM(May!C:C)", "hidden")
    assert [row[3] for row in tables.read(tmp_path / "out.xlsx").rows] == [0, 2]


def test_a_workbook_that_cannot_be_copied_keeps_its_sheets_values(workbook, tmp_path):
    table = tables.read(workbook.rename(tmp_path / "in.xlsm"), keep_blank_rows=True)
    book = openpyxl.load_workbook(add_scores(table, tmp_path / "out.xlsx"), read_only=True)
    assert [(sheet.title, sheet.sheet_state) for sheet in book] == [
        ("Totals", "visible"),
        ("May", "visible"),
        ("Codes", "hidden"),
    ]
    assert (book["Totals"]["A1"].value, list(book["May"].values)[1]) == ("Paid", ("Such <fun> & games", DAY, 0.5, 0))
    book.close()
