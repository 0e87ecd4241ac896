"""Sets up a paid study, and takes part in it without a server."""

import json
from pathlib import Path

from sarcdemo.annotation import queue
from sarcdemo.annotation.study import gold, planning, session
from sarcdemo.annotation.study.platforms import PROLIFIC, Arrival
from tests.support.annotating import NO, YES, enqueue

CHECKS = {"Oh joy, a check": YES, "A plain check": NO}
PRACTICE = {"Lovely, practice": YES}


def truth(text):
    """The right label: posts with an odd number are sarcastic."""
    return (CHECKS | PRACTICE).get(text) or (YES if int(text.split()[-1]) % 2 else NO)


def wrong(text):
    return NO if truth(text) == YES else YES


def set_gold(role, labels):
    Path("gold.json").write_text(json.dumps([{"text": text, "label": label} for text, label in labels.items()]))
    return gold.load_file(role, Path("gold.json"))


def set_up(posts, votes, each, **settings):
    enqueue(*(f"Comment {number}" for number in range(posts)))
    queue.set_votes_per_post(votes)
    planning.save(consent="I agree.", posts_per_person=each, **settings)
    set_gold("checks", CHECKS)
    set_gold("practice", PRACTICE)
    return planning.require()


def visit(name, submission="", **form):
    return session.visit(planning.require(), Arrival(PROLIFIC, name, submission), form)


def answer(name, label, **form):
    """Send the form of the screen that the person is at."""
    return visit(name, step=visit(name).step, label=label, **form)


def take_part(name, judge=truth, posts=None, submission="", **form):
    """Go on until the end, or until this many posts and checks are answered. Returns their texts."""
    texts, screen = [], visit(name, submission)
    while screen.step and not (screen.kind == "post" and len(texts) == posts):
        assert not screen.problem
        texts += [screen.post.text] if screen.kind == "post" else []
        screen = visit(name, submission, step=screen.step, label=judge(screen.post.text) if screen.post else "", **form)
    return texts
