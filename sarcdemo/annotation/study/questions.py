"""What a participant can be asked about a post, beside its label."""

from collections.abc import Collection, Mapping

from sarcdemo.annotation.checks import MAX_NOTE_CHARACTERS, check_words
from sarcdemo.core import SARCASTIC
from sarcdemo.errors import InputError
from sarcdemo.storage.annotations.events import ANNOTATION_LABELS

# By name, as a paper describes them.
QUESTIONS = {
    "rating": "a rating from 1 (not at all sarcastic) to 5 (very sarcastic)",
    "reason": "the main reason for the label",
    "rewording": "a sincere rewording of each post judged sarcastic",
}
RATINGS = ("1", "2", "3", "4", "5")
REASONS = {
    "opposite": "It says the opposite of what it means",
    "exaggeration": "Exaggeration",
    "understatement": "Understatement",
    "rhetorical-question": "A rhetorical question",
    "as-written": "It is meant as written",
    "needs-context": "It needs more context",
    "other": "Something else",
}


def label_in(form: Mapping[str, str]) -> str:
    return _chosen(form, "label", ANNOTATION_LABELS, "Choose whether the post is sarcastic.")


def answers_in(form: Mapping[str, str], asked: Collection[str]) -> dict[str, str]:
    """Read the answers to the questions that were asked, by their columns in an export."""
    answers = {}
    if "rating" in asked:
        answers["study_rating"] = _chosen(form, "rating", RATINGS, "Choose a rating from 1 to 5.")
    if "reason" in asked:
        answers["study_reason"] = _chosen(form, "reason", REASONS, "Choose the main reason for your answer.")
    if "rewording" in asked and label_in(form) == SARCASTIC:
        typed = form.get("rewording", "").replace("\r\n", "\n").strip()
        if not typed:
            raise InputError("Write what the post would say without sarcasm.")
        answers["study_rewording"] = check_words("rewording", typed, MAX_NOTE_CHARACTERS)
    return answers


def _chosen(form: Mapping[str, str], name: str, choices: Collection[str], problem: str) -> str:
    if form.get(name) not in choices:
        raise InputError(problem)
    return form[name]
