import csv
import json
import re
import tomllib
import zipfile
from html.parser import HTMLParser

import pytest

from sarcdemo.errors import InputError
from sarcdemo.evaluation.report import export, tables
from sarcdemo.evaluation.results import Results
from sarcdemo.evaluation.suite import Suite

AWKWARD = '=1+1 <img src=x onerror="a()"> | $\\frac{ 100% & _x_ 真\nnext'


def exported(results, path):
    export(results, path)
    return path.read_text(encoding="utf-8-sig")


def one_dataset(results):
    """Fewer plots to draw."""
    return results.model_copy(update={"scores": [each for each in results.scores if each.dataset == "semeval"]})


def test_json_reads_back_as_the_same_results(make_results, tmp_path):
    results = make_results(AWKWARD)
    assert Results.read(json.loads(exported(results, tmp_path / "out.json"))) == results


def test_csv_has_a_row_a_score_and_no_formula(make_results, tmp_path):
    results = make_results(AWKWARD)
    rows = list(csv.DictReader(exported(results, tmp_path / "out.csv").splitlines(keepends=True)))
    assert len(rows) == len(results.scores)
    assert [float(rows[0][name]) for name in ("f1_macro", "f1_macro_low", "f1_macro_sd")] == [0.75, 0.7, 0.012]
    assert (rows[0]["dataset_sha256"], rows[0]["fingerprints"]) == ("d5" * 32, "f1" * 32)
    assert not rows[0]["system"].startswith("=") and AWKWARD in rows[0]["system"]


def test_markdown_puts_what_a_reviewer_asks_beside_the_scores(make_results, tmp_path):
    text = exported(make_results(), tmp_path / "out.md")
    for expected in (
        "| mine | **75.0 ± 1.2** (70.0–80.0) |",
        "| weak ⚠ collapsed | 40.0 (35.0–45.0) |",
        "| Trivial baseline: always sarcastic | 33.3 |",
        "A sample of 100 of the 784 test rows",
        "| weak | unknown | 3 (3 refused) |",
        "| mine | weak | 39 | 4 | \\< 0.001 | \\< 0.001 |",
        "| mine | weak | 35.0 (30.0 to 40.0) | \\< 0.001 | \\< 0.001 | **A is better** |",
        "| Winner | 70.5 | sarcastic class | no | Task |",
        "| mine | several | No key. |",
    ):
        assert expected in text


def test_no_winner_is_named_when_the_difference_is_noise(make_results, tmp_path):
    results = make_results()
    results.scores = [score for score in results.scores if score.dataset == "semeval"]
    assert "mine is clearly ahead" in exported(results, tmp_path / "out.html")
    results.differences[0].p_holm = 0.3
    assert "no clear winner: mine is not clearly ahead of weak" in exported(results, tmp_path / "out.html")
    assert "**75.0" not in exported(results, tmp_path / "out.md")


def test_names_cannot_break_a_markdown_table(make_results, tmp_path):
    prose, _, _ = exported(make_results(AWKWARD), tmp_path / "out.md").partition("## Suite")
    plain = re.sub(r"\\.", "", prose)
    assert "<" not in plain
    for table in re.findall(r"(?:^\|.*\n)+", plain, flags=re.MULTILINE):
        assert len({line.count("|") for line in table.splitlines()}) == 1


def test_names_cannot_break_latex(make_results, tmp_path):
    text = exported(make_results(AWKWARD), tmp_path / "out.tex")
    body = "\n".join(line for line in text.splitlines() if not line.startswith("%"))
    assert r"\textbar{} \$\textbackslash{}frac\{ 100\% \& \_x\_ 真 next" in body
    plain = re.sub(r"\\[&%$#_{}]", "", body)
    assert plain.count("{") == plain.count("}") and not set(plain) & set("%#_")
    for table in re.findall(r"\\toprule(.*?)\\bottomrule", plain, flags=re.DOTALL):
        assert len({row.count("&") for row in table.split("\\\\\n")[:-1]}) == 1
    assert "d5" * 32 in text and "d5" * 32 not in body


def test_the_html_report_stands_alone_and_shows_names_as_text(make_results, tmp_path):
    tags, links, words = set(), [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            links.extend(value for name, value in attributes if name in ("src", "href", "xlink:href"))

        def handle_data(self, data):
            words.append(data)

    Reader().feed(exported(one_dataset(make_results(AWKWARD)), tmp_path / "out.html"))
    assert {"svg", "table"} <= tags and not tags & {"img", "script", "link"}
    assert all(link.startswith("#") for link in links)
    assert {AWKWARD, "d5" * 32, "f1" * 32, "2.9"} <= set(words)


def test_plots_come_as_pdf_and_svg(make_results, tmp_path):
    results = make_results()
    export(results.model_copy(update={"scores": results.scores[3:4]}), tmp_path / "plots.zip")
    with zipfile.ZipFile(tmp_path / "plots.zip") as archive:
        assert archive.read("1-semeval-leaderboard.pdf").startswith(b"%PDF")
        assert b">41<" in archive.read("1-semeval-confusion.svg")


def test_the_suite_in_a_report_repeats_the_run(make_results):
    results = make_results(AWKWARD)
    assert Suite.model_validate(tomllib.loads(tables.suite_text(results))) == results.suite


def test_an_unknown_format_is_refused(make_results, tmp_path):
    with pytest.raises(InputError, match=r"\.tex"):
        export(make_results(), tmp_path / "out.docx")


def test_a_summary_table_tells_of_a_sample_and_of_a_trivial_baseline_in_its_own_metric_only(make_results, tmp_path):
    results = make_results()
    results.scores[0].metrics["f1_sarcastic"] = 0.3
    _, macro, sarcastic = tables.summary_tables(results)
    assert (macro.rows[0][1].caution, sarcastic.rows[0][1].caution) == ("", "no better than a trivial baseline")
    assert "a sample: at most 100 rows" in macro.caption
    latex = exported(results, tmp_path / "out.tex")
    assert r"\label{tab:macro-f1-by-dataset}" in latex
