import json
import shutil
import threading

import pytest
from playwright.sync_api import expect

from sarcdemo import progress
from sarcdemo.detectors import registry
from sarcdemo.errors import Cancelled
from sarcdemo.runtime import checkpoint, downloads, hub
from tests.support.browser import visit
from tests.support.file_hub import COMMIT

NAME = "lab/backbone"


@pytest.fixture
def backbone(file_hub, tiny_encoder):
    """The tiny encoder on the Hub, with a file that brings it to 25 MB."""
    file_hub.files = {file.name: file.read_bytes() for file in tiny_encoder.iterdir()}
    file_hub.files["padding.txt"] = b"x" * 25_000_000
    return file_hub


def test_a_download_reports_its_megabytes(backbone, capsys):
    reports = []
    with progress.watched_by(reports.append):
        hub.fetch(NAME, COMMIT)
    counted = [(each.done, each.total) for each in reports if each.step == f"Downloading {NAME} (MB)"]
    assert [(done // 10, total) for done, total in counted] == [(1, 25), (2, 25), (2, 25)] and counted[-1] == (25, 25)
    assert not capsys.readouterr().err and downloads.running().total == 0


def test_a_download_can_be_cancelled_and_asked_for_again(backbone):
    def cancel(now):
        if now.done:
            raise Cancelled

    with progress.watched_by(cancel), pytest.raises(Cancelled):
        hub.fetch(NAME, COMMIT)
    assert not hub.is_cached(NAME, COMMIT) and downloads.running().total == 0
    assert (hub.fetch(NAME, COMMIT).path / "padding.txt").stat().st_size == 25_000_000


def test_the_page_shows_a_download_even_after_a_reload(backbone, tiny_checkpoint, home, start_app, page):
    manifest = shutil.copytree(tiny_checkpoint, home / "checkpoints" / "toy") / checkpoint.MANIFEST
    fields = json.loads(manifest.read_text()) | {"base_model": NAME, "base_revision": COMMIT}
    manifest.write_text(json.dumps(fields | {"model": fields["model"] | {"base_model": NAME}}))
    (home / "sarcdemo.toml").write_text('default_detectors = ["toy"]')
    backbone.held, app = threading.Event(), start_app()
    for _ in range(2):
        tab = visit(page, app)
        expect(tab).to_contain_text("Downloads its backbone on first use.")
        tab.get_by_label("Is it sarcastic?").fill("oh great, the bus is late")
        page.keyboard.press("Enter")
        expect(tab.get_by_text("Downloading a model: 10 of 25 MB.")).to_be_in_viewport()
    backbone.held.set()
    expect(tab.locator(".sd-cell.sarcastic")).to_be_visible()
    expect(tab).not_to_contain_text("Downloading")
    assert registry.describe("toy").caveat is None
