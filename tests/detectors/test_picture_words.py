import pytest
from PIL import Image, ImageDraw, ImageFont

from sarcdemo.core import Detector, DetectorInfo, Post, Prediction
from sarcdemo.data.pictures import ocr
from sarcdemo.data.pictures.loading import load_picture
from sarcdemo.detectors.picture_words import reading_pictures
from sarcdemo.predicting import prediction_cache
from sarcdemo.storage import predictions


def written(size, lines):
    image = Image.new("RGB", size, "white")
    for top, line in lines.items():
        ImageDraw.Draw(image).text((16, top), line, "black", ImageFont.load_default(30))
    return load_picture(image)


MEME = written((640, 96), {30: "Another Monday morning"})
BLANK = written((640, 64), {})


class Echo(Detector):
    info = DetectorInfo("echo", "Repeats what it was given.")
    fingerprint = "echo"

    def answer(self, posts):
        assert all(post.image is None for post in posts)
        return [Prediction("ok", "sarcastic", reply=post.text) for post in posts]


@pytest.mark.parametrize("streamed", [False, True])
def test_a_text_only_detector_gets_the_caption_and_the_words_as_if_typed(streamed):
    posts = [Post("Love it", MEME), Post("", BLANK), Post("", MEME), Post("Love it", BLANK), Post("Plain")]
    detector = reading_pictures(Echo())
    if streamed:
        arrived = dict(pair for group in detector.stream(posts) for pair in group)
        answers = [arrived[position] for position in range(len(posts))]
    else:
        answers = detector.predict(posts)
    assert [(each.status, each.reply, each.picture_words) for each in answers] == [
        ("ok", "Love it\nAnother Monday morning", "Another Monday morning"),
        ("unsupported", None, ""),
        ("ok", "Another Monday morning", "Another Monday morning"),
        ("ok", "Love it", ""),
        ("ok", "Plain", None),
    ]
    assert (detector.fingerprint == "echo") == (not ocr.identity())


def test_an_answer_from_before_the_prefix_was_dropped_is_asked_again(home):
    posts = [Post("", MEME), Post("Love it", BLANK)]
    with predictions.saving("echo") as save:
        old = [Prediction("ok", "non-sarcastic", picture_words=words) for words in ("Another Monday morning", "")]
        save(zip((post.key for post in posts), old, strict=True))
    with predictions.STORE.writing() as db:  # as the release left it
        db.execute("DELETE FROM _sqlite_migrations WHERE name NOT LIKE 'm001%'")
        db.execute("PRAGMA user_version = 1")
    assert prediction_cache.recall("echo", None, posts) == old
    detector = reading_pictures(Echo())
    assert [each.label for each in prediction_cache.predict_stored(detector, posts)] == ["sarcastic", "non-sarcastic"]
    assert prediction_cache.missing(detector, posts) == []


def test_a_detector_that_sees_pictures_is_left_alone():
    detector = Echo()
    detector.info = DetectorInfo("eyes", "", sees_pictures=True)
    assert reading_pictures(detector) is detector


def test_a_tall_screenshot_is_read_to_its_end_with_each_line_once():
    tall = written((260, 3400), {20: "First line", ocr.BAND_HEIGHT - 18: "On the seam", 3340: "Last line"})
    assert ocr.read_words(tall) == "First line On the seam Last line"


@pytest.mark.parametrize("size", [(20_000, 1), (1, 2_000)])
def test_a_sliver_has_no_words(size):
    assert ocr.read_words(load_picture(Image.new("RGB", size, "white"))) == ""


def test_the_command_line_shows_the_words(cli, tmp_path):
    (tmp_path / "meme.png").write_bytes(MEME.data)
    (record,) = cli("predict", "Love it", "--image", "meme.png", "-d", "baseline/always", "--json").json()
    assert record["picture_words"] == "Another Monday morning"
