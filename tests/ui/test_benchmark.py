import csv
import shutil

from playwright.sync_api import expect

from sarcdemo import jobs
from sarcdemo.annotation import queue
from sarcdemo.storage.annotations import consensus
from tests.support.browser import JOB_MS, shown_tab, visit
from tests.support.tiny_models import write_labelled

MARKUP = "<img src=x onerror=alert(1)> ${1} {{2}} what a treat"
# The hashtag rule finds 10 of the 22 sarcastic posts, and calls no other sarcastic.
ROWS = [
    (MARKUP, "sarcastic"),
    *((f"lovely, delay number {number}", "sarcastic") for number in range(11)),
    *((f"great, leak number {number} #not", "sarcastic") for number in range(10)),
    *((f"the shop opens at {number}", "non-sarcastic") for number in range(18)),
]


def choose_only(tab, *detectors):
    field = tab.locator("#benchmark-detectors")
    expect(field.locator(".token").first).to_be_visible()
    field.locator(".remove-all").click()
    expect(field.locator(".token")).to_have_count(0)
    for count, name in enumerate(detectors, 1):
        field.locator("input").fill(name)
        field.locator("input").press("Enter")
        expect(field.locator(".token")).to_have_count(count)
    field.locator("input").blur()


def job_in(tab, state):
    return tab.locator(f".sd-job-status[data-state={state}]")


def test_a_run_outlives_a_reload_and_its_errors_can_be_flagged(start_app, page, tmp_path):
    tab = visit(page, start_app(), "benchmark")
    choose_only(tab, "baseline/always", "baseline/hashtag")
    tab.get_by_role("button", name="Your own labelled files").click()
    tab.locator("input[type=file]").set_input_files(write_labelled(tmp_path / "mine.csv", ROWS))
    expect(tab.locator("#benchmark-preview")).to_contain_text("Took the text from")
    tab.get_by_role("button", name="Run", exact=True).click()
    expect(tab.locator(".sd-job-status")).to_be_visible()

    page.reload()
    tab = shown_tab(page, "benchmark")
    expect(job_in(tab, "done")).to_be_visible(timeout=JOB_MS)
    expect(tab.get_by_role("table", name="Scores on starter")).to_be_visible()
    tab.get_by_role("radio", name="mine.csv").check()
    scores = tab.get_by_role("table", name="Scores on mine.csv").get_by_role("row")
    expect(scores.filter(has_text="baseline/hashtag").get_by_role("cell").nth(2)).to_contain_text("62.5")
    expect(scores.filter(has_text="baseline/always")).to_contain_text("collapsed")
    expect(tab.get_by_role("img", name="Leaderboard on mine.csv")).to_be_visible()

    with page.expect_download() as download:
        tab.get_by_role("button", name="CSV").click()
    exported = list(csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines()))
    assert [row["f1_sarcastic"] for row in exported if row["system"] == "baseline/hashtag"][1] == "0.625"

    tab.get_by_role("tab", name="Errors").click()
    expect(tab.get_by_text("Rows 1 to 10 of 30")).to_be_visible()
    tab.get_by_role("button", name="Next").click()
    expect(tab.get_by_text("Rows 11 to 20 of 30")).to_be_visible()
    tab.get_by_role("combobox", name="By").click()
    tab.get_by_role("option", name="baseline/hashtag").click()
    expect(tab.get_by_text("Rows 1 to 10 of 12")).to_be_visible()
    row = tab.locator(".benchmark-row").filter(has_text=MARKUP)
    row.get_by_text("baseline/hashtag").click()
    expect(row.locator(".sd-evidence").first).to_be_visible()
    row.get_by_role("button", name="Flag the dataset's label").click()
    expect(row.get_by_text("Flagged as not sarcastic")).to_be_visible()
    [flag] = consensus.event_rows()
    assert (flag["text"], flag["label"], flag["kind"]) == (MARKUP, "non-sarcastic", "dataset-label-wrong")

    tab.get_by_role("button", name="Send all 12 to the annotation queue").click()
    expect(tab.get_by_text("for blind review on the Annotate tab")).to_be_visible()
    assert queue.progress("someone else") == (0, 12)

    choose_only(tab, "baseline/never")
    tab.get_by_role("button", name="Run", exact=True).click()  # a second run brings no file box with it
    expect(tab.get_by_role("heading", name="Results")).to_be_hidden()
    expect(tab.get_by_role("heading", name="Results")).to_be_visible(timeout=JOB_MS)
    with page.expect_download():
        tab.get_by_role("button", name="CSV").click()
    expect(tab.locator("#benchmark-results").get_by_text("File", exact=True)).to_be_hidden()


def test_a_paid_run_waits_for_consent_and_can_be_cancelled_and_resumed(start_app, page, stub_api, home):
    (home / "sarcdemo.toml").write_text('[api]\nconcurrency = 1\n[prices."openai/stub"]\ninput = 1000\noutput = 1000\n')
    tab = visit(page, start_app(), "benchmark")
    choose_only(tab, "openai/stub")
    tab.get_by_label("Rows from each test set").fill("10")
    tab.get_by_role("button", name="Run", exact=True).click()
    expect(tab.get_by_text("openai/stub: 10 calls")).to_contain_text("about $")
    assert not jobs.history() and not stub_api.calls

    stub_api.hold_after(4)
    tab.get_by_role("button", name="Start the paid run").click()
    expect(job_in(tab, "running")).to_contain_text("4 of 10", timeout=JOB_MS)
    tab.get_by_role("button", name="Cancel").click()
    expect(job_in(tab, "cancelled")).to_be_visible()
    stub_api.release()
    tab.get_by_role("button", name="Resume").click()
    expect(tab.get_by_role("table", name="Checks on starter")).to_contain_text("1,000 / 50", timeout=JOB_MS)
    assert len(stub_api.calls) <= 11


def test_the_error_browser_shows_the_words_behind_a_checkpoints_mistake(
    start_app, page, tiny_checkpoint, home, tmp_path
):
    shutil.copytree(tiny_checkpoint, home / "checkpoints" / "toy")
    (tmp_path / "upside-down.csv").write_text("text,label\noh great the bus is late,0\ni heard the bus is here,1\n")
    jobs.run_here("eval", {"detectors": ["toy"], "datasets": [str(tmp_path / "upside-down.csv")]}, "Upside down")
    tab = visit(page, start_app(), "benchmark")
    tab.get_by_role("tab", name="Errors").click()
    tab.get_by_role("radio", name="False alarms").check()
    expect(tab.get_by_text("Rows 1 to 1 of 1")).to_be_visible()
    tab.locator(".benchmark-row summary").click()
    expect(tab.locator(".sd-attributions")).to_contain_text("great")
