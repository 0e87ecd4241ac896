"""The handlers behind the study lead's views. None is public."""

import json
from dataclasses import fields
from itertools import islice
from typing import Any

import gradio as gr

from sarcdemo.annotation import agreement, consensus, erasing, queue
from sarcdemo.annotation.columns import FileRows
from sarcdemo.annotation.flags import KINDS
from sarcdemo.settings import on_space
from sarcdemo.storage import backup, pictures
from sarcdemo.storage.annotations import views
from sarcdemo.storage.annotations.consensus import event_rows
from sarcdemo.storage.annotations.events import model_name
from sarcdemo.storage.annotations.queue import task
from sarcdemo.ui import markup
from sarcdemo.ui.server.annotators import annotator_of, captions

EVENTS_SHOWN = 30
PEOPLE_SHOWN = 200
STATES = {
    "disputed": "Disputed",
    "agreed": "Agreed",
    "settled": "Settled by the lead",
    "incomplete": "Too few votes",
    "unlabelled": "No label yet",
}
LABELS = {"sarcastic": "Sarcastic", "non-sarcastic": "Not sarcastic", "unsure": "Unsure"}
SOURCES = {"flag": "Flag", "review": "Review", "adjudication": "Ruling"}


def annotate_backup() -> str:
    return markup.render("annotate/backup.html", status=backup.status(), on_space=on_space())


def annotate_held() -> str:
    return markup.render("annotate/held.html", count=views.held_count())


def annotate_filters() -> str:
    people = captions(views.people()[:PEOPLE_SHOWN])
    choices = [
        ("state", "State", STATES),
        ("label", "Consensus", LABELS),
        ("source", "Has a", SOURCES),
        ("kind", "Kind of error", KINDS),
        ("annotator_id", "Person", people),
    ]
    return markup.render("annotate/filters.html", choices=choices)


def annotate_search(form: dict[str, Any], page: int) -> str:
    given: dict[str, Any] = {part.name: form[part.name] for part in fields(views.Filter) if form.get(part.name)}
    wanted = views.Filter(**given)
    total, posts = views.search(wanted, page := max(page, 0))
    if total and not posts:  # the last page has just been emptied
        total, posts = views.search(wanted, page := (total - 1) // views.PAGE_SIZE)
    return markup.render(
        "annotate/posts.html",
        posts=[post | _history(post["post_key"]) for post in posts],
        total=total,
        page=page,
        first=page * views.PAGE_SIZE + 1,
        filtered=bool(given),
        words=STATES | SOURCES | KINDS,
        labels=LABELS,
    )


def _history(post_key: str) -> dict[str, Any]:
    events = list(islice((row for row in event_rows(post_key) if row["source"] != "undo"), EVENTS_SHOWN + 1))
    verdicts = (each for row in events for each in json.loads(row["predictions"]) if each.get("label"))
    said = {model_name(each["detector"], each.get("mode")): each["label"] for each in verdicts}
    cells = FileRows(post_key).of_post(post_key)
    return {"events": events[:EVENTS_SHOWN], "more": len(events) > EVENTS_SHOWN, "said": said, "cells": cells}


def annotate_picture(post_key: str) -> str:
    """Draw a post's picture. The page asks for each apart, so that shrinking them never holds up the list."""
    post = task(post_key)
    return markup.picture(pictures.load(post.picture), max_side=600) if post and post.picture else ""


def annotate_settle(post_key: str, label: str, request: gr.Request) -> str:
    consensus.settle(post_key, label, annotator_of(request))
    return f"Settled as {LABELS[label].lower()}."


def annotate_approve(post_key: str) -> str:
    queue.approve(post_key)
    return "Approved. Reviewers will be shown the post."


def annotate_erase_post(post_key: str) -> str:
    replies = erasing.note_on_replies(post_key)
    erasing.erase_post(post_key)
    return f"The post and its annotations are erased. {replies}".strip()


def annotate_erase_person(annotator_id: str) -> str:
    erasing.erase_person(annotator_id)
    return "The person's annotations are erased."


def annotate_agreement() -> str:
    stats = agreement.stats()
    used = {kind for counts in stats["model_errors"].values() for kind in counts}
    kinds = {kind: words for kind, words in (KINDS | {agreement.NO_KIND: "No kind given"}).items() if kind in used}
    names = captions(stats["annotators"][:PEOPLE_SHOWN])
    return markup.render("annotate/agreement.html", stats=stats, kinds=kinds, names=names, people_shown=PEOPLE_SHOWN)


def annotate_study() -> str:
    limits = {"characters": queue.MAX_GUIDELINE_CHARACTERS, "votes": queue.MAX_VOTES_PER_POST}
    return markup.render("annotate/study.html", study=queue.study(), limits=limits)


def annotate_save_study(guidelines: str, votes_per_post: int) -> str:
    queue.set_study(guidelines, votes_per_post)
    return "Saved. Reviewers see it with their next post."


HANDLERS = (
    annotate_backup,
    annotate_held,
    annotate_filters,
    annotate_search,
    annotate_picture,
    annotate_settle,
    annotate_approve,
    annotate_erase_post,
    annotate_erase_person,
    annotate_agreement,
    annotate_study,
    annotate_save_study,
)
