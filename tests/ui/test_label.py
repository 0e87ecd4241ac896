import csv

import openpyxl
from playwright.sync_api import expect

from sarcdemo import jobs
from sarcdemo.core import Post
from sarcdemo.data.posts import Columns
from sarcdemo.labelling.plan import LARGE_FILE_ROWS
from sarcdemo.labelling.review import SavedReview
from sarcdemo.labelling.tally import Summary, Tally
from sarcdemo.ui import markup
from tests.support.browser import JOB_MS, shown_tab, visit
from tests.support.reviewing import new_kind
from tests.support.stub_api import Says
from tests.support.tiny_models import write_labelled

POSTS = ['<img src=x onerror="alert(1)"> Café shut again #not', "=1+1 is the level here #not", "", "NA", "Nice day out"]


def test_from_upload_to_download_and_a_corrected_share(start_app, page, tmp_path):
    (tmp_path / "sarcdemo.toml").write_text('default_detector = "baseline/hashtag"\n')
    (broken := tmp_path / "broken.csv").write_text("id,text\n1,Oh, great\n")
    rows = "".join(f"91565746440158003{number};{text}\r\n" for number, text in enumerate(POSTS))
    (posts := tmp_path / "posts.csv").write_bytes(f"March\r\nID;Comment\r\n{rows}".encode("cp1252"))
    tab = visit(page, start_app(), "label")
    upload, preview = tab.locator("#label-upload"), tab.locator("#label-preview")

    upload.locator("input[type=file]").set_input_files(broken)
    expect(preview).to_contain_text("line 2: 3 cells")
    upload.get_by_role("button", name="Clear").click()
    expect(preview).not_to_contain_text("line 2")
    expect(upload.get_by_text("Click to Upload")).to_be_visible()
    upload.locator("input[type=file]").set_input_files(posts)
    expect(preview).to_contain_text("Comment the text")
    tab.get_by_label("Encoding").select_option("Western European")  # one accent is too little to tell it by
    expect(preview).to_contain_text("Windows-1252")
    expect(preview).to_contain_text(POSTS[0])
    expect(tab.get_by_label("Text column")).to_have_value("Comment")
    expect(tab.get_by_label("Detector")).to_have_value("baseline/hashtag")

    tab.get_by_label("Give it back as").click()
    tab.get_by_role("option", name="Excel").click()
    expect(tab.get_by_label("Give it back as")).to_have_value("Excel")
    tab.get_by_role("button", name="Check time and cost").click()
    expect(tab.locator("#label-plan")).to_contain_text("5 rows, 1 with no text")
    tab.get_by_role("button", name="Label the file").click()
    expect(tab.locator("#label-result")).to_contain_text("Raw share: 50.0% (2 of 4 verdicts)", timeout=JOB_MS)
    with page.expect_download() as download:
        tab.get_by_text("Download posts-labelled.xlsx").click()
    download.value.save_as(tmp_path / "back.xlsx")
    header, *back = openpyxl.load_workbook(tmp_path / "back.xlsx", data_only=True).active.values
    assert header[:5] == ("ID", "Comment", "sarcasm_label", "sarcasm_score", "sarcasm_status")
    assert [row[:2] for row in back] == [(f"91565746440158003{at}", text or None) for at, text in enumerate(POSTS)]
    assert [row[2] for row in back] == ["sarcastic", "sarcastic", None, "non-sarcastic", "non-sarcastic"]

    review = tab.locator(".label-review")
    review.get_by_role("button", name="Review 4 posts").click()
    for number, key, following in [(1, "n", 2), (2, "z", 1), (1, "s", 2), (2, "n", 3)]:
        expect(review).to_contain_text(f"Post {number} of 4")
        page.keyboard.press(key)
        expect(review).to_contain_text(f"Post {following} of 4")
    page.reload()
    shown_tab(page, "label")
    for number in (3, 4):
        expect(review).to_contain_text(f"Post {number} of 4")
        assert review.locator(".sd-post").inner_text() in POSTS
        review.get_by_role("button", name="Not sarcastic").click()
    expect(review).to_contain_text("Corrected share: 25.0%")


def test_another_sheet_can_be_chosen(start_app, page, tmp_path, home):
    (home / "sarcdemo.toml").write_text('default_detector = "baseline/hashtag"')
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, ["text", "One."]), (book.create_sheet("May"), ["Remark", "A b.", "C d."])):
        for cell in rows:
            sheet.append([cell])
    book.save(tmp_path / "months.xlsx")
    tab = visit(page, start_app(), "label")
    tab.locator("#label-upload input[type=file]").set_input_files(tmp_path / "months.xlsx")
    tab.get_by_label("Sheet").select_option("May")
    expect(tab.get_by_label("Text column")).to_have_value("Remark")
    tab.get_by_role("button", name="Check time and cost").click()
    expect(tab.locator("#label-plan")).to_contain_text("2 rows")
    tab.get_by_role("button", name="Label the file").click()
    expect(tab.locator("#label-result")).to_contain_text("0 of 2 verdicts", timeout=JOB_MS)


def test_a_large_file_then_groups_and_a_threshold(start_app, page, tmp_path, cli, stub_api):
    def scored(call):
        score = 0.9 if "wry" in call.post else 0.65 if "loud" in call.post else 0.15
        odds = sorted({"sarcastic": score, "non": 1 - score}.items(), key=lambda pair: -pair[1])
        return Says("sarcastic" if score > 0.5 else "non-sarcastic", first_token=dict(odds))

    stub_api.reply = scored
    tones, brands = ("wry", "loud", "plain", "plain", "plain"), ("Acme", "<b>Bolt</b>", "Acme")
    rows = [f"A {tones[n % 5]} remark of mine,{brands[n % 3]},0{n % 9 + 1}/03/2024\n" for n in range(LARGE_FILE_ROWS)]
    (tmp_path / "large.csv").write_text("".join(["text,brand,posted\n", *rows]))
    replies = [f"What a treat,It has rained for {n} days\n" for n in range(LARGE_FILE_ROWS)]
    (tmp_path / "replies.csv").write_text("".join(["text,context\n", *replies]))
    (tmp_path / "small.csv").write_text("".join(["text,brand,posted\n", *rows[:300]]))
    assert cli("label", "small.csv", "-o", "out.csv", "-d", "openai/stub", "--yes").status == 0
    summary = Summary.model_validate(jobs.get(1).result)
    (saved := SavedReview(summary)).aim_for(60)
    for position, drawn in enumerate(summary.sample[:59]):
        saved.answer(position, "sarcastic" if drawn.signal > 0.8 else "non-sarcastic")

    tab = visit(page, start_app(), "label")
    upload, groups = tab.locator("#label-upload"), tab.locator(".label-groups")
    upload.locator("input[type=file]").set_input_files(tmp_path / "large.csv")
    expect(tab.get_by_label("Detector")).to_have_value("cascade/fast+general")
    expect(tab).to_contain_text("For a file this large")
    for name in ("replies.csv", "small.csv"):
        upload.get_by_role("button", name="Clear").click()
        expect(upload.get_by_text("Click to Upload")).to_be_visible()
        upload.locator("input[type=file]").set_input_files(tmp_path / name)
        expect(tab.get_by_label("Detector")).to_be_visible()
        expect(tab.get_by_label("Detector")).to_have_value("general")

    groups.get_by_label("Group by").select_option("posted")
    expect(groups).to_contain_text("could have the day or the month first")
    groups.get_by_label("Dates are written").select_option("day-first")
    expect(groups.get_by_role("rowheader").first).to_contain_text("2024-03-01")
    groups.get_by_label("Period").select_option("week")
    expect(groups.get_by_role("rowheader").first).to_contain_text("week of 2024-02-26")
    groups.get_by_label("Group by").select_option("brand")
    expect(groups.get_by_role("row", name="<b>Bolt</b>")).to_contain_text("Raw: 40.0%")
    expect(groups).not_to_contain_text("Corrected")  # the review is not over
    tab.get_by_role("button", name="Not sarcastic").click()
    expect(groups.locator(".label-range.corrected")).to_have_count(1)
    expect(groups.get_by_role("row", name="<b>Bolt</b>")).to_contain_text("of 30 reviewed")

    review = tab.locator(".label-review")
    corrected = review.locator(".sd-notice.success").inner_text()
    review.get_by_text("Choose a threshold").click()
    expect(review.get_by_role("row", name="highest")).to_contain_text("0.7")
    review.get_by_role("button", name="Use 0.7").dblclick()
    expect(tab.locator("#label-result")).to_contain_text("Raw share: 20.0%", timeout=JOB_MS)
    expect(review.locator(".sd-notice.success")).to_have_text(corrected)
    assert (len(jobs.history("label")), len(stub_api.calls)) == (2, 3)
    with (tmp_path / "out.csv").open(newline="") as file:  # the first file is left as it was
        assert sum(row["sarcasm_label"] == "sarcastic" for row in csv.DictReader(file)) == 120


def test_adapting_to_a_file_after_its_review(start_app, page, tmp_path, cli, tiny_checkpoint, monkeypatch):
    def submit_in_this_process(kind, request, title):  # a worker would load torch anew
        jobs.run_here(kind, request, title)
        return jobs.history()[0].id

    monkeypatch.setattr(jobs, "submit", submit_in_this_process)
    rows = new_kind(150)
    write_labelled(tmp_path / "posts.csv", [(row.post.text, "") for row in rows])
    assert cli("label", "posts.csv", "-o", "out.csv", "-d", tiny_checkpoint).status == 0
    tab = visit(page, start_app(), "label")
    review = tab.locator(".label-review")
    review.get_by_text("Adapt to this file").click()
    expect(review).to_contain_text("Learning needs at least 20 posts")
    review.get_by_role("button", name="Review 150 posts first").click()
    expect(review).to_contain_text("Post 1 of 150")

    summary = Summary.model_validate(jobs.get(1).result)
    for position, drawn in enumerate(summary.sample):
        SavedReview(summary).answer(position, rows[drawn.row - 1].label)
    page.reload()
    shown_tab(page, "label")
    corrected = review.locator(".sd-notice.success").inner_text()
    review.get_by_text("Adapt to this file").click()
    expect(review).to_contain_text("under a minute to learn")
    review.get_by_role("button", name="Learn and label again").dblclick()
    expect(tab.locator("#label-result")).to_contain_text("labelled again with toy-adapted", timeout=JOB_MS)
    expect(review.locator(".sd-notice.success")).to_have_text(corrected)
    assert len(jobs.history("adapt")) == 1


def test_scores_are_drawn_as_a_histogram():
    tally = Tally()
    for score in (0.0, 0.05, 1.0):
        tally.add(Post("A post"), "sarcastic", score, "ok")
    summary = tally.summary("out.csv", [], Columns("text"))
    drawn = markup.render("label/result.html", summary=summary, gaps=[], gone=True, review="", columns=[])
    assert (drawn.count("<tr>"), drawn.count("width:100.0%"), drawn.count("width:50.0%")) == (10, 1, 1)
    assert "out.csv has been moved" in drawn
