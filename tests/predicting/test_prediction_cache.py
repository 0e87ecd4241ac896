import pytest

from sarcdemo import progress
from sarcdemo.core import Detector, DetectorInfo, Post, Prediction
from sarcdemo.detectors import registry
from sarcdemo.errors import Cancelled
from sarcdemo.predicting import prediction_cache
from sarcdemo.storage import predictions

POSTS = [Post(f"post {number}") for number in range(40)]


class Counting(Detector):
    info = DetectorInfo("counting", "Remembers what it was asked.")
    chunk_size = 10

    def __init__(self, version="1", reply=None):
        self.asked, self.version = [], version
        self.reply = reply or (lambda post: Prediction("ok", "sarcastic", 0.75, reply=post.text, extras={"a": [1]}))

    @property
    def fingerprint(self):
        return self.version

    def answer(self, posts):
        self.asked += posts
        return [self.reply(post) for post in posts]


def test_each_post_is_asked_once_and_comes_back_whole_and_in_order():
    detector, posts = Counting(), [Post(f"post {number % 2000}") for number in range(2500, 0, -1)]
    expected = [detector.reply(post) for post in posts]
    assert (
        prediction_cache.predict_stored(detector, posts) == prediction_cache.predict_stored(detector, posts) == expected
    )
    assert len(detector.asked) == 2000
    assert prediction_cache.missing(detector, [*posts, Post("new"), Post("new")]) == [Post("new")]
    assert len(prediction_cache.missing(Counting(version="2"), posts)) == 2000


def test_only_errors_are_asked_again():
    statuses = {"post 0": "error", "post 1": "unparsed", "post 2": "refused"}
    prediction_cache.predict_stored(Counting(reply=lambda post: Prediction(statuses[post.text])), POSTS[:3])
    detector = Counting()
    assert [each.status for each in prediction_cache.predict_stored(detector, POSTS[:3])] == [
        "ok",
        "unparsed",
        "refused",
    ]
    assert detector.asked == POSTS[:1]
    assert prediction_cache.missing(detector, POSTS[:3]) == []


def test_a_cancel_keeps_what_was_answered():
    def stop_halfway(now):
        if now.done >= 20:
            raise Cancelled

    detector = Counting()
    with progress.watched_by(stop_halfway), pytest.raises(Cancelled):
        prediction_cache.predict_stored(detector, POSTS)
    prediction_cache.predict_stored(detector, POSTS)
    assert sorted(post.text for post in detector.asked) == sorted(post.text for post in POSTS)


def test_a_post_past_the_limits_spoils_no_other():
    detector = Counting()
    found = prediction_cache.predict_stored(detector, [Post(" "), POSTS[0], Post("x" * 30_000), Post("\ud800")])
    assert [each.status for each in found] == ["unsupported", "ok", "unsupported", "unsupported"]
    assert detector.asked == POSTS[:1]


def test_a_stored_reply_is_read_by_todays_rules(stub_api):
    detector = registry.load("openai/stub")
    with predictions.saving(detector.fingerprint) as save:
        save([(POSTS[0].key, Prediction("unparsed", reply="Answer: sarcastic"))])
    assert [each.label for each in prediction_cache.rescore(detector, POSTS[:2])] == ["sarcastic", None]
    assert prediction_cache.predict_stored(detector, POSTS[:1])[0].label == "sarcastic"
    assert stub_api.calls == []
