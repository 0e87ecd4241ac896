"""Runs the shell commands and the Python of the README and the walk-throughs, in order, as a reader would."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from sarcdemo.settings import home

ROOT = Path(__file__).parents[2]
WALKTHROUGHS = sorted(page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/walkthroughs/*.md"))
# `make run` and `make test` install an environment, and the second would run this test again. `serve --host 0.0.0.0`
# opens a port to the network and never ends; tests/ui starts the same server on loopback.
NOT_RUN = ("make run ", "make test ", "sarcdemo serve ")
# For each page: what its commands must print, and the files that they must write.
RESULTS = {
    "README.md": (["P(sarcastic)", "macro F1"], ["labelled.xlsx", "report.html"]),
    "docs/walkthroughs/paper.md": (
        ["test-posts", "my_model.py:judge", "predictions/bayes.csv", "against baseline/tfidf", "against exclaims"],
        ["table.tex", "report.html", "rows.csv", "splits.jsonl"],
    ),
    "docs/walkthroughs/study.md": (
        ["6 of 40 posts", "1 disputed", "Krippendorff's alpha: 0.", "annotations: 6 test rows", "11 more people"],
        ["labels.csv", "every-vote.jsonl", "pay.csv", "railway-study-backup/events-v2"],
    ),
    "docs/walkthroughs/spreadsheet.md": (
        ["Corrected share", "review of 30 posts", "2 of the groups can show only a raw share", "precision"],
        ["labelled.xlsx", "strict.xlsx"],
    ),
}


def steps(page):
    """Each shell command, and each other code block, with its language."""
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        if language == "sh":
            yield from (("sh", line) for line in code.replace("\\\n", "").splitlines() if not line.startswith(NOT_RUN))
        else:
            yield language, code


@pytest.mark.parametrize("name", ["README.md", *WALKTHROUGHS])
def test_the_page_gives_its_result(name, tmp_path, cli, capsys, monkeypatch):
    """`sarcdemo` runs in this process, because each new process would import torch again."""
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    printed = ""
    for language, code in steps(ROOT / name):
        match language, shlex.split(code, comments=True) if language == "sh" else None:
            case "sh", ["sarcdemo", *arguments]:
                outcome = cli(*arguments)
                assert outcome.status == 0, f"{code}\n{outcome.err}"
                printed += outcome.out
            case "sh", ["export", assignment]:
                monkeypatch.setenv(*assignment.replace("~", str(tmp_path)).split("="))
            case "sh", command:
                subprocess.run(command, check=True)
            case "python", _:
                exec(code, {})
                printed += capsys.readouterr().out
            case "toml", _:
                (home() / "sarcdemo.toml").write_text(code, "utf-8")
            case _:
                pytest.fail(f"Cannot run a block in {language!r}.")
    print(printed)
    phrases, files = RESULTS[name]
    assert [phrase for phrase in phrases if phrase not in printed] == []
    assert [file for file in files if not (tmp_path / file).exists()] == []
