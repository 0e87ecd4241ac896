import csv
import datetime
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sarcdemo.data import tables
from sarcdemo.data.posts import PostFile
from sarcdemo.data.tables import reading, table
from sarcdemo.errors import InputError

CLEAN = [
    ["007", "Oh, great; a café that shuts at noon"],
    ["915657464401580032", "NA"],
    ["3", 'He said "fine"\nand left'],
]
COMMAS = 'id,text\n007,"Oh, great; a café that shuts at noon"\n915657464401580032,NA\n3,"He said ""fine""\nand left"\n'
SEMICOLONS = COMMAS.replace("id,", "id;").replace("7,", "7;").replace("2,", "2;").replace("3,", "3;")
TABS = COMMAS.replace("id,", "id\t").replace("7,", "7\t").replace("2,", "2\t").replace("3,", "3\t")


@pytest.fixture
def read(tmp_path):
    def saved(content, name="posts.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return tables.read(tmp_path / name)

    return saved


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (COMMAS, "posts.CSV"),
        (COMMAS.rstrip(), "posts"),
        (SEMICOLONS, "posts.csv"),
        (TABS, "posts.tsv"),
        (TABS, "posts.txt"),
        (TABS, "posts.csv"),
        ("sep=;\n" + SEMICOLONS, "posts.csv"),
        ("Tweets\n\n" + COMMAS, "posts.csv"),
        ("Posts of March, by day\n" + SEMICOLONS, "posts.csv"),
        ("Posts of March,\nExported:,2024-03-01\n,\n" + COMMAS + ",\n\n  \n", "posts.csv"),
        (COMMAS.replace("NA\n", "NA,,\n\n,\n"), "posts.csv"),
        (COMMAS.replace("id,", "id, ").replace("7,", "7, ").replace("2,", "2, ").replace("3,", "3, "), "posts.csv"),
    ],
)
def test_each_layout_gives_the_clean_rows(read, content, name):
    found = read(content, name)
    assert (found.columns, list(found.rows), found.row_count) == (("id", "text"), CLEAN, 3)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            ("Café ’til 🙃 很好", name)
            for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")
        ),
        *((text, "cp1252") for text in ("don’t you just love it", "que atenção boa", "größer geht nicht", "5 € … wow")),
        ("Świetnie; pociąg znów się spóźnił", "cp1250"),
        ("Ну конечно; просто чудо", "cp1251"),
        ("Harika; asansör yine çalışmıyor", "cp1254"),
        ("The café’s lift is out again", "mac-roman"),
        ("また電車が遅れて最高だね", "cp932"),
        ("太好了，火車又誤點了", "big5"),
        ("C++ +AGE- ~{ab~}", "ascii"),
        *((text, "gb18030") for text in ("你可真行", "我的iPhone真是太好了", "真是謝謝你啊")),
    ],
)
def test_encodings_are_told_apart_in_one_short_row(read, text, encoding):
    assert list(read(f"id,text\r\n1,{text}\r\n", encoding=encoding).rows) == [["1", text]]


def test_an_encoding_other_than_utf8_is_named_and_can_be_set(read, tmp_path):
    assert read("text\nplain\n").notes == read("text\ncafé\n", encoding="utf-8-sig").notes == ()
    assert "Windows-1251" in read("text\nНу конечно, просто чудо\n", encoding="cp1251").notes[0]
    assert read("text\n£\n", encoding="cp862")
    assert list(tables.read(tmp_path / "posts.csv", encoding="cp862").rows) == [["£"]]
    for encoding, cause in {"utf-8": "--encoding", "klingon": "Unknown encoding", "zip": "Unknown encoding"}.items():
        with pytest.raises(InputError, match=cause):
            tables.read(tmp_path / "posts.csv", encoding=encoding)


def test_an_accent_far_down_decides_the_encoding(read):
    found = read("id,text\n" + "1,plain words\n" * 100_000 + "2,café au lait\n", encoding="cp1252")
    assert list(found.rows)[-1] == ["2", "café au lait"]


@pytest.mark.parametrize(
    "texts",
    [
        ['"Great start', "plain words", 'and a great end"'],
        ['"Great" he said', "plain words"],
        ['"Wholly quoted"', "plain words"],
        [*["plain words"] * 300, '"never closed', "more words"],
    ],
)
def test_quotes_that_mean_nothing_in_a_tab_file_stay_in_the_text(read, texts):
    found = read("Tweet index\tTweet text\n" + "".join(f"1\t{text}\n" for text in texts), "posts.txt")
    assert [row[1] for row in found.rows] == texts


def test_plain_lines_keep_their_commas_and_quotes(read):
    lines = ["Oh, great", '"Fine", he said', "Well, well"]
    assert list(read("\r\n\r\n".join(lines), "posts.txt").rows) == [[line] for line in lines]
    assert list(read("\n".join(["Text", *lines])).rows) == [[line] for line in lines]
    assert list(read('text\n"Oh, great"\n""\n\nFine\n').rows) == [["Oh, great"], [""], ["Fine"]]


def test_a_file_with_no_header_loses_no_row(read):
    found = read("TrainSen\t1\tLove waiting in line\nTrainSen\t0\tThe line was short\n", "posts.txt")
    columns = PostFile(found, labelled=True).reading.columns
    assert (found.row_count, columns.text, columns.label) == (2, "column_3", "column_2")
    assert "no header" in found.notes[0]
    assert read("Oh great, another Monday\nWell, that went well\n").row_count == 2


def test_a_value_that_is_also_a_usual_heading_is_not_the_header(read):
    assert read(",kind,words\n0,comment,What a day\n1,post,Such fun\n").columns == ("column_1", "kind", "words")


def test_repeated_headings_are_kept_apart(read):
    found = read("text,n,n\nWhat a day,1,2\n")
    assert (found.headings, next(found.records())) == (("text", "n", "n"), {"text": "What a day", "n": "1", "n_2": "2"})


RECORDS = [{"id": 915657464401580032, "text": "Such fun"}, {"id": 2, "text": "NA"}]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (json.dumps(RECORDS), "posts.json"),
        (json.dumps(RECORDS, indent=1), "posts.jsonl"),
        ("\r\n\r\n".join(map(json.dumps, RECORDS)), "posts.json"),
        ("\ufeff" + "\n".join(map(json.dumps, RECORDS)), "posts.jsonl"),
        (json.dumps({"count": 2, "data": RECORDS}), "posts.json"),
        (json.dumps({"id": [915657464401580032, 2], "text": ["Such fun", "NA"]}), "posts.json"),
        (json.dumps({"id": {"0": 915657464401580032, "1": 2}, "text": {"0": "Such fun", "1": "NA"}}), "posts.json"),
        (json.dumps({"columns": ["id", "text"], "data": [list(row.values()) for row in RECORDS]}), "posts.json"),
    ],
)
def test_json_layouts(read, content, name):
    assert list(read(content, name).records()) == RECORDS


def test_a_late_json_key_is_a_column_and_half_an_emoji_is_replaced(read):
    found = read('{"text": "cut \\ud83d"}\n{"text": "b", "late": 1}\n', "posts.jsonl")
    assert list(found.rows) == [["cut \ufffd", None], ["b", 1]]


def test_a_workbook_as_people_make_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet("March")
    day = datetime.date(2024, 3, 1)
    for row in (["March's posts"], [], ["Code", "Comment", "Day"], [7, "Such fun", day], [], [8, "=) so happy"]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "posts.xlsx")
    found = tables.read(tmp_path / "posts.xlsx")
    assert list(found.rows) == [["007", "Such fun", day], [8, "=) so happy", None]]
    assert "'March'" in found.notes[0]


def test_the_sheet_of_posts_is_found_behind_a_summary_and_below_a_title_of_two_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Summary"
    for row in (["Region", "Count"], ["North", 2], ["South", 1]):
        book.active.append(row)
    sheet = book.create_sheet("Answers")
    headings = ["No.", "Region", "What did you think?", "Stars", "Shop"]
    answers = [[number, "North", "The lift was out of order again.", 2, "Leeds"] for number in range(3)]
    for row in (["Survey"], ["Exported in May", "by the shop"], headings, *answers):
        sheet.append(row)
    book.save(path := tmp_path / "survey.xlsx")
    found = tables.read(path)
    assert (found.sheets, list(found.headings), list(found.rows)) == (("Answers", "Summary"), headings, answers)
    assert tables.read(path, "Summary").headings == ("Region", "Count")
    with pytest.raises(InputError, match="Did you mean 'Summary'"):
        tables.read(path, "Sumary")


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "posts.csv", "is empty"),
        ("\n \n", "posts.csv", "is empty"),
        ("id,text\n", "posts.csv", "no rows"),
        ("[]", "posts.json", "no rows"),
        ("id,text\n1,fine\n2,Oh, great\n", "posts.csv", "line 3: 3 cells"),
        ('id,text\n1,fine\n2,"never closed\n3,lost\n', "posts.csv", "line 3: a quote"),
        ('{"text": "a"}\n{"text": \n', "posts.jsonl", "line 2: not valid JSON"),
        ("[[1, 2]]", "posts.json", "must be an object"),
        ("[" * 100_000, "posts.json", "not valid JSON"),
        (b"text\n" + "café\n".encode() * 50_000 + b"th\xe9\n", "posts.csv", "not all in one encoding.*--encoding"),
        (b"%PDF-1.4\n1 0 obj\n", "posts.csv", "application/pdf"),
        (b"\x1f\x8b\x08\0\0", "posts.csv.gz", "Cannot unpack"),
        ("<html><table></table></html>", "posts.xls", "Save it as CSV"),
        ("text\nfine\n".encode("utf-16")[:-1], "posts.csv", "cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "posts.csv", "not a text file: its content is image/png"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "posts.xls", "with no password"),
        ("text\nfine\n", "posts.xlsx", "not a readable xlsx"),
        ("text\nfine\n", "posts.parquet", "not a readable Parquet"),
        ("text\nfine\n", "posts.docx", "Cannot read .docx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_names_its_cause(read, content, name, cause):
    with pytest.raises(InputError, match=cause):
        list(read(content, name).rows)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        tables.read(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="not a file"):
        tables.read(tmp_path)


def test_limits(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(reading.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit is 1 GB"):
        tables.read(tmp_path / "huge.csv")
    pq.write_table(pa.table({"text": pa.nulls(tables.MAX_ROWS + 1)}), tmp_path / "long.parquet")
    with pytest.raises(InputError, match="2,000,000 rows"):
        tables.read(tmp_path / "long.parquet")
    monkeypatch.setattr("sarcdemo.data.tables.workbooks.MAX_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2000)
    with pytest.raises(InputError, match="unpacks to more"):
        tables.read(tmp_path / "packed.xlsx")
    monkeypatch.setattr(table, "MAX_ROWS", 300)
    assert read("text\n" + "fine\n" * 300).row_count == 300
    with pytest.raises(InputError, match="more than 300 rows"):
        list(read("text\n" + "fine\n" * 301).rows)


def test_a_cell_longer_than_the_csv_modules_own_limit(read):
    assert csv.field_size_limit() > 200_000
    assert len(next(read("id,text\n1," + "x" * 200_000).rows)[1]) == 200_000


def test_a_label_beside_a_post_is_no_heading_and_a_commented_header_is_one(read):
    assert read("Oh good another meeting,sarcastic\nIt ended early,non-sarcastic\n").row_count == 2
    assert read("# id,text\n1,Oh good\n2,Fine\n").columns == ("# id", "text")
    assert "'Great job' as the heading" in read("Great job\nOh good another meeting\n").notes[0]
