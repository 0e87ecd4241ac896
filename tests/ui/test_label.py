import openpyxl
from playwright.sync_api import expect

from sarcdemo.core import Post
from sarcdemo.data.posts import Columns
from sarcdemo.labelling.tally import Tally
from sarcdemo.ui import markup
from tests.support.browser import JOB_MS, shown_tab, visit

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


def test_scores_are_drawn_as_a_histogram():
    tally = Tally()
    for score in (0.0, 0.05, 1.0):
        tally.add(Post("A post"), "sarcastic", score, "ok")
    drawn = markup.render(
        "label/result.html", summary=tally.summary("out.csv", [], Columns("text")), gaps=[], gone=True, review=""
    )
    assert (drawn.count("<tr>"), drawn.count("width:100.0%"), drawn.count("width:50.0%")) == (10, 1, 1)
    assert "out.csv has been moved" in drawn
