"""One person has one vote, and a visitor's post is theirs until the owner approves it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from sarcdemo.annotation import agreement, consensus, erasing, flags, queue
from sarcdemo.annotation.exporting import export
from sarcdemo.annotation.importing import import_file
from sarcdemo.core import Post
from sarcdemo.storage import backup
from tests.drills.helpers import answer, ask, compare, flag, run
from tests.support.annotating import ANA, BEN, LEAD, NO, YES, enqueue, enqueue_in_order, events, files_holding, review
from tests.support.browser import open_tab, visit


@pytest.fixture
def move_to(tmp_path, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    return lambda name: monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / name))


def browser(app):
    http = app.http(visitor=True)
    http.get("/")
    return http


def press(http, action="show", about=""):
    return run(http, "annotate_review", action, about, "")


def vote(http, label=YES):
    return press(http, label, press(http)["post_key"])


def standing():
    return [row for row in events() if row["source"] != "undo" and not row["undone"]]


def people():
    return {person["id"]: person["posts"] for person in agreement.stats()["annotators"]}


def test_the_owner_is_one_person_through_restores(start_app, move_to):
    enqueue_in_order("First", "Second", "Third")
    for number, text in enumerate(["First", "Second", "Third"]):
        move_to(f"home-{number}")
        app = start_app()
        assert text in press(app.http())["post"]
        vote(app.http())
        answer(app.http(), ask(app.http(), "flag", "Flagged", YES, "", ""))
        app.close()
    assert list(people().values()) == [4]
    assert len({row["annotator_id"] for row in events()}) == 1


def test_the_owner_is_recognised_when_the_restore_comes_late(start_app, move_to, tmp_path):
    app = start_app()
    flag(app.http(), compare(app.http(), "so fun"))
    app.close()
    (tmp_path / "backup").rename(tmp_path / "away")
    move_to("new")
    owner = start_app().http()
    flag(owner, compare(owner, "so fun"))
    for file in (tmp_path / "away").glob("events-*/*"):
        file.rename(tmp_path / "backup" / file.relative_to(tmp_path / "away"))
    backup.sync()
    press(owner)
    assert list(people().values()) == [1]


def test_the_owner_of_an_imported_copy_is_someone_else(start_app, tmp_path, monkeypatch):
    app = start_app()
    flag(app.http(), compare(app.http(), "so fun"))
    export(tmp_path / "theirs.jsonl")
    app.close()
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "mine"))
    import_file(tmp_path / "theirs.jsonl")
    vote(start_app().http())
    assert list(people().values()) == [1, 1]


def test_signing_in_or_out_gives_no_second_vote(start_app, home, move_to, monkeypatch):
    monkeypatch.setenv("SARCDEMO_ACCOUNTS", "ada:secret")
    enqueue_in_order("First", "Second", "Third")
    app = start_app()
    ada = browser(app)
    vote(ada)
    ada.post("sign-in", data={"name": "ada", "password": "secret"})
    assert "Second" in press(ada)["post"]
    assert press(ada, NO, Post("First").key)["refused"]
    assert "First" in press(ada, "undo")["post"]
    vote(ada), vote(ada)
    ada.post("sign-out")
    assert "Third" in press(ada)["post"]
    assert press(ada, "undo")["refused"]
    vote(ada)
    assert people() == {"account-ada": 3}
    assert {row["annotator_id"] for row in events()} == {"account-ada"}
    assert "nt-ada" not in run(app.http(), "annotate_filters").replace("account-ada", "")

    app.close()
    move_to("restored")
    backup.sync()
    assert people() == {"account-ada": 3}
    erasing.erase_person("ada")
    assert (events(), files_holding(b"account-ada", home.with_name("restored"))) == ([], [])


def test_the_lead_can_tell_namesakes_apart_and_erase_one_who_undid_everything(start_app):
    enqueue("Kept")
    for person in (flags.Annotator("account-ada", "ada"), flags.Annotator("visitor-0123456789abcdef", "ada"), BEN):
        review(person, YES)
    queue.undo_last(BEN)
    shown = run(start_app().http(), "annotate_agreement")
    assert all(name in shown for name in (">ada (account ada)<", ">ada (browser abcdef)<", f'data-id="{BEN.id}"'))


def test_undo_gives_the_post_back_or_keeps_the_vote(start_app):
    enqueue_in_order("First", "Second")
    ada = browser(start_app())
    vote(ada)
    last = vote(ada)["last_answer"]
    assert [press(ada, "undo", last)["refused"] for _ in range(2)] == [False, True]
    consensus.settle(Post("First").key, NO, LEAD)
    assert "Your last answer stays" in press(ada, "undo")["said"]
    assert [(row["text"], row["source"]) for row in standing()] == [("First", "review"), ("First", "adjudication")]


def test_undo_gives_back_a_post_that_has_enough_reviews_without_it():
    enqueue_in_order("First", "Second")
    review(ANA, YES)
    review(BEN, YES)
    queue.set_study("", 1)
    queue.undo_last(ANA)
    assert review(ANA, NO) == ["First"]


def test_a_flag_is_stored_once_and_undone_from_any_comparison(start_app):
    ada = browser(start_app())
    first = compare(ada, "so fun")
    with ThreadPoolExecutor(4) as pool:
        assert all("Flagged" in told for told in pool.map(lambda _: flag(ada, first), range(4)))
    assert len(events()) == 1
    second = compare(ada, "so fun")
    flag(ada, second, note="dry")
    assert [row["note"] for row in standing()] == ["dry"]
    for _ in range(2):
        assert "Flag as wrong" in run(ada, "undo_flag", compare(ada, "so fun"), 0)
    assert (standing(), len(events())) == ([], 4)


def test_a_flag_through_a_tunnel_that_looks_local_waits_for_approval(start_app):
    app = start_app()
    tunnel = app.http(token=False)
    answer(tunnel, ask(tunnel, "flag", "my zebra", YES, "", ""))
    assert press(browser(app))["post_key"] == ""
    assert agreement.stats()["awaiting_approval"] == 1


def test_a_visitors_post_is_reviewed_only_after_approval(start_app, home, tmp_path, monkeypatch):
    app = start_app()
    ada, stranger, owner = browser(app), browser(app), app.http()
    token = compare(ada, "my zebra")
    assert "only if the owner approves" in flag(ada, token)
    answer(ada, ask(ada, "flag", "by script", YES, "", ""))
    assert press(stranger)["post_key"] == ""
    assert press(stranger, YES, Post("my zebra").key)["refused"]
    assert "Only the owner" in run(ada, "annotate_approve", Post("my zebra").key)
    assert agreement.stats()["awaiting_approval"] == 2
    export(tmp_path / "out.jsonl")

    run(owner, "annotate_approve", Post("my zebra").key)
    flag(ada, token, note="edited")
    assert "my zebra" in press(stranger)["post"]
    run(ada, "undo_flag", token, 0)
    assert press(stranger)["post_key"] == ""
    erasing.erase_person(events()[0]["annotator_id"])
    assert files_holding(b"zebra", home) == []

    app.close()
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "other"))
    import_file(tmp_path / "out.jsonl")
    assert queue.next_post(ANA) is None


def test_double_clicks_count_once_and_the_owner_approves_on_the_page(start_app, new_page, home):
    (home / "sarcdemo.toml").write_text('default_detectors = ["baseline/never"]')
    enqueue_in_order("First", "Second", "Third")
    app, page = start_app(), new_page(visitor=True)

    def slow_double_click(button, then):
        """The server has answered the first click before the second lands in the same place."""
        button.click()
        expect(then).to_be_visible()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

    def reading(text):
        return page.locator("sd-review[data-state=ready] .sd-post", has_text=text)

    tab = visit(page, app)
    tab.get_by_label("Is it sarcastic?").fill("so fun")
    page.keyboard.press("Enter")
    offer, undo = tab.get_by_role("button", name="Flag as wrong"), tab.get_by_role("button", name="Undo")
    offer.dblclick()
    expect(undo).to_be_visible()
    tab = visit(page, app)
    tab.get_by_label("Is it sarcastic?").fill("so fun")
    page.keyboard.press("Enter")
    slow_double_click(undo, offer)
    assert standing() == []
    offer.click()
    expect(tab.get_by_text("The owner can read it, and decides")).to_be_visible()

    tab = open_tab(page, "annotate")
    expect(reading("First")).to_be_visible()
    slow_double_click(tab.get_by_role("button", name="Unsure"), reading("Second"))
    expect(tab.get_by_text("A double click counts once.")).to_be_visible()
    page.keyboard.press("s")
    expect(reading("Third")).to_be_visible()
    slow_double_click(tab.get_by_role("button", name="Undo"), reading("Second"))
    expect(tab.get_by_text("A double click counts once.")).to_be_visible()
    assert [row["text"] for row in standing()] == ["so fun", "First"]

    lead = visit(new_page(), app, "annotate")
    expect(lead.get_by_text("wait for your approval")).to_be_visible()
    lead.get_by_role("tab", name="Annotations").click()
    lead.get_by_label("To approve").check()
    expect(lead.locator("article")).to_have_count(1)
    lead.get_by_role("button", name="Approve for review").click()
    expect(lead.get_by_text("No post matches.")).to_be_visible()
    expect(lead.get_by_text("wait for your approval")).to_be_hidden()
    assert "so fun" in review(ANA, *[YES] * 4)
