"""Blind review. Nothing here reads a verdict, a dataset's label or a vote, so none can reach the browser."""

from typing import Any

import gradio as gr

from sarcdemo.annotation import queue
from sarcdemo.annotation.flags import Annotator
from sarcdemo.annotation.study import planning
from sarcdemo.errors import InputError
from sarcdemo.storage import backup, pictures
from sarcdemo.ui import markup
from sarcdemo.ui.server.access import public, visitor_of
from sarcdemo.ui.server.annotators import annotator_of

SAVED = {"sarcastic": "Saved: sarcastic.", "non-sarcastic": "Saved: not sarcastic.", "unsure": "Saved: unsure."}
RESERVED = "These posts are reserved for a study. Use the link that you were sent, or sign in to review them here."
BACKUP_FAILING = " The backup is failing, so a restart could lose it: tell the study's lead."


@public
def annotate_review(action: str, post_key: str, name: str, request: gr.Request) -> dict[str, Any]:
    """Carry out one key (a label, skip, undo, or show for none), and answer with the person's next post.

    For undo, `post_key` is the reply's `last_answer`, so that a request that is sent twice undoes only one.
    """
    if not all(isinstance(each, str) for each in (action, post_key, name)):
        raise InputError("The action, the post's id and the name must be text.")
    visitor = visitor_of(request)
    # Or a participant could vote a second time here, and see which posts are not checks.
    if not (visitor.is_owner or visitor.signed_in or visitor.is_local) and (study := planning.find()) and study.is_open:
        raise InputError(RESERVED)
    person = annotator_of(request, name)
    try:
        said, refused = _act(action, post_key, person), False
    except InputError as error:
        said, refused = str(error), True
    task = queue.next_post(person)
    done, left = queue.progress(person.id)
    # A picture that a restore has not brought back must not hold up the queue: the post can still be skipped.
    image = pictures.load(task.picture) if task and task.picture and pictures.path_of(task.picture).exists() else None
    return {
        "post_key": task.post_key if task else "",
        "post": markup.render("annotate/post.html", task=task, image=image, done=done, left=left),
        "done": done,
        "left": left,
        "guidelines": queue.study().guidelines,
        "said": said,
        "refused": refused,
        "last_answer": queue.last_answer(person.id),
        "account": person.name if visitor.signed_in and not visitor.is_owner else "",
    }


def _act(action: str, post_key: str, person: Annotator) -> str:
    if action == "show":
        return ""
    if action == "undo":
        queue.undo_last(person, post_key)
        return "Your last answer is undone."
    if action == "skip":
        queue.skip(person, post_key)
        return "Skipped."
    queue.vote(person, post_key, action)
    return SAVED[action] + (BACKUP_FAILING if backup.status().error else "")
