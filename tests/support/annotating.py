"""Small builders for tests of annotations."""

from PIL import Image

from sarcdemo.annotation import queue
from sarcdemo.annotation.flags import Annotator
from sarcdemo.core import Post, Prediction, Verdict, label_of
from sarcdemo.data.pictures.loading import load_picture
from sarcdemo.storage.annotations import consensus

YES, NO = "sarcastic", "non-sarcastic"
ANA, BEN, CAI, LEAD = (Annotator(f"id-{name}", name) for name in ("A", "B", "C", "Lead"))


def picture(colour="red"):
    return load_picture(Image.new("RGB", (24, 16), colour))


def verdict(score, detector="general", **evidence):
    return Verdict(detector, None, "fingerprint", Prediction("ok", label_of(score > 0.5), score, **evidence))


def enqueue(*texts):
    return queue.enqueue([(Post(text), ()) for text in texts], "test")


def enqueue_in_order(*texts):
    """Ranks them, since the queue shuffles posts that have no verdict."""
    return queue.enqueue([(Post(text), [verdict(0.5 + at / 100)]) for at, text in enumerate(texts)], "test")


def label_alone():
    """One vote is a consensus."""
    queue.set_votes_per_post(1)


def review(person, *labels):
    """Vote on the person's next posts, and return their texts."""
    texts = []
    for label in labels:
        task = queue.next_post(person)
        queue.vote(person, task.post_key, label)
        texts.append(task.text)
    return texts


def events():
    return list(consensus.event_rows())


def files_holding(secret, *folders):
    return [path for folder in folders for path in folder.rglob("*") if path.is_file() and secret in path.read_bytes()]
