"""A button acts once however it is pressed, and what goes wrong is said beside it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from sarcdemo import jobs
from sarcdemo.jobs import records
from tests.support.browser import open_tab, visit


@pytest.fixture
def no_worker(monkeypatch):
    """Jobs are recorded, and stay queued."""
    monkeypatch.setattr(jobs, "submit", records.add)


def test_the_same_request_is_one_job_until_that_ends(no_worker):
    from sarcdemo.ui.jobs import submit_once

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
