from playwright.sync_api import expect

from sarcdemo import jobs
from tests.support.browser import JOB_MS, open_tab, visit

THREAD = """post,reply,class,task
The bridge will take three more years,Oh good {{ x }} <b>more</b> waiting #sarcasm,sarcasm,Sarcasm
I ordered a new kettle on Monday,The parcel came a day early,regular,Sarcasm
The bridge will take three more years,Oh good {{ x }} <b>more</b> waiting #sarcasm,regular,Sentiment
I ordered a new kettle on Monday,The parcel came a day early,sarcasm,Sentiment
"""


def test_questions_about_a_file_are_answered_on_the_page(start_app, page, tmp_path):
    (tmp_path / "sarcdemo.toml").write_text('default_detector = "baseline/hashtag"\n')
    (thread := tmp_path / "thread.csv").write_text(THREAD)
    tab = visit(page, start_app(), "benchmark")
    tab.get_by_role("button", name="Your own labelled files").click()
    tab.locator("input[type=file]").set_input_files(thread)
    preview = tab.locator("#benchmark-preview")
    expect(preview).to_contain_text("could be in 'post' or 'reply'")
    expect(preview).to_contain_text("{{ x }} <b>more</b>")
    tab.get_by_role("button", name="Run", exact=True).click()
    expect(tab.get_by_role("alert")).to_contain_text("Answer with “Text column”")
    assert not jobs.history()

    preview.get_by_label("Text column").select_option("reply")
    preview.get_by_label("In reply to").select_option("post")
    expect(preview).to_contain_text("'regular' is not a label")
    preview.get_by_label("regular (2)").select_option("Not sarcastic")
    expect(preview).to_contain_text("They differ in 'task'")
    preview.get_by_label("Rows to read").select_option("task is 'Sarcasm'")
    expect(preview).to_contain_text("Skipped 2 rows with another value in 'task'")
    expect(preview.get_by_label("In reply to")).to_have_value("post")
    tab.get_by_role("button", name="Run", exact=True).click()
    expect(tab.get_by_role("table", name="Scores on starter")).to_be_visible(timeout=JOB_MS)
    scores = jobs.history("eval")[0].result["scores"]
    own = [each for each in scores if each["detector"] == "baseline/hashtag" and each["dataset"].endswith(".csv")]
    assert [each["metrics"]["f1_macro"] for each in own] == [1]

    tab = open_tab(page, "label")
    tab.locator("#label-upload input[type=file]").set_input_files(thread)
    tab.get_by_label("Text column").select_option("reply")
    tab.get_by_label("In reply to").select_option("post")
    expect(tab.locator("#label-preview")).to_contain_text("post the context")
    tab.get_by_role("button", name="Check time and cost").click()
    tab.get_by_role("button", name="Label the file").click()
    tab.get_by_role("button", name="Review 4 posts").click(timeout=JOB_MS)
    expect(tab.locator(".label-turn")).to_contain_text("In reply to")
