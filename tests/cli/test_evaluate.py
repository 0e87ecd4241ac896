import io
import json
import sys

import pytest

from sarcdemo import jobs
from tests.support.stub_api import BAD_KEY

PAID = ("eval", "-d", "openai/stub", "--dataset", "starter", "--limit", 6)


def test_it_prints_a_table_writes_each_file_and_keeps_a_record(cli, tmp_path):
    outcome = cli("eval", "-d", "baseline/always", "--dataset", "starter", "--limit", 10, "-o", "a.tex", "-o", "b.json")
    assert outcome.status == 0
    for expected in ("a sample of 10", "trivial baseline: hashtag", "Collapsed to one class", "Does not beat a"):
        assert expected in outcome.out
    assert "tabular" in (tmp_path / "a.tex").read_text()
    assert json.loads((tmp_path / "b.json").read_text())
    assert [(job.title, job.state) for job in jobs.history()] == [("baseline/always on starter", "done")]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "Name a dataset"),
        ("sarcasmbenh", "Did you mean 'sarcasmbench'"),
        ("-d baseline/alway --dataset starter", "Did you mean 'baseline/always'"),
        ("-d baseline/always --dataset semevall", "Did you mean 'semeval'"),
        ("-d baseline/always --dataset gone.csv", "gone.csv"),
        ("-d baseline/always --dataset starter --limit 0", "limit"),
        ("-d baseline/always --dataset starter --mode cots", "'cot'"),
        ("-d baseline/always --dataset starter -o out.docx", ".html"),
        ("-d baseline/always --dataset mine.csv -o mine.csv", "dataset of this run"),
    ],
)
def test_bad_input_is_refused_in_a_line(cli, arguments, complaint):
    outcome = cli("eval", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert complaint in outcome.err.splitlines()[-1]


def test_a_terminal_is_asked_before_a_paid_run(cli, stub_api, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdin", Terminal("n\n"))
    declined = cli(*PAID)
    assert (declined.status, stub_api.calls) == (1, [])
    assert "6 calls" in declined.err
    assert cli(*PAID, "--yes", "--json").json()[0]["n"] == len(stub_api.calls) == 6
    assert cli(*PAID).status == 0  # nothing is left to pay for, so nothing is asked


def test_a_script_sees_the_estimate_and_is_held_to_its_cap(cli, stub_api):
    assert (cli(*PAID, "--estimate", "--json").json()["calls"], stub_api.calls) == (6, [])
    assert (cli(*PAID, "--max-dollars", 1).status, stub_api.calls) == (2, [])
    capped = cli(*PAID, "--max-calls", 4)
    assert (capped.status, len(stub_api.calls)) == (1, 4)
    assert "6 calls" in capped.err and "cap of 4 calls" in capped.err


def test_a_bad_key_exits_1_with_the_other_scores(cli, stub_api, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", BAD_KEY)
    outcome = cli(*PAID, "-d", "baseline/never", "--json", "--yes")
    assert (outcome.status, [record["detector"] for record in json.loads(outcome.out)]) == (1, ["baseline/never"])
    assert outcome.err.splitlines()[-1].startswith("Not scored: openai/stub")
