"""The paid study, without a server: who gets which posts, whose votes count, and where real ids go."""

import csv
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from sarcdemo.annotation import agreement, consensus, erasing, exporting, flags, queue
from sarcdemo.annotation.importing import import_file
from sarcdemo.annotation.study import methods, people, planning, platforms, session
from sarcdemo.core import Post
from sarcdemo.errors import InputError
from sarcdemo.storage import dataset
from sarcdemo.storage.annotations import participants
from tests.support.annotating import ANA, LEAD, NO, YES, events, files_holding, review
from tests.support.studying import CHECKS, PRACTICE, answer, set_gold, set_up, take_part, truth, visit, wrong

REAL_ID = "5f3c9a7be2d14c0a8b6e71d2"


def decided():
    return {each.post.text: each.label for each in consensus.examples()}


def reviews_by_post():
    return Counter(row["text"] for row in events())


def exported(name, **options):
    exporting.export(Path(name), **options)
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


@pytest.mark.parametrize(
    ("posts", "votes", "each", "needed"), [(40, 3, 10, 12), (7, 2, 3, 5), (30, 2, 4, 15), (2, 3, 5, 3)]
)
def test_the_fewest_people_complete_every_post(posts, votes, each, needed):
    assert planning.overview(set_up(posts, votes, each)).people_needed == needed
    given = [take_part(f"p{number}") for number in range(needed)]
    assert {len(set(texts) - set(CHECKS)) for texts in given} == {min(each, posts)}
    assert min(reviews_by_post().values()) == votes and len(decided()) == posts
    assert visit("late").kind == "full"


def test_a_pilot_with_few_places_completes_the_posts_that_it_starts():
    set_up(100, 3, 5, places=6)
    for number in range(6):
        take_part(f"p{number}")
    assert list(reviews_by_post().values()) == [3] * 10
    assert visit("seventh").kind == "full"
    planning.save(places=7)
    assert visit("seventh").kind == "consent"


def test_a_crowd_takes_no_more_places_than_there_are():
    set_up(10, 2, 5)
    queue.next_post(LEAD)  # as opening the Annotate tab does
    with ThreadPoolExecutor(12) as threads:
        screens = list(threads.map(lambda number: visit(f"p{number % 12}", step="consent"), range(24)))
    assert Counter(screen.kind for screen in screens) == {"guidelines": 8, "busy": 16}
    assert set(Counter(key for each in participants.everyone() for key in each.enrolment.order).values()) == {2, 4}
    assert queue.next_post(ANA) is None  # nor does a colleague get the posts that they hold


def test_each_order_is_shuffled_from_the_seed_and_recorded():
    set_up(12, 3, 12)
    orders = {name: take_part(name) for name in "ab"}
    assert orders["a"] != orders["b"] and sorted(orders["a"]) == sorted(orders["b"])
    assert people.require("a").enrolment.order == [Post(text).key for text in orders["a"]]
    rows = [row for row in exported("all.jsonl") if row["annotator_id"] == people.require("a").id]
    assert [orders["a"][int(row["study_position"]) - 1] for row in rows] == [row["text"] for row in rows]

    def tried(seed):
        design = planning.save(seed=seed)
        return [session.preview(design, {"step": f"post-{number}"}).post for number in range(1, 14)]

    assert tried(1) == tried(1) != tried(2)


def test_a_leaver_frees_their_place_and_can_still_come_back(monkeypatch):
    set_up(4, 1, 4)
    begun = take_part("leaver", posts=4)
    assert (visit("next").kind, events()) == ("busy", [])
    monkeypatch.setattr(participants, "IDLE_MINUTES", 0)
    assert people.require("leaver").status == "left"
    assert set(take_part("next")) >= set(begun)
    assert set(reviews_by_post().values()) == {1}
    assert "has not finished" in exporting.export(Path("all.csv")).note

    people.decide(["leaver"], "counted")
    assert reviews_by_post().total() == 4 + len(set(begun) - set(CHECKS))
    assert len(take_part("leaver")) == 2 and visit("leaver").kind == "done"


def test_only_the_reviews_of_people_who_count_reach_any_result():
    set_up(10, 2, 10)
    take_part("careful")
    take_part(REAL_ID, wrong)
    assert decided() == {} and agreement.stats()["krippendorff_alpha"] < 0
    people.decide([REAL_ID.upper()], "set aside")
    assert agreement.stats()["queue"]["complete"] == 0
    take_part("replacement")

    right = {f"Comment {number}": truth(f"Comment {number}") for number in range(10)}
    stats = agreement.stats()
    assert decided() == right
    assert {each.post.text: each.label for each in dataset.examples_by_sampling()["random"]} == right
    assert (stats["krippendorff_alpha"], stats["posts"], stats["annotations"], len(stats["annotators"])) == (
        1,
        10,
        20,
        2,
    )
    for name in ("all.jsonl", "all.csv", "all.json"):
        for only_consensus in (False, True):
            exporting.export(Path(name), only_consensus=only_consensus)
            hidden = [*CHECKS, *PRACTICE, REAL_ID, "careful", people.require(REAL_ID).id, planning.require().salt]
            assert [each for each in hidden if each in Path(name).read_text()] == []
    first = people.reports()[0].record()
    assert (first["checks_passed"], first["agreement"], first["compared"], first["set_aside"]) == (0, 0, 20, True)
    paragraph = methods.paragraph(people.reports())
    for words in (
        "3 participants through Prolific",
        "excluded 1 participant",
        "0 of 2 checks",
        "20 labels on 10 posts",
    ):
        assert words in paragraph

    people.decide([REAL_ID], "restored")
    assert set(reviews_by_post().values()) == {3}


def test_someone_who_rushes_stands_out(monkeypatch):
    set_up(8, 3, 8)
    for name, minutes in (("a", 9), ("rusher", 1), ("b", 12)):
        later = SimpleNamespace(now=lambda zone, by=minutes: datetime.now(zone) + timedelta(minutes=by))
        later.fromisoformat = datetime.fromisoformat
        monkeypatch.setattr(session, "datetime", later)
        take_part(name)
    assert [each.concerns for each in people.reports()] == [["very fast"], [], []]
    assert people.reports()[0].person == people.require("rusher")


def test_a_check_that_is_also_queued_is_given_once_and_its_answer_can_be_corrected():
    set_up(3, 1, 3)
    assert "Also in the queue: 1." in set_gold("checks", {"Comment 0": YES}).notes[-1]
    assert sorted(take_part("a")) == ["Comment 0", "Comment 1", "Comment 2"]
    assert set(decided()) == {"Comment 1", "Comment 2"}
    assert people.reports()[0].concerns == ["failed checks"]
    set_gold("checks", {"Comment 0": NO})
    assert people.reports()[0].concerns == []


def test_a_repeated_or_stale_form_changes_nothing():
    set_up(4, 1, 4)
    take_part("a", posts=0)
    second = visit("a", step="post-1", label=YES)
    assert visit("a", step="post-1", label=YES) == visit("a", step="consent") == second
    assert visit("a", step="post-1", label=NO).problem == session.ANSWERED
    assert visit("a", step="post-6", label=NO).step == visit("a", step="post-2", label="maybe").step == "post-2"
    assert [step.label for name, step in people.require("a").steps.items() if name.startswith("post")] == [YES]


def test_nobody_takes_part_twice_and_closing_lets_people_finish():
    set_up(4, 5, 4)
    take_part("a", submission="first")
    take_part("b", posts=1)
    assert visit("c", step="consent", decline="yes").kind == "declined"
    planning.set_open(False)
    assert [visit("A", each).kind for each in ("first", "", "second")] == ["done", "done", "repeat"]
    assert visit("c", step="consent").kind == "closed" and not people.find("c")
    assert len(take_part("b")) == 5


def test_a_post_that_is_erased_or_withdrawn_is_passed_over():
    set_up(3, 1, 4)
    flag = flags.flag(Post("Private 1"), YES, annotator=ANA)
    take_part("a", posts=0)
    flags.undo(flag, ANA)
    for text in ("Comment 0", "A plain check"):
        erasing.erase_post(Post(text).key)
    assert sorted(take_part("a")) == ["Comment 1", "Comment 2", "Oh joy, a check"]


def test_reviews_of_flagged_posts_are_not_a_random_sample():
    set_up(1, 1, 2)
    flags.flag(Post("Flagged 1"), YES, annotator=ANA)
    take_part("a")
    assert {row["text"]: row["sampling"] for row in exported("all.jsonl")} == {
        "Comment 0": "random",
        "Flagged 1": "flag",
    }


@pytest.mark.parametrize("name", ["all.csv", "all.json"])
def test_further_answers_are_checked_exported_and_imported(name, move_to):
    set_up(2, 2, 2, questions=("rating", "reason", "rewording"))
    take_part("a", posts=0)
    assert "rating" in answer("a", YES, rating="6").problem
    assert "without sarcasm" in answer("a", YES, rating="4", reason="opposite", rewording=" ").problem
    take_part("a", rating="4", reason="opposite", rewording="=Plainly,\r\nno")
    take_part("b", rating="5", reason="exaggeration", rewording="No")
    rows = {row["label"]: row for row in exported("labels.jsonl", only_consensus=True)}
    assert (rows[YES]["study_rating"], rows[NO]["study_rewording"]) == ("4.50", "")
    assert json.loads(rows[YES]["study_reason"]) == ["opposite", "exaggeration"]
    assert json.loads(rows[YES]["study_rewording"]) == ["=Plainly,\nno", "No"]

    before = exported("all.jsonl")
    exporting.export(Path(name))
    move_to("colleague")
    import_file(Path(name))
    assert exported("all.jsonl") == before


def test_a_restore_keeps_places_and_pay_and_erasing_leaves_no_id(cli, folder, move_to, tmp_path):
    set_up(4, 3, 4, questions=("rewording",))
    take_part(REAL_ID, lambda _: YES, submission="attempt-1", rewording="my own words")
    take_part("halfway", posts=3, rewording="plain")
    place = visit("halfway")
    move_to("restored")
    assert visit("halfway") == place
    assert "holds the participants' real ids" in cli("study", "status").err
    assert cli("study", "pay-sheet", "pay.csv").status == 0
    paid, unpaid = csv.DictReader(Path("pay.csv").read_text("utf-8-sig").splitlines())
    shown = [paid[name] for name in ("participant_id", "submission", "status", "passed", "failed")]
    assert shown == [REAL_ID, "attempt-1", "finished", "Oh joy, a check", "A plain check"]
    assert (unpaid["status"], unpaid["finished_at"]) == ("working", "")
    assert REAL_ID not in cli("study", "people", "--json").out + cli("annotations", "stats").out

    assert cli("annotations", "erase", "--person", REAL_ID, "--yes").status == 0
    for secret in (REAL_ID, "attempt-1", "my own words"):
        assert files_holding(secret.encode(), tmp_path / "restored", folder) == []
    assert visit(REAL_ID, step="consent").kind == "erased"


def test_the_methods_paragraph_names_votes_from_outside():
    set_up(2, 2, 2)
    assert methods.paragraph(people.reports()) == ""
    take_part("a", lambda _: YES)
    review(ANA, YES)
    assert "For 1 of those, the vote includes annotators from outside" in methods.paragraph(people.reports())


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("PROLIFIC_PID={{%PROLIFIC_PID%}}", platforms.Arrival()),
        ("PROLIFIC_PID=&prolific_pid=abc&SESSION_ID=s1", platforms.Arrival("Prolific", "abc", "s1")),
        ("workerId=W&assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE", platforms.Arrival("Mechanical Turk", is_preview=True)),
        (
            "workerId=W&assignmentId=3X&turkSubmitTo=https://example.org",
            platforms.Arrival("Mechanical Turk", "W", "3X"),
        ),
        ("participant= p-7 ", platforms.Arrival("", "p-7")),
        ("participant==1+1", platforms.Arrival()),
    ],
)
def test_addresses(query, expected):
    assert platforms.arrival(pair.split("=", 1) for pair in query.split("&")) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["create", "--consent", "consent.txt"], "has a study already"),
        (["change", "--posts", "0"], "from 1 to 1,000"),
        (["change", "--ask", "ratings"], "Did you mean 'rating'"),
        (["change", "--return-url", "javascript:alert(1)"], "starting with https://"),
        (["change", "--code", "https://app.prolific.com/submissions/complete?cc=X"], "only letters"),
        (["change", "--consent", "empty.txt"], "is empty"),
        (["change", "--consent", "missing.txt"], "Check the path"),
        (["checks"], "either a file or --clear"),
        (["set-aside", "nobody"], "No participant"),
        (["link", "--address", "example.org"], "whole web address"),
    ],
)
def test_a_bad_command_says_why_and_changes_nothing(cli, arguments, message):
    Path("consent.txt").write_bytes("We pay £2 – you may stop at any time.\r\nThank you.".encode("cp1252"))
    Path("empty.txt").touch()
    assert cli("study", "create", "--consent", "consent.txt").status == 0
    before = planning.require()
    assert before.consent == "We pay £2 – you may stop at any time.\nThank you."
    outcome = cli("study", *arguments)
    assert (outcome.status, message in outcome.err, planning.require()) == (2, True, before)


@pytest.mark.parametrize(("labels", "message"), [({"Hm": "unsure", "Oh": YES}, "clear answer"), (PRACTICE, "both")])
def test_a_bad_file_of_checks_is_refused(labels, message):
    design = set_up(1, 1, 1)
    with pytest.raises(InputError, match=message):
        set_gold("checks", labels)
    assert planning.require() == design


def test_explanations_are_not_taken_for_the_posts(cli):
    set_up(1, 1, 1)
    Path("practice.csv").write_text("label,explanation\nsarcastic,It sounds like praise but it is a complaint.\n")
    assert "has no column of posts" in cli("study", "practice", "practice.csv").err
