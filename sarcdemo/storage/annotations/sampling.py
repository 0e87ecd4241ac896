"""Works out how each post came to be reviewed. Only posts that were sampled at random can train or judge a model."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import Final, NamedTuple

from sqlite_utils import Database

from sarcdemo.storage.annotations import queue
from sarcdemo.storage.annotations.derived import LABEL
from sarcdemo.storage.annotations.events import IN_ORDER
from sarcdemo.storage.annotations.participants import COUNTS
from sarcdemo.storage.annotations.schema import STORE

RANDOM: Final = "random"
FLAG: Final = "flag"
SCORE: Final = "score"  # chosen, or moved up the queue, by a model's score or verdict
OTHER: Final = "other"
SAMPLINGS = (RANDOM, FLAG, SCORE, OTHER)  # a post that came in several ways counts as the first of them
NO_SOURCE = "no_source"  # marks a record that is a flag only by default, so it can be imported again as a review
FINISHED_SHARE = 0.9  # of a queued file; after that, the order of its review hardly matters


class _Step(NamedTuple):
    post_key: str
    source: str
    origin: str
    has_verdicts: bool
    details: str


def of_posts() -> dict[str, str]:
    """Give the sampling of every post, by its key."""
    query = f"""SELECT post_key, source, origin, said != '', details FROM events AS e
                WHERE source IN ('enqueue', 'flag', 'review', 'adjudication') AND {COUNTS}
                ORDER BY post_key, {IN_ORDER}"""
    found, files = {}, defaultdict[str, set[str]](set)
    with STORE.reading() as db:
        for post_key, rows in groupby(map(_Step._make, db.execute(query)), key=lambda step: step.post_key):
            steps = list(rows)
            found[post_key] = _sampling(steps)
            for step in filter(_is_from_whole_file, steps):
                files[step.origin].add(post_key)
        decided = _decided(db)
    for posts in files.values():
        if len(posts & decided) >= FINISHED_SHARE * len(posts):
            found |= dict.fromkeys(posts, RANDOM)
    return found


def _sampling(steps: Iterable[_Step]) -> str:
    """Take an event's own word, and otherwise judge a review by what came before it."""
    ways: set[str] = set()
    default = OTHER
    for step in steps:
        details = json.loads(step.details)
        if stated := details.get("sampling"):
            ways.add(stated)
        elif details.get(NO_SOURCE):
            default = FLAG
        elif step.source == "flag":
            ways.add(FLAG)
        elif step.source == "enqueue":
            ways |= {SCORE} if step.has_verdicts else set()
        elif FLAG not in ways and (details.get("imported") or (step.source == "review" and not ways)):
            ways.add(RANDOM)
    return next((each for each in SAMPLINGS if each in ways), default)


def _is_from_whole_file(step: _Step) -> bool:
    """Tell a queued file from a benchmark's errors, which always come with verdicts."""
    return step.source == "enqueue" and (not step.has_verdicts or "whole_file" in json.loads(step.details))


def _decided(db: Database) -> set[str]:
    return {key for (key,) in db.execute(f"SELECT post_key FROM posts WHERE {LABEL} != ''", queue.wanted(db))}
