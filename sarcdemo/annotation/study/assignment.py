"""Decides whether the study has a place, and which posts a newcomer gets in which order."""

from itertools import accumulate
from random import Random

from sarcdemo.annotation.study.platforms import Arrival
from sarcdemo.storage.annotations import design as designs
from sarcdemo.storage.annotations import participants, queue
from sarcdemo.storage.annotations.design import Design
from sarcdemo.storage.annotations.participants import Enrolment
from sarcdemo.storage.database import Database

# Posts are drawn from as many as this many rounds of people can complete. More would mix people better, but would
# leave more posts without a consensus if the study ends early.
ROUNDS_AHEAD = 3


def state(db: Database, design: Design) -> str:
    """Say how a newcomer finds the study. It is "busy" when it is full, but someone may yet leave."""
    if not design.is_open:
        return "closed"
    if _people_ahead(db, design) > 0 and designs.open_posts(db, design, 1):
        return "open"
    return "busy" if participants.working(db) else "full"


def draw(db: Database, design: Design, pseudonym: str, arrival: Arrival) -> Enrolment:
    """Choose a person's posts and checks, and shuffle them together from the study's seed and their pseudonym."""
    random = Random(f"{design.seed} {pseudonym}")
    known = [post.post_key for post in designs.gold_posts(db, design, "checks")]
    checks = random.sample(known, min(design.checks_per_person, len(known)))
    order = [*_posts(db, design, random), *checks]
    random.shuffle(order)
    practice = [post.post_key for post in designs.gold_posts(db, design, "practice")]
    return Enrolment(
        arrival.platform, arrival.platform_id, arrival.submission, design.consent, design.seed, practice, order, checks
    )


def _people_ahead(db: Database, design: Design) -> int:
    """Count the people to plan for: a few rounds of them, or the places that are left."""
    ahead = ROUNDS_AHEAD * queue.wanted(db)["wanted"]
    return min(ahead, design.places - participants.counted(db) - participants.working(db)) if design.places else ahead


def _posts(db: Database, design: Design, random: Random) -> list[str]:
    """Take the posts that lack the most reviews, which completes them all with the fewest people."""
    size = design.posts_per_person
    affordable = size * max(_people_ahead(db, design), 1)
    needs = designs.open_posts(db, design, affordable)
    within = sum(total <= affordable for total in accumulate(need.reviews for need in needs))
    first = sorted(random.sample(needs[:within], within), key=lambda need: -need.reviews)
    posts = [need.post_key for need in (*first, *needs[within:])][:size]
    # Everyone is paid the same, so the last people's sets are filled up with posts that have their reviews.
    return posts if len(posts) == size else posts + designs.covered_posts(db, design, size - len(posts))
