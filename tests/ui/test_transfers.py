from playwright.sync_api import expect

from sarcdemo.annotation import flags
from sarcdemo.core import Post
from tests.support.annotating import ANA, YES, files_holding
from tests.support.browser import visit


def test_erasing_on_the_command_line_reaches_a_running_pages_files(start_app, page, cli, home, tmp_path):
    for text in ("A zebra", "Kept"):
        flags.flag(Post(text), YES, annotator=ANA)
    (posts := tmp_path / "posts.csv").write_text("text\nA zebra\nAnother post\n")
    app = start_app()

    def upload_and_export():
        tab = visit(page, app, "label")
        tab.locator("#label-upload input[type=file]").set_input_files(posts)
        expect(tab.locator("#label-preview")).to_contain_text("Another post")
        tab = visit(page, app, "annotate")
        tab.get_by_role("tab", name="Set up and export").click()
        with page.expect_download() as download:
            tab.get_by_role("button", name="Export", exact=True).click()
        return download.value.path().read_text()

    assert "zebra" in upload_and_export()
    assert {path.suffix for path in files_holding(b"zebra", home / "transfers")} == {".csv", ".jsonl"}
    assert cli("annotations", "erase", "--post", Post("A zebra").key, "--yes").status == 0
    assert files_holding(b"zebra", home) == []
    assert "Kept" in upload_and_export()
