"""Files as other tools export them: packed, nested, or with odd headers."""

import datetime
import gzip
import io
import json
import zipfile

import pytest
import xlsxwriter

from sarcdemo.data import tables
from sarcdemo.errors import InputError

POSTS = ["What a treat, the bus is late", "The soup was hot"]
ITEMS = [{"id": number, "text": text} for number, text in enumerate(POSTS)]


def texts(table, column="text"):
    return list(map(tables.text_reader(table, column), table.rows))


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


@pytest.mark.parametrize("suffix", tables.WRITABLE)
def test_any_table_inside_gzip_or_zip(opened, tmp_path, suffix):
    tables.write(plain := tmp_path / f"plain{suffix}", ["text"], [[text] for text in POSTS])
    assert texts(opened(gzip.compress(plain.read_bytes()), f"posts{suffix}.gz")) == POSTS
    members = {f"data/a{suffix}": plain.read_bytes(), f"__MACOSX/data/._a{suffix}": "x", "README.txt": "Hello"}
    table = opened(zipped(members), "posts.zip")
    assert (texts(table), table.notes[0]) == (POSTS, f"Read data/a{suffix} in posts.zip.")


def test_one_of_several_tables_or_lists_is_chosen_as_a_sheet(opened):
    for content, name, sheet in (
        (zipped({"train.jsonl": lines(ITEMS[0]), "test.jsonl": lines(ITEMS[1])}), "posts.zip", "test.jsonl"),
        (json.dumps({"train": ITEMS[:1], "test": ITEMS[1:]}), "posts.json", "test"),
    ):
        with pytest.raises(InputError, match=r"train.*test.*--sheet"):
            opened(content, name)
        assert texts(opened(content, name, sheet=sheet)) == POSTS[1:]


def test_the_unpacked_size_is_limited(opened, monkeypatch):
    monkeypatch.setattr("sarcdemo.data.tables.source.MAX_BYTES", 1000)
    content = b"text\n" + b"fine\n" * 300
    for packed, name in ((gzip.compress(content), "a.csv.gz"), (zipped({"a.csv": content}), "a.zip")):
        with pytest.raises(InputError, match="unpacks to more"):
            opened(packed, name)


def test_an_opendocument_sheet(opened):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    word = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="7"/>'
    day = '<table:table-cell office:value-type="date" office:date-value="2024-03-01"/>'
    rows = (word("n") + word("text") + word("day"), number + word(POSTS[0]) + day)
    sheet = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="May">{sheet}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>",
    }
    table = opened(zipped(members), "posts.ods")
    assert (table.sheets, list(table.rows)) == (("May",), [[7, POSTS[0], datetime.date(2024, 3, 1)]])


@pytest.mark.parametrize(
    ("content", "name", "column"),
    [
        (lines(*ITEMS), "RC_2024-01", "text"),
        (lines(*ITEMS), "posts.txt", "text"),
        (lines(*ITEMS), "dump.2024", "text"),
        (
            lines(*({"data": item, "annotations": [{"text": "Not sure of this one"}]} for item in ITEMS)),
            "a",
            "data.text",
        ),
        (
            "window.YTD.tweets.part0 = " + json.dumps([{"tweet": item} for item in ITEMS], indent=1),
            "a.js",
            "tweet.text",
        ),
        (lines(*({"data": [item], "includes": {"tweets": ITEMS}} for item in ITEMS), {"meta": {}}), "a.jsonl", "text"),
        (json.dumps([{"results": [item], "next": None} for item in ITEMS]), "a.json", "text"),
        (json.dumps({"kind": "Listing", "data": {"children": [{"data": i} for i in ITEMS]}}), "a.json", "data.text"),
        (json.dumps({"data": {"query": "the bus is late", "items": ITEMS}}), "a.json", "text"),
        (lines(ITEMS[:1], [], ITEMS[1:]), "a.jsonl", "text"),
        (json.dumps({"about": "The posts that we took in May", "rows": ITEMS}), "a.json", "text"),
        (json.dumps({f"k{item['id']}": {"post": item} for item in ITEMS}), "a.json", "post.text"),
    ],
    ids=range(12),
)
def test_json_is_known_by_its_content_and_flattened(opened, content, name, column):
    assert texts(opened(content, name), column) == POSTS


def test_an_object_keyed_by_ids_and_a_picture_stay_whole(opened):
    picture = {"bytes": None, "path": "a.png"}
    table = opened(lines(*({"text": "Fine", "votes": {f"u{n}": 1}, "image": picture} for n in range(300))), "a.jsonl")
    assert next(table.records()) == {"text": "Fine", "votes": {"u0": 1}, "image": picture}


def test_a_cut_text_gives_way_to_the_full_one(opened):
    full = "I do so love to wait for a bus in the rain, said nobody"
    table = opened(lines({"text": full[:30] + "…", "extended_tweet": {"full_text": full}}, ITEMS[1]), "a.jsonl")
    assert texts(table) == [full, POSTS[1]]
    assert texts(opened("text,full_text\nA headline,The article below it\n")) == ["A headline"]


def test_what_stands_in_for_a_text_is_none(opened):
    cells = ["[deleted]", "[removed]", "#N/A", "#WERT!", [{"a": "b"}], {"a": "b"}, "#NOT!", "[deleted] again"]
    assert texts(opened(lines(*({"text": cell} for cell in cells)), "a.jsonl")) == [""] * 6 + cells[6:]


@pytest.mark.parametrize(
    ("above", "last_heading"),
    [
        ('StartDate,Finished,Q1\nStart Date,Finished,Any comments?\n"{""ImportId"":""startDate""}",{},{}\n', "Q1"),
        ("StartDate,Finished,Q1\nStart Date,Finished,Comments\n", "Q1"),
        ("Respondent ID,Collector ID,Say more\n,,Open-Ended Response\n", "Say more"),
        ("Respondent ID,,Say more\n,Response,Open-Ended Response\n", "Say more"),
        ("Who,,Post\nid,group,text\n", "text"),
        ("Who,,Said\nid,group,text\n", "text"),
        ("StartDate,Finished,Q1\nDate de début,Terminé,Un avis ?\n", "Q1"),
    ],
)
def test_further_header_rows_are_no_posts(opened, above, last_heading):
    table = opened(above + "".join(f'{n},1,"{text}"\n' for n, text in enumerate(POSTS)))
    assert (table.columns[2], texts(table, last_heading)) == (last_heading, POSTS)
    assert table.notes[0].startswith("Skipped")


def test_a_first_row_with_gaps_is_still_a_post(opened):
    assert opened("id,likes,shares,text\nNA,NA,NA,Oh good\n" + "1,2,3,Fine\n" * 4).row_count == 5
    assert opened("id,text\n,Oh good\n" + "1,Fine\n" * 4).row_count == 5


def test_a_blank_first_heading_makes_no_title(opened):
    assert opened(",said\n0,Oh good\n1,Fine\n").columns == ("column_1", "said")


def test_ids_with_letters_are_no_headings(opened):
    assert texts(opened("".join(f"t1_a{n}\t{text}\n" for n, text in enumerate(POSTS)), "a.txt"), "column_2") == POSTS


def test_the_header_row_can_be_set(opened):
    content = "ann;Lovely weather\n\nwho;said\nbob;Oh good\n"
    assert "--header-row 0" in opened("ann;What lovely weather\nbob;Oh good\n").notes[0]
    assert opened(content, header_row=0).row_count == 3
    assert list(opened(content, header_row=3).records()) == [{"who": "bob", "said": "Oh good"}]
    assert texts(opened("Sayings\nOh good\n", "a.txt", header_row=1)) == ["Oh good"]
    for number in (-1, 2, 9):
        with pytest.raises(InputError, match="--header-row"):
            opened(content, header_row=number)


@pytest.mark.parametrize(
    ("content", "name"), [("id,text\n1,Fine\n\n,\n2,Good\n\n\n", "a.csv"), ("Fine\n\n \nGood\n\n", "a.txt")]
)
def test_blank_rows_can_be_kept_but_for_those_at_the_end(opened, content, name):
    assert texts(opened(content, name)) == ["Fine", "Good"]
    assert texts(opened(content, name, keep_blank_rows=True)) == ["Fine", "", "", "Good"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Oh good, the lift’s out again"),
        ("cp1252", "Only £5 for a coffee"),
        ("cp1250", "Skvělé, vlak má zase zpoždění"),
        ("cp1253", "Τέλεια, πάλι άργησε το τρένο"),
        ("koi8-r", "Отлично, опять пробки"),
        ("cp949", "와 또 지각이네 정말 좋다"),
        ("utf-16-le", "Encore un café froid"),
        ("utf-8", "é"),
    ],
)
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_one_foreign_post_among_many_plain_ones(opened, encoding, text, line_end):
    rows = ["number,text", *["1,The parcel came a day early"] * 900, f'2,"{text}"', ""]
    assert texts(opened(line_end.join(rows).encode(encoding)))[-1] == text


@pytest.mark.parametrize(
    "text",
    ["é", "🙃", "Ã©", '<meta charset="koi8-r"> é', "a\0b é", "\x1b[1m é", "a" * 199_994 + "é", "+AGE- ~{ab~}"],
    ids=range(8),
)
def test_utf8_is_taken_for_nothing_else(opened, text):
    table = opened(f"text\n{text}\n")
    assert (texts(table), table.encoding, table.notes) == ([text], "utf-8", ())


def test_one_damaged_character_does_not_garble_the_rest(opened):
    whole = "".join(f"It’s just lovely – really 😍 {number}\n" for number in range(5))
    with pytest.raises(InputError, match=r"UTF-8 with a damaged character, at .*cut short"):
        opened(f"text\n{whole}".encode() + b"cut short \xf0\x9f\n")


def test_a_web_page_is_no_table(opened):
    with pytest.raises(InputError, match="is a web page"):
        opened("<!DOCTYPE html>\n<html><body>\n<p>Please sign in to download this file.</p>\n</body></html>")


def test_the_note_on_an_encoding_quotes_a_word(opened):
    assert (
        "Windows-1250, which gives 'Świetnie'" in opened("text\nŚwietnie znów się spóźnił\n".encode("cp1250")).notes[0]
    )


def test_a_zip_names_the_tables_that_were_not_read(opened):
    members = {"./a.csv": "text\nFine\n", "~$a.xlsx": "x", ".DS_Store": "x", "more.json": json.dumps(ITEMS)}
    assert opened(zipped(members), "a.zip").notes == ("Read ./a.csv in a.zip, not more.json.",)
    assert texts(opened(zipped(members), "a.zip", sheet="more.json")) == POSTS


def test_pages_that_carry_a_status_and_a_query(opened):
    pages = [{"message": "OK", "query": "the bus is late", "result": {"items": [item]}} for item in ITEMS]
    assert texts(opened(lines(*pages, {"message": "OK", "query": "the bus is late"}), "a.jsonl")) == POSTS
    assert texts(opened(json.dumps(pages[0]), "a.json")) == POSTS[:1]


def test_a_posts_own_list_is_read_only_when_it_is_named(opened):
    content = lines(*({"body": f"Thread {n}", "replies": [item]} for n, item in enumerate(ITEMS)))
    assert texts(opened(content, "a.jsonl"), "body") == ["Thread 0", "Thread 1"]
    assert texts(opened(content, "a.jsonl", sheet="replies")) == POSTS


def test_a_single_task_keeps_its_votes_in_one_cell(opened):
    task = {"data": {"said": POSTS[0]}, "annotations": [{"label": "sarcastic"}]}
    assert list(opened(json.dumps(task), "a.json").rows) == [[POSTS[0], task["annotations"]]]


def test_a_retweet_and_other_spellings_give_the_full_text(opened):
    full = "I do so love to wait for a bus in the rain"
    retweet = {"text": f"RT @ann: {full[:25]}…", "retweeted_status": {"extended_tweet": {"full_text": full}}}
    assert texts(opened(lines(retweet), "a.jsonl")) == [f"RT @ann: {full}"]
    assert texts(opened(f"Text,fullText\n{full[:9]}...,{full}\n"), "Text") == [full]


@pytest.mark.parametrize(
    "above",
    [
        'Q1,Q2\nYour age,Any comments?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n',
        "ResponseId,Q2\nResponse ID,Any comments?\n",
        "V1,Q2\nResponseID,Any comments?\n",
        "How was it?,Q2\nResponse,Open-Ended Response\n",
    ],
)
def test_survey_exports_with_columns_removed(opened, above):
    assert texts(opened(above + "".join(f'{n},"{text}"\n' for n, text in enumerate(POSTS))), "Q2") == POSTS


@pytest.mark.parametrize("firsts", [("@ann", "@bob"), ("ann", "bob"), ("https://a.org/x", "https://a.org/y")])
def test_a_first_post_beside_a_handle_a_name_or_a_link_is_kept(opened, firsts):
    content = "".join(f'{first},"{text}"\n' for first, text in zip(firsts, POSTS, strict=True))
    assert texts(opened(content), "column_2") == POSTS


@pytest.mark.parametrize("above", ["Name,What did you think of it?\nann", "Time,Tell us about your last visit\n10:00"])
def test_a_question_is_a_heading(opened, above):
    assert opened(f"{above},The soup was hot\n").row_count == 1


def test_the_header_of_a_joined_export_is_no_post(opened):
    assert texts(opened("".join(f'id,text\n1,"{text}"\n' for text in POSTS))) == POSTS
    assert texts(opened("id,text\nid,text\n1,Fine\n")) == ["Fine"]


def test_a_formula_with_an_empty_result_is_no_post(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", POSTS[0]])
        sheet.write_formula(2, 0, '=IF(B3="","",B3)', None, "EMPTY")
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).replace(b"EMPTY", b"") for name in archive.namelist()}
    path.write_bytes(zipped(parts))
    assert texts(tables.read(path)) == POSTS[:1]
