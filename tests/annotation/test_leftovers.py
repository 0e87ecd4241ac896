"""After an erasure, no file in the home holds the post."""

import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest

from sarcdemo import jobs
from sarcdemo.annotation import erasing, flags
from sarcdemo.core import Options, Post, Prediction
from sarcdemo.data import tables
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError
from sarcdemo.jobs import records
from sarcdemo.labelling import review
from sarcdemo.labelling.tally import Summary
from sarcdemo.predicting import prediction_cache
from sarcdemo.storage import backup, predictions
from sarcdemo.storage import jobs as job_store
from sarcdemo.storage.annotations import identity
from sarcdemo.ui.server import downloads
from sarcdemo.ui.widgets.jobs import keep_uploads
from tests.support.annotating import ANA, BEN, NO, YES, events, picture, verdict

LONG, SHORT = 'I love the "zebra" café <3\nevery single day', "zebra!"
OTHERS = [f"I love queue number {number}" for number in range(6)]


def unpacked(content):
    """A file's bytes, and all that is compressed in them."""
    yield content
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from unpacked(archive.read(name))
    elif content.startswith(b"PAR1"):
        yield repr(pq.read_table(io.BytesIO(content)).to_pydict()).encode()


def traces(*folders):
    forms = [b"zebra", "zebra".encode("utf-16-le")]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return [path for path in files if any(form in part for part in unpacked(path.read_bytes()) for form in forms)]


def upload(name, texts):
    tables.write(name, ["id", "text", "label"], [[f"{at:03}", text, at % 2] for at, text in enumerate(texts)])
    return keep_uploads([name])[0]


def label_as_the_page_does(source, output, detector="baseline/hashtag"):
    request = {"source": source, "output": output, "detector": detector, "text_column": "text"}
    return Summary.model_validate(jobs.run_here("label", request, "Label"))


@pytest.fixture
def transfers(monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", "")
    downloads.keep_in_home()


@pytest.mark.parametrize("secret", [LONG, SHORT])
@pytest.mark.parametrize("by_person", [False, True])
def test_no_byte_in_the_home_or_the_backup_holds_it(home, stub_api, transfers, monkeypatch, secret, by_person):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", "backup")
    stub_api.reply = lambda call: f"Said: {call.post}\nAnswer: sarcastic"
    flags.flag(Post(secret), YES, annotator=ANA)
    shown = [{"text": secret, "label": YES, "similarity": 0.5}]
    evidence = {"prompt": f"Post: {secret}\nPost: Kept", "demonstrations": shown}
    flags.flag(Post("Kept"), NO, annotator=BEN, verdicts=[verdict(0.9, **evidence)])
    with predictions.saving("few-shot") as save:
        save([(Post("Kept").key, Prediction("ok", YES, **evidence))])
    with closing(sqlite3.connect(home / "predictions.sqlite")) as bystander:  # keeps the write-ahead log in being
        bystander.execute("SELECT count(*) FROM predictions").fetchall()
        for suffix in tables.WRITABLE:
            source = upload(f"posts{suffix}", [*OTHERS, secret])
            downloads.offer(Path(label_as_the_page_does(source, f"out{suffix}").output))
        jobs.run_here("eval", {"detectors": ["openai/stub"], "datasets": [source]}, "Benchmark")
        Path("wide.tsv").write_text(Path("posts.tsv").read_text("utf-8-sig"), "utf-16")
        keep_uploads(["wide.tsv", shutil.make_archive("zipped", "zip", home / "uploads")])
        downloads.offer(Path("zipped.zip"))
        (jobs.folder(1) / "worker.log").write_text(f"Traceback: {secret!r}")
        (jobs.folder(1) / ".0123456789ab.part.csv").write_text(secret[:-1])
        holders = {path.relative_to(home).parts[0] for path in traces(home)}
        assert holders >= {"jobs", "uploads", "transfers", "predictions.sqlite-wal"}

        erasing.erase_person(ANA.id) if by_person else erasing.erase_post(Post(secret).key)

        assert traces(home, Path("backup")) == []
    assert prediction_cache.missing(registry.load("openai/stub", Options()), [Post(text) for text in OTHERS]) == []
    assert predictions.read("few-shot", [Post("Kept").key])[Post("Kept").key].label == YES
    monkeypatch.setenv("SARCDEMO_HOME", "restored")
    backup.sync()
    assert [(row["text"], row["label"]) for row in events()] == [("Kept", NO)]


@pytest.mark.parametrize("suffix", tables.WRITABLE)
def test_the_rest_of_a_labelled_file_and_its_review_stay(suffix):
    unrelated = Path(upload("other.csv", OTHERS))
    summary = label_as_the_page_does(upload("posts.csv", [*OTHERS, "ok"]), f"out{suffix}")
    before = list(tables.read(summary.output).rows)
    review.SavedReview(summary).aim_for(5)
    flags.flag(Post("ok"), YES, annotator=ANA)

    erasing.erase_post(Post("ok").key)

    *kept, erased = tables.read(summary.output).rows
    assert kept == before[:-1] and [cell or None for cell in erased[:3]] == [None, "[erased]", None]
    summary = Summary.model_validate(jobs.get(1).result)
    assert {review.sampled_post(summary, at).text for at in range(7)} == {*OTHERS, "[erased]"}
    assert review.SavedReview(summary).read().goal == 5 and unrelated.exists()


def test_a_labelled_reply_is_blanked_and_the_same_words_under_another_context_stay():
    tables.write("in.csv", ["text", "before"], [["Great, thanks", turn] for turn in (SHORT, "I fixed it")])
    request = {"source": "in.csv", "output": "out.csv", "detector": "baseline/hashtag"}
    result = jobs.run_here("label", request | {"text_column": "text", "context_column": "before"}, "Label")
    for turn in (SHORT, "I fixed it"):
        flags.flag(Post("Great, thanks", context=turn), YES, annotator=ANA)
    erasing.erase_post(Post("Great, thanks", context=SHORT).key)
    rows = [list(row[:3]) for row in tables.read(result["output"]).rows]
    assert rows == [["[erased]", "", NO], ["Great, thanks", "I fixed it", NO]]


def test_a_result_that_holds_its_samples_texts_loses_the_post_and_keeps_its_review(home):
    summary = label_as_the_page_does(upload("posts.csv", [*OTHERS, SHORT]), "out.csv")
    older = review.summarise(review.read_labelled(Path(summary.output))).model_dump(
        exclude={"sample_key", "text_column"}
    )
    (jobs.folder(1) / "result.json").write_text(json.dumps(older))
    review.SavedReview(Summary.model_validate(older)).aim_for(5)
    flags.flag(Post(SHORT), YES, annotator=ANA)
    erasing.erase_post(Post(SHORT).key)
    assert traces(home) == [] and review.SavedReview(Summary.model_validate(jobs.get(1).result)).read().goal == 5


def test_a_person_takes_along_what_they_flagged_before_signing_in(home):
    upload("posts.csv", [*OTHERS, LONG])
    flags.flag(Post(LONG), YES, annotator=BEN)
    flags.flag(Post("Later"), YES, annotator=ANA)
    identity.link(BEN.id, ANA.id)
    erasing.erase_person(ANA.id)
    assert traces(home) == []


def test_another_copy_loses_the_prompt_that_showed_it(monkeypatch, tmp_path):
    def synced(name):
        monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / name))
        backup.sync()

    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", "backup")
    flags.flag(Post(SHORT), YES, annotator=ANA)
    shown = verdict(0.9, prompt=f"Post: {SHORT}", demonstrations=[{"text": SHORT}])
    flags.flag(Post("Kept"), NO, [shown], annotator=BEN)
    synced("second")
    synced("home")
    erasing.erase_post(Post(SHORT).key)
    synced("second")
    assert traces(tmp_path) == []


def test_an_upload_goes_when_the_post_is_only_in_a_hidden_sheet(home):
    book = openpyxl.load_workbook(upload("posts.xlsx", OTHERS))
    hidden = book.create_sheet()
    hidden["A1"], hidden.sheet_state = "A zebra that is long enough", "hidden"
    book.save("hiding.xlsx")
    keep_uploads(["hiding.xlsx"])
    flags.flag(post := Post(hidden["A1"].value), YES, annotator=ANA)
    erasing.erase_post(post.key)
    assert [path.name for path in home.glob("uploads/*/*")] == ["posts.xlsx"]


def test_a_text_that_is_still_annotated_stays_in_the_uploads():
    kept = Path(upload("posts.csv", [LONG, *OTHERS]))
    flags.flag(Post(LONG), YES, annotator=ANA)
    flags.flag(Post(LONG), YES, annotator=BEN)
    flags.flag(Post(LONG, picture()), YES, annotator=BEN)
    erasing.erase_person(ANA.id)
    erasing.erase_post(Post(LONG, picture()).key)
    assert kept.exists()


def test_it_waits_for_a_job_that_could_write_the_post_again():
    flags.flag(Post(LONG), YES, annotator=ANA)
    job_id = records.add("label", {}, "Running")
    job_store.start(job_id, in_turn=False)
    with records.life_lock(job_id), pytest.raises(InputError, match=f"jobs cancel {job_id}"):
        erasing.erase_post(Post(LONG).key)
    assert erasing.erase_post(Post(LONG).key) == 1  # the job's process is gone


def test_labelling_keeps_no_copy_of_the_posts(cli, home, stub_api):
    tables.write("in.csv", ["text"], [[f"{LONG} {number}"] for number in range(5)])
    assert cli("label", "in.csv", "-o", "out.csv", "-d", "openai/stub", "--yes").status == 0
    assert traces(home) == []
