"""The running app, and Chromium to use it with.

    def test_a_story(start_app, page, new_page):
        app = start_app()                      # in this process, on a free port; start_app(process=True) has .kill()
        tab = visit(page, app, "train")        # or open_tab(page, "train"); both wait, and return the tab's locator
        expect(tab.get_by_text("…")).to_be_visible()
        stranger = new_page(visitor=True)      # its own cookies; also width=390, dark=True
        app.client(visitor=True).predict("…", api_name="/predict")

Pages, `app.client()` and `app.http()` are the owner's by the token, unless `visitor=True`. `token=False`, or a plain
`page.goto(app.url)`, is someone on the bare local address. With SARCDEMO_OWNER_PASSWORD set there is no token.

A test fails if its pages log an error or ask an outside host for anything. `errors_allowed` takes patterns to excuse.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from sarcdemo.ui.server.accounts import owner_token

TIMEOUT_MS = 45_000
JOB_MS = 120_000  # for what a job has to finish first
AS_VISITOR = {"X-Forwarded-For": "203.0.113.7"}  # what a reverse proxy adds
ROOT = Path(__file__).parents[2]
# Leaving a page cuts the streams and downloads that Gradio has open, which it logs or throws.
CUT_SHORT = "net::ERR_|network error|Failed to fetch|Unable to preload|Abort|Connection errored out"
# Chromium's own failures, the only ones that earn a rerun. A timeout or a failed expectation is a race to mend.
BROWSER_ERRORS = ["Target crashed", "Page crashed", r"BrowserType\.launch", "net::ERR_NETWORK_CHANGED"]

expect.set_options(timeout=TIMEOUT_MS)


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
            item.add_marker(pytest.mark.flaky(reruns=1, only_rerun=BROWSER_ERRORS))


class App:
    def __init__(self, url, token):
        self.url, self.token = url, token
        self.signed_in = set()  # the browser contexts that have been to the owner's address
        self._clients = []

    def _headers(self, visitor, token):
        if visitor:
            return AS_VISITOR
        return {"Authorization": f"Bearer {self.token}"} if token and self.token else None

    def client(self, visitor=False, token=True):
        from gradio_client import Client

        headers = self._headers(visitor, token)
        self._clients.append(Client(self.url, headers=headers, verbose=False, analytics_enabled=False))
        return self._clients[-1]

    def http(self, visitor=False, token=True):
        """A plain HTTP client that keeps its cookies."""
        self._clients.append(httpx.Client(base_url=self.url, headers=self._headers(visitor, token), timeout=45))
        return self._clients[-1]

    def close(self):
        while self._clients:
            self._clients.pop().close()


class AppInThisProcess(App):
    def __init__(self):
        from sarcdemo.ui import launch

        try:
            self.server = launch.start(port=0)
        except OSError:  # someone else took the free port first
            self.server = launch.start(port=0)
        super().__init__(self.server.url, self.server.token)

    def close(self):
        super().close()
        if self.server.page.is_running:
            self.server.close()


class AppInAProcess(App):
    def __init__(self):
        self.process = subprocess.Popen(
            [sys.executable, ROOT / "app.py", "--port", "0"], stdout=subprocess.PIPE, text=True
        )
        first_line = self.process.stdout.readline()
        assert "http://" in first_line, "the app did not start"
        super().__init__(re.search(r"http://\S+", first_line)[0], owner_token())

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        super().close()
        self.kill()
        self.process.stdout.close()


@pytest.fixture
def start_app(home, tmp_path, monkeypatch, open_contexts):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "gradio"))
    apps = []

    def start(process=False):
        apps.append(AppInAProcess() if process else AppInThisProcess())
        return apps[-1]

    yield start
    close_all(open_contexts)  # first, or the pages would log the server's going
    for app in apps:
        app.close()


@pytest.fixture
def open_contexts():
    contexts = []
    yield contexts
    close_all(contexts)


def close_all(contexts):
    while contexts:
        contexts.pop().close()


@pytest.fixture(scope="module")
def chromium():
    """Not for the session: Playwright holds this thread's event loop for as long as it runs."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, timeout=120_000)
        yield browser
        browser.close()


@pytest.fixture
def errors_allowed():
    """Append a pattern for an error that the test causes on purpose."""
    return [CUT_SHORT]


@pytest.fixture
def new_page(chromium, open_contexts, errors_allowed):
    problems = []

    def note_request(request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.hostname != "127.0.0.1":
            problems.append(f"asked an outside host for {request.url}")

    def note_message(message):
        if message.type == "error":
            problems.append(f"{message.text} ({message.location['url']})")

    def make(visitor=False, width=1280, dark=False):
        context = chromium.new_context(
            viewport={"width": width, "height": 900},
            color_scheme="dark" if dark else "light",
            reduced_motion="reduce",
            extra_http_headers=AS_VISITOR if visitor else {},
        )
        open_contexts.append(context)
        context.is_visitor = visitor
        context.set_default_timeout(TIMEOUT_MS)
        context.on("request", note_request)
        context.on("console", note_message)
        context.on("weberror", lambda thrown: problems.append(str(thrown.error)))
        return context.new_page()

    yield make
    assert not [problem for problem in problems if not any(re.search(each, problem) for each in errors_allowed)]


@pytest.fixture
def page(new_page):
    return new_page()


def visit(page, app, tab="text"):
    signs_in = app.token and not page.context.is_visitor and page.context not in app.signed_in
    app.signed_in.add(page.context)
    page.goto(f"{app.url}?tab={tab}" + (f"&token={app.token}" if signs_in else ""))
    return shown_tab(page, tab)


def open_tab(page, tab):
    expect(page.locator("html[data-ready]")).to_be_attached()
    page.locator(f'#tabs > .tab-wrapper [role="tab"][data-tab-id="{tab}"]').click()
    return shown_tab(page, tab)


def shown_tab(page, tab):
    """Waits until the page is live and the tab's content is there: use it after `page.reload()` too."""
    expect(page.locator("html[data-ready] :is(.role-owner, .role-visitor)")).to_be_visible()
    content = page.locator(f"#tab-{tab}")
    expect(content.locator(".block:visible").first).to_be_visible()
    return content
