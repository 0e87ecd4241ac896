import json

import pytest

from sarcdemo.annotation import flags
from sarcdemo.core import Post
from tests.support.annotating import ANA, YES, verdict


def test_a_study_from_the_command_line_outlives_its_home(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    assert cli("annotations", "stats", "--json").json()["krippendorff_alpha"] is None
    (tmp_path / "votes.csv").write_text(
        "text,label,annotator,source\nOh good,1,a,review\nOh good,1,b,review\nA cat,0,a,review\nA cat,0,b,review\n"
    )
    (tmp_path / "posts.txt").write_text("One more post to read\n")
    assert cli("annotations", "import", "votes.csv").out == "Added 4; 0 were here already.\n"
    assert cli("annotations", "queue", "posts.txt").out == "Queued 1 of 1 posts.\n"
    flags.flag(Post("Oh good"), YES, [verdict(0.2)], kind="literal", annotator=ANA)

    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "new"))
    shown = cli("annotations", "stats").out
    assert "Krippendorff's alpha: 1.00, on 2 posts" in shown and "100%" in shown and "literal" in shown
    assert cli("annotations", "erase", "--person", "b", "--yes").out == "Events erased: 2\n"
    assert cli("annotations", "backup").status == 0
    assert cli("annotations", "export", "out.jsonl").status == 0
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [row["annotator"] for row in rows] == ["a", "a", "A"]
    assert list(rows[0])[:4] == ["id", "text", "label", "annotator"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["export", "out.pdf"], ".jsonl"),
        (["import", "absent.jsonl"], "Check the path"),
        (["import", "absent.zip"], "Check the path"),
        (["erase", "--yes"], "either --post or --person"),
        (["erase", "--post", "abc", "--yes"], "No post"),
        (["erase", "--person", "nobody", "--yes"], "Nobody"),
        (["backup"], "No backup is set up"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, message):
    outcome = cli("annotations", *arguments)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err
