import csv
from pathlib import Path

import pytest

from sarcdemo.data import tables
from tests.support.stub_api import Says

FLOOR = ("-d", "baseline/hashtag")


def saved(name, content, encoding="utf-8"):
    Path(name).write_bytes(content.encode(encoding))
    return name


def rows_of(name, delimiter=","):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_every_row_and_column_comes_back_with_a_verdict(cli):
    content = "March posts\r\n\r\nID;Comment;zip\r\n915657464401580032;Café shut again #not;007\r\n2;;NA\r\n3;NA;\r\n"
    outcome = cli("label", saved("in.csv", content, "cp1252"), "-o", "out.csv", *FLOOR)
    assert outcome.status == 0, outcome.err
    header, *rows = rows_of("out.csv", ";")
    assert header == [
        "ID",
        "Comment",
        "zip",
        "sarcasm_label",
        "sarcasm_score",
        "sarcasm_status",
        "sarcasm_unsure",
        "sarcasm_note",
    ]
    assert [row[:4] + row[5:6] for row in rows] == [
        ["915657464401580032", "Café shut again #not", "007", "sarcastic", "ok"],
        ["2", "", "NA", "", "unsupported"],
        ["3", "NA", "", "non-sarcastic", "ok"],
    ]
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert "Raw share: 50.0% (1 of 2 verdicts)" in outcome.out and "1 row had no text" in outcome.out
    assert "'Comment'" in outcome.err and "Time: " in outcome.err


def test_labelling_twice_keeps_the_earlier_verdicts(cli):
    cli("label", saved("in.txt", "Such fun\n"), "-o", "once.csv", "-d", "baseline/always")
    assert Path("once.csv").read_bytes().startswith(b"text,")
    assert cli("label", "once.csv", "-o", "twice.jsonl", "-d", "baseline/never", "--json").json()["raw_share"] == 0
    (record,) = tables.read("twice.jsonl").records()
    assert (record["previous_sarcasm_label"], record["sarcasm_label"]) == ("sarcastic", "non-sarcastic")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("in.csv", "-o", "./in.csv", *FLOOR), "never overwritten"),
        (("in.csv", "-o", "out.doc", *FLOOR), "End its name"),
        (("gone.csv", "-o", "out.csv", *FLOOR), "No such file"),
        (("in.csv", "-o", "out.csv", *FLOOR, "--text-column", "txt"), "Did you mean 'text'"),
        (("in.csv", "-o", "out.csv", *FLOOR, "--mode", "fewshot"), "Did you mean 'few-shot'"),
        (("in.csv", "-o", "out.csv", *FLOOR, "--max-calls", "-1"), "max_calls"),
        (("in.csv", "-o", "out.csv", "-d", "generall"), "Unknown detector"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, arguments, cause):
    saved("in.csv", "id,text\n1,Such fun\n")
    outcome = cli("label", *arguments)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1) and cause in outcome.err
    assert [path.read_text() for path in Path().glob("*.*")] == ["id,text\n1,Such fun\n"]


def test_a_paid_run_is_priced_first_capped_and_resumed(cli, stub_api):
    saved("sarcdemo.toml", '[prices]\n"openai/stub" = { input = 1000, output = 1000 }\n')
    command = ("label", saved("in.txt", "".join(f"I love queue {n % 6}\n" for n in range(12))), "-o", "out.csv")
    command += ("-d", "openai/stub")
    planned = cli(*command, "--estimate", "--json").json()
    assert (planned["rows"], planned["calls"], stub_api.calls) == (12, 6, []) and planned["dollars"] > 0
    capped = cli(*command, "--max-calls", 4)
    assert (capped.status, len(stub_api.calls), Path("out.csv").exists()) == (1, 4, False)
    resumed = cli(*command, "--yes")
    assert (resumed.status, len(stub_api.calls)) == (0, 6) and "2 calls" in resumed.err
    assert {tuple(row[1:4]) for row in rows_of("out.csv")[1:]} == {("sarcastic", "", "ok")}


@pytest.fixture
def sheet(cli):
    """A labelled file in which the detector calls 30% sarcastic and 10% is, and its sample, filled in."""
    texts = (f"Post {n} {'wry' if n % 10 == 0 else 'plain'} {'#not' * (n % 10 < 3)}\n" for n in range(1500))
    cli("label", saved("in.txt", "".join(texts)), "-o", "out.csv", *FLOOR)
    assert cli("share", "out.csv", "--sample", "review.csv").status == 0
    header, *rows = rows_of("review.csv")
    assert (header, len(rows), {row[2] for row in rows}) == (["row", "text", "label"], 200, {""})
    return [[row, text, "Yes" if "wry" in text else "no"] for row, text, _ in rows]


def reviewed(cli, rows, labelled="out.csv"):
    tables.write("filled.csv", ["row", "text", "label"], rows)
    return cli("share", labelled, "--reviewed", "filled.csv", "--json")


def test_a_blind_review_corrects_the_share(cli, sheet):
    found = reviewed(cli, sorted(sheet)).json()
    corrected = found["corrected"]
    assert (found["raw_share"], corrected["reviewed"]) == (0.3, 200)
    assert corrected["low"] < 0.1 < corrected["high"] < 0.2
    assert "Corrected share" in cli("share", "out.csv", "--reviewed", "filled.csv").out
    begun = [[row, text, label if at < 100 and at != 5 else ""] for at, (row, text, label) in enumerate(sheet)]
    assert [reviewed(cli, begun).json()["corrected"][key] for key in ("reviewed", "undecided")] == [100, 1]


def test_reviews_that_are_refused(cli, sheet):
    header, *rows = rows_of("out.csv")
    tables.write("sorted.csv", header, sorted(rows))
    outcomes = {
        "first order": reviewed(cli, sheet, "sorted.csv"),
        "at least 30": reviewed(cli, sheet[:10]),
        "'perhaps' is not a label": reviewed(cli, [[*sheet[0][:2], "perhaps"], *sheet[1:]]),
        "twice": reviewed(cli, [[*sheet[0][:2], "unsure"], *sheet]),
        "has no verdicts": reviewed(cli, sheet, "in.txt"),
        "may hold a review": cli("share", "out.csv", "--sample", "review.csv"),
        "from 30 to 1,000": cli("share", "out.csv", "--sample", "new.csv", "--size", 5),
    }
    for cause, outcome in outcomes.items():
        assert outcome.status == 2 and cause in outcome.err


def many_posts(count):
    return saved("in.txt", "".join(f"I love queue {number}\n" for number in range(count)))


def test_a_cell_of_emoji_that_excel_would_truncate_is_refused(cli):
    outcome = cli("label", saved("in.csv", f"text,notes\nSuch fun,{'😀' * 17_000}\n"), "-o", "out.xlsx", *FLOOR)
    assert outcome.status == 2 and "more than xlsx holds" in outcome.err


@pytest.mark.parametrize(
    ("reply", "cure"), [(Says("Let me think", "length"), "max_output_tokens"), (Says("Bananas."), "another detector")]
)
@pytest.mark.parametrize("count", [3, 600])
def test_a_run_that_gets_no_verdict_stops_early_and_fails(cli, stub_api, reply, cure, count):
    stub_api.reply = reply
    outcome = cli("label", many_posts(count), "-o", "out.csv", "-d", "openai/stub", "--yes")
    assert outcome.status == 1 and cure in outcome.err
    assert len(stub_api.calls) < 200 and not Path("out.csv").exists()


def test_many_replies_without_a_verdict_do_not_stop_a_run_that_has_some(cli, stub_api):
    command = ("-o", "out.csv", "-d", "openai/stub", "--yes", "--json")
    cli("label", many_posts(1), *command)
    stub_api.reply = "Bananas."
    assert cli("label", many_posts(120), *command).json()["statuses"] == {"ok": 1, "unparsed": 119}


def test_an_empty_reply_is_asked_again(cli, stub_api):
    command = ("label", many_posts(4), "-o", "out.csv", "-d", "openai/stub", "--yes", "--json")
    stub_api.script("", " \n", "Bananas.")
    cli(*command)
    assert cli(*command, "--estimate").json()["calls"] == 2
    assert cli(*command).json()["statuses"] == {"ok": 3, "unparsed": 1}
    assert len(stub_api.calls) == 6


@pytest.mark.parametrize("suffix", tables.WRITABLE)
def test_half_an_emoji_in_a_nested_cell_stops_no_file(cli, suffix):
    source = saved("in.jsonl", '{"text": "Such fun", "user": ["Ana \\ud83d"]}\n')
    assert cli("label", source, "-o", f"out{suffix}", *FLOOR).status == 0
    assert tables.cell_text(tables.read(f"out{suffix}").sample[0][1]) == '["Ana \\ud83d"]'
