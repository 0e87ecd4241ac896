import csv
import random
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest

from sarcdemo.data import tables
from sarcdemo.labelling import review
from sarcdemo.labelling.breakdown import break_down, tally_column
from sarcdemo.labelling.groups import Grouping

HEADINGS = ("text", "created", "sarcasm_label", "sarcasm_score", "sarcasm_status")


def labelled(values, scores=None, name="out.csv"):
    scores = scores or [0.9 if n % 4 == 0 else 0.1 for n in range(len(values))]
    rows = [
        [f"This is post {n}", value, "sarcastic" if score >= 0.5 else "non-sarcastic", score, "ok"]
        for n, (value, score) in enumerate(zip(values, scores, strict=True))
    ]
    tables.write(Path(name), HEADINGS, rows)
    return name


def sizes(cli, values, *flags, name="out.csv"):
    by = cli("share", labelled(values, name=name), "--text-column", "text", "--by", "created", "--json", *flags)
    return [(each["group"], each["posts"]) for each in by.json()["by"]["groups"]]


def test_a_group_is_corrected_by_its_own_reviewed_posts_or_said_to_be_raw(cli):
    """The detector calls half of Acme sarcastic, where none is, and is right about Bolt."""
    brands = ["Tiny" if n % 100 == 1 else "Bolt" if n % 4 < 2 else "Acme" for n in range(2000)]
    labelled(brands, [0.9 if n % 2 == 0 else 0.1 for n in range(2000)])
    raw = cli("share", "out.csv", "--by", "Created", "--sample", "review.csv").out
    assert "Every group has only a raw share" in raw and "leaves out the detector's mistakes" in raw
    assert "corrected share (" not in raw and "few posts" in raw
    with Path("review.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [[row["row"], row["text"], "yes" if int(row["row"]) % 4 == 1 else "no"] for row in csv.DictReader(file)]
    tables.write(Path("filled.csv"), review.SHEET_COLUMNS, rows)
    command = ("share", "out.csv", "--by", "created", "--reviewed", "filled.csv")
    acme, bolt, tiny = cli(*command, "--json").json()["by"]["groups"]
    assert acme["raw"]["estimate"] == 0.5 and acme["corrected"]["high"] < 0.05
    assert bolt["corrected"]["low"] < 500 / 980 < bolt["corrected"]["high"]
    assert (tiny["posts"], tiny["corrected"], tiny["review_needed"]) == (20, None, None)
    assert acme["reviewed"] + bolt["reviewed"] + tiny["reviewed"] == 200
    assert "1 of the groups can show only a raw share" in cli(*command).out


def test_the_intervals_hold_each_groups_true_share_however_the_detector_errs():
    draw, held = random.Random(1), []
    for _ in range(25):
        brands = draw.choices("abcd", k=600)
        truths = [draw.random() < {"a": 0.05, "b": 0.2, "c": 0.5, "d": 0.2}[brand] for brand in brands]
        lean = {"a": 0.4, "b": 0.0, "c": 0.1, "d": 0.4}
        scores = [0.3 * draw.random() + 0.3 * truth + lean[brand] for brand, truth in zip(brands, truths, strict=True)]
        column = tally_column(review.read_labelled(Path(labelled(brands, scores))), Grouping(column="created"))
        answers = ["sarcastic" if truths[drawn.row - 1] else "non-sarcastic" for drawn in column.summary.sample[:200]]
        for each in break_down(column, answers).groups:
            share = sum(truth for brand, truth in zip(brands, truths, strict=True) if brand == each.group) / each.posts
            held.append(each.corrected.low <= share <= each.corrected.high)
    assert sum(held) / len(held) > 0.93


def test_values_are_tidied_and_the_rare_ones_pooled(cli):
    values = ["Acme", "Acme", " ACME ", "NA", "NA", None, " ", "[/x]", "b", "c"]
    assert sizes(cli, values, "--top", 2) == [("Acme", 3), ("NA", 2), ("(3 others)", 3), ("(blank)", 2)]
    assert "[/x]" in cli("share", "out.csv", "--by", "created").out
    assert sizes(cli, [10, 9, 10, 1]) == [("1", 1), ("9", 1), ("10", 2)]
    assert sizes(cli, ["1.2.10", "May", "2024-05"]) == [("1.2.10", 1), ("2024-05", 1), ("May", 1)]
    assert len(sizes(cli, [f"user{n}" for n in range(500)])) == 61


@pytest.mark.parametrize(
    "written",
    [
        lambda day: f"{day}T23:30:00.000-05:00",
        lambda day: f"{day:%d/%m/%Y} 09:05",
        lambda day: f"{day.month}/{day.day}/{day:%y} 9:05 PM",
        lambda day: f"{day:%d.%m.%Y}",
        lambda day: f"{day:%a %b %d} 20:19:24 +0000 {day:%Y}",
        lambda day: f"{day:%B %d, %Y}",
        lambda day: (day - date(1970, 1, 1)).days * 86_400 + 5,
        lambda day: datetime(day.year, day.month, day.day, 8),
    ],
)
def test_dates_as_people_save_them_fall_into_the_same_weeks(cli, written):
    values = [written(date(2024, 3, 4) + timedelta(days=n % 21)) for n in range(105)]
    name = "out.xlsx" if isinstance(values[0], datetime) else "out.csv"
    assert sizes(cli, values, name=name) == [(f"week of 2024-03-{day}", 35) for day in ("04", "11", "18")]


def test_the_period_and_the_order_can_be_chosen(cli):
    values = ["03/04/2024", "05/04/2024", "soon", None]
    unclear = cli("share", labelled(values), "--by", "created")
    assert unclear.status == 2 and "03/04/2024" in unclear.err and "--date-order" in unclear.err
    rest = [("(not a date)", 1), ("(blank)", 1)]
    assert sizes(cli, values, "--date-order", "day-first", "--period", "month") == [("2024-04", 2), *rest]
    assert sizes(cli, values, "--date-order", "month-first") == [("2024-03", 1), ("2024-05", 1), *rest]
    assert sizes(cli, values, "--period", "none")[0] == ("03/04/2024", 1)


@pytest.mark.parametrize(
    ("values", "flags", "cause"),
    [
        (["a"], ("--by", "creatd"), "Did you mean 'created'"),
        (["a"], ("--by", "created", "--period", "week"), "has no dates"),
        ([None], ("--by", "created"), "is blank"),
        (["a"], ("--period", "week"), "Name one with --by"),
    ],
)
def test_a_wrong_grouping_is_explained(cli, values, flags, cause):
    outcome = cli("share", labelled(values), *flags)
    assert outcome.status == 2 and cause in outcome.err
