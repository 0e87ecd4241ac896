"""A button acts once however it is pressed, and what goes wrong is said beside it."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from sarcdemo import jobs
from sarcdemo.detectors import default
from sarcdemo.jobs import records
from sarcdemo.settings import settings
from tests.support.browser import open_tab, visit
from tests.support.tiny_models import toy_rows, write_labelled


@pytest.fixture
def no_worker(monkeypatch):
    """Jobs are recorded, and stay queued."""
    monkeypatch.setattr(jobs, "submit", records.add)


def press_twice(page, app, button):
    """Press it, then send the server the same request again."""

    def is_click(request):
        is_event = "queue/join" in request.url
        return is_event and app.server.page.fns[request.post_data_json["fn_index"]].targets[0][1] == "click"

    with page.expect_request(is_click) as sent:
        button.click()
    body = sent.value.post_data_json | {"session_hash": "again"}
    sessions = app.server.page.state_holder
    sessions.session_data["again"] = sessions[sent.value.post_data_json["session_hash"]]  # with the uploads' options
    http = app.http()
    http.post("gradio_api/queue/join", json=body).raise_for_status()
    assert "process_completed" in http.get("gradio_api/queue/data", params={"session_hash": "again"}).text


def test_the_same_request_is_one_job_until_that_ends(no_worker):
    from sarcdemo.ui.widgets.jobs import submit_once

    with ThreadPoolExecutor(8) as presses:
        (first,) = set(presses.map(lambda _: submit_once("eval", {"seeds": (1, 2)}, "Run"), range(8)))
    assert submit_once("eval", {"seeds": [3]}, "Run") != first
    jobs.cancel(first)
    assert submit_once("eval", {"seeds": (1, 2)}, "Run") != first


def test_the_second_click_of_a_double_click_does_nothing(start_app, page):
    tab = visit(page, start_app())
    page.evaluate("window.clicks = 0; document.addEventListener('click', () => window.clicks++)")
    tab.get_by_role("button", name="Compare").dblclick()
    assert page.evaluate("window.clicks") == 1


def test_training_starts_once_and_reports_skipped_rows(start_app, page, no_worker, tmp_path):
    app = start_app()
    tab = visit(page, app, "train")
    tab.locator("input[type=file]").set_input_files(write_labelled(tmp_path / "a.csv", [*toy_rows(), ("hm", "")]))
    expect(tab.locator(".file-preview")).to_be_visible()
    start = tab.get_by_role("button", name="Start training")
    tab.get_by_label("Name", exact=True).fill("a/b")
    start.click()
    expect(tab.get_by_role("alert")).to_contain_text("plain letters")
    tab.get_by_label("Name", exact=True).fill("mine")
    press_twice(page, app, start)
    expect(tab.get_by_role("button", name="Cancel")).to_be_visible()
    assert len(jobs.history()) == 1
    expect(tab.get_by_text(re.compile(r"a\.csv: .*Skipped 1 row with no label"))).to_be_visible()
    expect(tab.get_by_text("plain letters")).to_be_hidden()


def test_going_back_twice_goes_back_one_default(start_app, page):
    default.promote("baseline/never")
    default.promote("baseline/always")
    app = start_app()
    tab = visit(page, app, "train")
    expect(tab.get_by_text("The whole recipe")).to_be_visible()
    press_twice(page, app, tab.get_by_role("button", name="Go back to baseline/never"))
    expect(tab.get_by_text("The default detector is baseline/always")).to_be_hidden()
    assert settings().default_detector == "baseline/never"


def test_an_error_appears_on_the_screen_beside_its_button(start_app, new_page):
    def expect_beside(button, words):
        button.click()
        error = tab.get_by_role("alert").filter(has_text=words)
        expect(error).to_be_in_viewport(ratio=0.9)
        assert abs(error.bounding_box()["y"] - button.bounding_box()["y"]) < 150

    page = new_page(width=390)
    tab = visit(page, start_app())
    tab.get_by_text("Detectors and settings").click()
    expect(tab.get_by_role("checkbox", name="baseline/never")).to_be_visible()
    expect_beside(tab.get_by_role("button", name="Compare"), "empty")
    tab = open_tab(page, "benchmark")
    tab.get_by_label("Rows from each test set").fill("many")
    expect_beside(tab.get_by_role("button", name="Run", exact=True), "whole number")
