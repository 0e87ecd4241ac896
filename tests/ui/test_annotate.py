import json
import re
import shutil
import zipfile
from types import SimpleNamespace

from playwright.sync_api import expect

from sarcdemo.annotation import flags, queue
from sarcdemo.core import Post
from sarcdemo.ui.server.access import Visitor
from sarcdemo.ui.tabs.annotate.review import annotate_review
from tests.support.annotating import ANA, NO, YES, events, files_holding, picture, review, verdict
from tests.support.browser import open_tab, shown_tab, visit

MARKUP = "Oh <b>good</b>, <img src=x onerror=alert(1)> rain"


def reading(page, text):
    """Waits until the post is on the screen and keys count for it."""
    expect(page.locator("sd-review[data-state=ready] .sd-post")).to_have_text(text)


def test_two_people_review_blind_by_keyboard(start_app, new_page):
    queue.set_study("Read it <twice>.", 2)
    flagged = Post(MARKUP, picture(), ("Any <i>news</i>?", "It is raining"))
    flags.flag(flagged, YES, [verdict(0.4, "secret-model")], note="secret-note", annotator=ANA)
    queue.enqueue([queue.Entry(Post("Second post"), (), {"gold": "secret"}), (Post("Third post"), ())], "secret-origin")
    app = start_app()
    one, two = new_page(visitor=True), new_page(visitor=True)
    sent = []

    def record(route):
        response = route.fetch()
        sent.append(response.text())
        route.fulfill(response=response)

    one.route("**/run/annotate_review", record)
    for page in (one, two):
        tab = visit(page, app, "annotate")
        reading(page, MARKUP)
        expect(tab.get_by_label("Earlier turns").locator("blockquote")).to_have_text(list(flagged.context))
        expect(tab.get_by_text("Read it <twice>.")).to_be_visible()
        expect(tab.get_by_role("img", name="The post's picture")).to_be_visible()
        expect(tab.get_by_role("tab", name="Agreement")).to_be_hidden()
        tab.get_by_label("Your name").press_sequentially("Sunk")  # four of the keys, which must only be typed
        page.keyboard.press("Enter")
        expect(tab.get_by_label("Your name")).not_to_be_focused()

    one.keyboard.press("n")
    reading(one, "Second post")
    one.keyboard.press("z")
    reading(one, MARKUP)
    one.keyboard.press("s")
    reading(one, "Second post")
    one.keyboard.press("k")
    reading(one, "Third post")
    assert "Third post" in "".join(sent) and "secret" not in "".join(sent)
    one.unroute_all(behavior="wait")

    open_tab(one, "text")
    expect(one.locator("sd-review")).to_be_hidden()
    one.keyboard.press("s")
    open_tab(one, "annotate")
    one.reload()
    tab = shown_tab(one, "annotate")
    reading(one, "Third post")
    expect(tab.get_by_label("Your name")).to_have_value("Sunk")
    expect(tab.get_by_text("1 reviewed, 1 to go")).to_be_visible()
    one.keyboard.press("u")
    expect(tab.get_by_text("You are done.")).to_be_visible()

    # Both keys arrive in one turn of the page's event loop, so the second cannot be for a post that was seen.
    two.evaluate(
        "for (const key of 'ns') document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    )
    reading(two, "Second post")
    expect(two.get_by_text("That answer was not counted")).to_be_visible()

    reviews = [row for row in events() if row["source"] == "review" and not row["undone"]]
    assert [(row["text"], row["label"]) for row in reviews] == [(MARKUP, YES), ("Third post", "unsure"), (MARKUP, NO)]
    assert {(row["annotator"], row["blind"]) for row in reviews} == {("Sunk", True)}
    assert len({row["annotator_id"] for row in reviews}) == 2


def test_the_lead_sets_up_settles_exports_and_erases(start_app, page, tmp_path, home):
    flags.flag(Post(MARKUP, picture()), YES, [verdict(0.1)], kind="literal", note="<i>zebra</i>", annotator=ANA)
    review(flags.Annotator("id-b", "<u>B</u>"), NO)
    (tmp_path / "posts.csv").write_text(
        "post,reply\nIs the lift working,Oh it is thriving\nWas it on time,Yes it was early\n"
    )
    tab = visit(page, start_app(), "annotate")
    expect(tab.get_by_text("No backup")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())

    def view(name):
        tab.get_by_role("tab", name=name).click()

    view("Set up and export")
    tab.get_by_label("Guidelines, shown").fill("Be <fair>.")
    tab.get_by_label("People who review").fill("5")
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_text("Saved. Reviewers")).to_be_visible()
    assert queue.study() == queue.Study("Be <fair>.", 5)
    tab.locator("#annotate-upload-posts input[type=file]").set_input_files(tmp_path / "posts.csv")
    expect(tab.get_by_text("Which is to be judged?")).to_be_visible()
    tab.get_by_label("Text column").select_option("reply")
    expect(tab.get_by_text("Took the text from 'reply'.")).to_be_visible()
    tab.get_by_label("In reply to").select_option("post")
    expect(tab.get_by_text("the context from 'post'")).to_be_visible()
    tab.get_by_role("button", name="Queue these posts").click()
    expect(tab.get_by_text("Queued 2 of 2 posts.")).to_be_visible()

    view("Annotations")
    cards = tab.locator("article")
    expect(cards).to_have_count(3)
    expect(cards.first).to_contain_text(re.compile(r"Was it on time\s*Yes it was early"))
    tab.get_by_label("State").select_option("incomplete")
    expect(cards).to_have_count(1)
    expect(cards).to_contain_text(re.compile(f"{re.escape(MARKUP)}.*<i>zebra</i>.*<u>B</u>", re.DOTALL))
    expect(cards.get_by_role("img")).to_be_visible()
    cards.get_by_role("button", name="Sarcastic", exact=True).click()
    expect(tab.get_by_text("Settled as sarcastic.")).to_be_visible()
    expect(tab.get_by_text("No post matches.")).to_be_visible()

    view("Set up and export")
    with page.expect_download() as download:
        tab.get_by_role("button", name="Export", exact=True).click()
    with zipfile.ZipFile(download.value.path()) as archive:
        rows = [json.loads(line) for line in archive.read("sarcdemo-annotations-events.jsonl").splitlines()]
        assert [row["source"] for row in rows] == ["flag", "review", "adjudication"]
        assert archive.read(rows[0]["picture"]) == picture().data

    view("Agreement")
    expect(tab.get_by_role("row", name="general")).to_have_text(re.compile(r"general\s*1\s*1"))
    expect(tab.get_by_role("columnheader", name="Read literally")).to_be_visible()
    tab.locator(f'tr[data-id="{ANA.id}"]').get_by_role("button", name="Erase").click()
    expect(tab.get_by_text("The person's annotations are erased.")).to_be_visible()
    assert files_holding(b"zebra", home) == list(home.rglob("*.zip")) == []


def test_a_post_whose_picture_is_lost_can_be_skipped(home):
    queue.enqueue([(Post("Look", picture()), [verdict(0.5)]), (Post("Next"), ())], "test")
    shutil.rmtree(home / "pictures")
    request = SimpleNamespace(state=SimpleNamespace(visitor=Visitor("someone", "", rates=None)))
    shown = annotate_review("show", "", "", request)
    assert "picture is missing" in shown["post"]
    assert "Next" in annotate_review("skip", shown["post_key"], "", request)["post"]
