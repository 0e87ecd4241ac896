from pathlib import Path

import pytest

from sarcdemo.data import tables
from sarcdemo.labelling.review import SHEET_COLUMNS
from tests.support.stub_api import Says

LABEL = ("label", "in.txt", "-o", "out.csv", "-d", "openai/stub", "--yes")


def by_first_word(call):
    if (word := call.post.split()[0]) == "none":
        return "sarcastic"
    odds = sorted({"sarcastic": float(word), "non": 1 - float(word)}.items(), key=lambda pair: -pair[1])
    return Says("sarcastic" if float(word) > 0.5 else "non-sarcastic", first_token=dict(odds))


def test_the_label_the_doubt_and_the_raw_share_follow_the_threshold_at_no_new_cost(cli, stub_api):
    stub_api.reply = by_first_word
    Path("in.txt").write_text("".join(f"{word} is my score\n" for word in (0.2, 0.55, 0.65, 0.7, 0.9, "none")))
    assert cli(*LABEL, "--json").json()["sarcastic"] == 5
    moved = cli(*LABEL, "--threshold", 0.7, "--json").json()
    assert (moved["sarcastic"], moved["threshold"], len(stub_api.calls)) == (3, 0.7, 6)
    assert "could not move 1 verdict" in moved["notes"][0]
    rows = list(tables.read(Path("out.csv")).records())
    assert [row["sarcasm_label"] == "sarcastic" for row in rows] == [False] * 3 + [True] * 3
    assert [row["sarcasm_unsure"] == "true" for row in rows] == [False, False, True, True, False, False]
    assert "threshold was not applied" in rows[-1]["sarcasm_note"]
    assert cli("share", "out.csv", "--json").json()["raw_share"] == 0.5


def test_the_review_gives_precision_and_recall_and_no_threshold_moves_the_corrected_share(cli, stub_api):
    stub_api.reply = by_first_word
    Path("in.txt").write_text("".join(f"{(0.15, 0.15, 0.65, 0.85)[n % 4]} is my score\n" for n in range(400)))
    cli(*LABEL)
    cli("share", "out.csv", "--sample", "review.csv")
    sample = tables.read(Path("review.csv")).rows
    tables.write(
        Path("filled.csv"), SHEET_COLUMNS, [[n, text, "yes" if "0.85" in text else "no"] for n, text, _ in sample]
    )
    share = ("share", "out.csv", "--reviewed", "filled.csv", "--thresholds")
    before = cli(*share, "--json").json()
    rows = {row["threshold"]: row for row in before["thresholds"]["rows"]}
    assert before["thresholds"]["best"] == 0.7 and (rows[0.5]["raw_share"], rows[0.7]["raw_share"]) == (0.5, 0.25)
    assert rows[0.5]["precision"]["low"] < 0.5 < rows[0.5]["precision"]["high"] and rows[0.9]["precision"] is None
    assert (rows[0.7]["recall"]["estimate"], rows[0.9]["recall"]["estimate"]) == (1, 0)
    cli(*LABEL, "--threshold", 0.7)
    after = cli(*share, "--json").json()
    assert (after["raw_share"], after["corrected"]) == (0.25, before["corrected"])
    assert "0.7 has the highest F1" in cli(*share).out


@pytest.mark.parametrize(
    ("detector", "threshold", "cause"),
    [
        ("baseline/hashtag", 0.7, "without scores"),
        ("vote/fast+general", 0.7, "without scores"),
        ("cascade/fast+baseline/never", 0.7, "without scores"),
        ("openai/stub", 0.7, "without scores"),
        ("anthropic/stub", 0.7, "without scores"),
        *(("fast", threshold, "above 0 and below 1") for threshold in (0, 1, 70, "nan")),
    ],
)
def test_a_threshold_that_cannot_apply_is_refused(cli, stub_api, detector, threshold, cause):
    Path("in.txt").write_text("".join(f"I love queue {n}\n" for n in range(20)))
    outcome = cli("label", "in.txt", "-o", "out.csv", "-d", detector, "--threshold", threshold, "--yes")
    assert outcome.status == 2 and cause in outcome.err
    assert len(stub_api.calls) == 3 * (detector == "openai/stub") and not Path("out.csv").exists()
