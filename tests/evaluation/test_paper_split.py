from dataclasses import replace

from sarcdemo.data import catalog
from tests.support.tiny_clip import parquet_bytes, toy_posts


def test_a_test_set_smaller_than_the_papers_is_said_beside_the_score(file_hub, cli, tmp_path, monkeypatch):
    file_hub.files = {"mmsd-v1/test.parquet": parquet_bytes(toy_posts("warm", 6))}
    monkeypatch.setattr("sarcdemo.data.pictures.ocr.read_words", lambda picture: "")
    command = "eval", "-d", "baseline/always", "--dataset", "msd", "--limit", 4
    reports = [tmp_path / f"report.{suffix}" for suffix in ("csv", "json", "md", "tex")]
    done = cli(*command, *(part for report in reports for part in ("-o", report)))
    assert done.status == 0, done.err
    for text in (done.out, *(report.read_text() for report in reports)):
        assert "has 6 test rows, where its paper has 2,409" in text

    monkeypatch.setitem(catalog.DATASETS, "msd", replace(catalog.DATASETS["msd"], paper_test_rows=6))
    whole = cli(*command)  # a sample of the right split gets no such warning
    assert whole.status == 0 and "its paper" not in whole.out
