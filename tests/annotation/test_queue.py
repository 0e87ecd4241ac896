from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from sarcdemo.annotation import agreement, consensus, flags, queue
from sarcdemo.annotation.enqueue import enqueue_file
from sarcdemo.core import Post
from sarcdemo.errors import InputError
from sarcdemo.storage.annotations import queue as stored
from tests.support.annotating import (
    ANA,
    BEN,
    CAI,
    LEAD,
    NO,
    YES,
    enqueue,
    events,
    label_alone,
    picture,
    review,
    verdict,
)


def test_ten_people_at_once_give_each_post_exactly_its_votes(monkeypatch):
    monkeypatch.setattr("sarcdemo.storage.database.BUSY_SECONDS", 900)  # on a slow disk, one may wait for all the rest
    enqueue(*(f"Post {number}" for number in range(40)))

    def work(number):
        person, confirmed = flags.Annotator(f"person-{number}", "Same name"), []
        while task := queue.next_post(person):
            confirmed.append(queue.vote(person, task.post_key, YES))
        return confirmed

    with ThreadPoolExecutor(10) as pool:
        confirmed = [vote for votes in pool.map(work, range(10)) for vote in votes]

    rows = events()
    assert sorted(row["id"] for row in rows) == sorted(confirmed)
    assert list(Counter(row["text"] for row in rows).values()) == [3] * 40
    assert len({(row["text"], row["annotator_id"]) for row in rows}) == 120


def test_disagreement_comes_first_then_doubt():
    scores = {"sure": (0.99, 0.98), "unjudged": (), "doubtful": (0.55, 0.6), "split": (0.01, 0.99)}
    items = [(Post(text), [verdict(each, f"model {each}") for each in given]) for text, given in scores.items()]
    assert queue.enqueue(items, "test") == 4
    assert queue.enqueue(items, "again") == 0
    assert review(ANA, *[YES] * 4) == ["split", "doubtful", "sure", "unjudged"]


def test_whoever_flagged_a_post_does_not_review_it_even_after_an_undo():
    enqueue("Seen")
    flags.undo(flags.flag(Post("Seen"), YES, [verdict(0.1)], annotator=ANA), ANA)
    assert queue.next_post(ANA) is None
    with pytest.raises(InputError, match="not counted"):
        queue.vote(ANA, Post("Seen").key, YES)
    assert review(BEN, NO) == ["Seen"]


def test_a_lease_holds_a_place_until_it_lapses_and_a_late_vote_is_kept(monkeypatch):
    queue.set_study("Be fair.", 1)
    enqueue("Only")
    task = queue.next_post(ANA)
    assert queue.next_post(BEN) is None
    with pytest.raises(InputError, match="not counted"):
        queue.vote(BEN, task.post_key, NO)

    monkeypatch.setattr(stored, "LEASE_SECONDS", -1)
    assert queue.next_post(ANA) == task
    assert review(BEN, NO) == ["Only"]
    queue.vote(ANA, task.post_key, YES)
    assert [row["label"] for row in events()] == [NO, YES]


def test_undo_walks_back_through_votes_and_skips_and_keeps_the_place():
    queue.set_study("", 1)
    enqueue("One", "Two", "Three")
    voted = review(ANA, YES)
    queue.skip(ANA, (skipped := queue.next_post(ANA)).post_key)
    assert queue.next_post(ANA).text not in (*voted, skipped.text) and queue.progress(ANA.id) == (1, 1)

    queue.undo_last(ANA)
    assert queue.next_post(ANA) == skipped
    queue.undo_last(ANA)
    assert queue.next_post(BEN) == skipped
    assert review(ANA, NO) == voted
    assert [(row["source"], row["undone"]) for row in events()] == [
        ("review", True),
        ("undo", False),
        ("review", False),
    ]
    with pytest.raises(InputError, match="nothing to undo"):
        queue.undo_last(CAI)


def test_a_second_vote_on_one_post_is_refused():
    enqueue("Once")
    review(ANA, YES)
    with pytest.raises(InputError, match="already answered"):
        queue.vote(ANA, Post("Once").key, NO)


def test_a_settled_post_leaves_the_queue():
    enqueue("Hard")
    consensus.settle(Post("Hard").key, YES, LEAD)
    assert queue.next_post(ANA) is None


@pytest.mark.parametrize("votes", [0, 2.5, None, 101])
def test_the_number_of_reviews_is_checked(votes):
    with pytest.raises(InputError, match="whole number"):
        queue.set_study("", votes)


def test_a_labelled_file_is_queued_with_its_pictures_and_its_doubtful_posts_first(tmp_path):
    (tmp_path / "meme.png").write_bytes(picture().data)
    path = tmp_path / "posts.csv"
    path.write_text(
        "id,text,image,sarcasm_label,sarcasm_score\n"
        "1,A sure one,https://example.org/a.png,sarcastic,0.99\n"
        "2,,,,\n3,A close one,meme.png,sarcastic,0.52\n4,A sure one,,sarcastic,0.99\n"
    )
    queued = enqueue_file(path)
    assert (queued.added, queued.posts) == (2, 3) and "Skipped 1 row with no text." in queued.notes
    assert queue.next_post(ANA).post_key == Post("A close one", picture()).key


def test_detectors_rank_a_file(tmp_path):
    label_alone()
    path = tmp_path / "posts.txt"
    path.write_text("They agree on this one #sarcasm\nThey differ on this one\n")
    enqueue_file(path, ["baseline/always", "baseline/hashtag"])
    assert review(ANA, NO) == ["They differ on this one"]
    assert agreement.stats()["model_errors"] == {"baseline/always": {"not given": 1}}
