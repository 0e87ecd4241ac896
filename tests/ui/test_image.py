import io

import pillow_heif
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect

from sarcdemo import jobs
from sarcdemo.data.pictures.loading import MAX_BYTES
from sarcdemo.storage import dataset
from sarcdemo.ui.tabs import image
from tests.support.annotating import label_alone
from tests.support.browser import visit

GPS_TAG = 0x8825


def photo_from_a_phone():
    pillow_heif.register_heif_opener()
    photo, exif, file = Image.new("RGB", (320, 96), "white"), Image.Exif(), io.BytesIO()
    ImageDraw.Draw(photo).text((20, 24), "Great service", "black", ImageFont.load_default(42))
    exif[GPS_TAG] = {1: "N", 2: (51.0, 30.0, 0.0)}
    photo.save(file, "HEIF", exif=exif)
    return {"name": "IMG_1.HEIC", "mimeType": "image/heic", "buffer": file.getvalue()}


def test_upload_compare_and_flag(start_app, new_page, home, tmp_path, use_tiny_clip, errors_allowed):
    label_alone()
    (home / "sarcdemo.toml").write_text('default_picture_detectors = ["baseline/never", "cue"]')
    errors_allowed.append("status of 400")
    page = new_page(visitor=True)
    app = start_app()
    refusal = app.http(visitor=True).post("picture", content=bytes(MAX_BYTES + 1))
    assert "limit of 25 MB" in refusal.json()["error"]
    tab = visit(page, app, "image")
    expect(tab.get_by_role("button", name="A beach in a storm")).to_be_visible()
    tab.locator("[type=file]").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": b"not a picture"})
    expect(tab.get_by_role("alert")).to_contain_text("damaged")

    tab.locator("[type=file]").set_input_files(photo_from_a_phone())
    tab.get_by_label("Caption").fill("two hours on hold")
    tab.get_by_role("button", name="Compare").click()  # it waits for the upload by itself
    expect(tab.locator(".sd-words")).to_contain_text("Great service")
    expect(tab.get_by_alt_text("The chosen picture")).to_be_visible()
    tab.locator('[data-detector="cue"]').get_by_role("button", name="Evidence").click()
    for words in ("Without the picture", "Without the caption", "not yet screened"):
        expect(tab.get_by_role("region", name="Evidence of cue")).to_contain_text(words)
    expect(tab.get_by_role("button", name="Train cue")).to_be_hidden()
    on_disk = [path for folder in (home, tmp_path / "gradio") for path in folder.rglob("*")]
    assert not [path for path in on_disk if path.suffix.lower() in (".jpg", ".png", ".heic")]

    tab.locator('[data-detector="baseline/never"]').get_by_role("button", name="Flag as wrong").click()
    expect(tab.get_by_text("Flagged as sarcastic")).to_be_visible()
    (flagged,) = dataset.examples()
    stored = Image.open(io.BytesIO(flagged.post.image.data))
    assert (flagged.post.text, stored.size) == ("two hours on hold", (320, 96))
    assert GPS_TAG not in stored.getexif()


def test_the_button_trains_cue_once(monkeypatch):
    submitted = []

    class Running:
        id, active, stopping = 7, True, False

    def submit(kind, request, title):
        submitted.append(kind)
        Running.request = request
        return Running.id

    monkeypatch.setattr(jobs, "submit", submit)
    monkeypatch.setattr(jobs, "history", lambda kind: [Running] * len(submitted))
    assert "untrained" in image.show_cue()[0]
    assert (image.train_cue(), image.train_cue(), submitted) == (7, 7, ["train"])
    assert Running.request["recipe"]["model"]["shots"] == 16


def test_verdicts_go_when_the_picture_is_replaced_or_removed(start_app, page, home):
    (home / "sarcdemo.toml").write_text('default_picture_detectors = ["baseline/never"]')
    tab = visit(page, start_app(), "image")
    flag, remove = tab.get_by_role("button", name="Flag as wrong"), tab.get_by_role("button", name="Remove the picture")
    expect(remove).to_be_hidden()
    tab.get_by_role("button", name="A beach in a storm").click()
    expect(flag).to_be_visible()
    tab.locator("[type=file]").set_input_files(photo_from_a_phone())
    expect(flag).to_be_hidden()
    tab.get_by_role("button", name="Compare").click()
    expect(flag).to_be_visible()

    remove.click()
    for gone in (flag, remove, tab.get_by_alt_text("The chosen picture")):
        expect(gone).to_be_hidden()
    tab.get_by_role("button", name="Compare").click()
    expect(tab.get_by_role("alert")).to_contain_text("no picture yet")
