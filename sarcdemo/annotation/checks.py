"""The limits on what people type into an annotation."""

from sarcdemo.errors import InputError, unknown
from sarcdemo.storage.annotations.events import ANNOTATION_LABELS, Annotator

MAX_NAME_CHARACTERS = 100
MAX_NOTE_CHARACTERS = 2_000


def check_words(what: str, words: object, limit: int) -> str:
    if not isinstance(words, str):
        raise InputError(f"The {what} must be text, not {type(words).__name__}.")
    if len(words) > limit:
        raise InputError(f"The {what} has {len(words):,} characters; the limit is {limit:,}. Shorten it.")
    try:
        words.encode()
    except UnicodeEncodeError:
        raise InputError(f"The {what} holds bytes that are not valid Unicode. Send it as UTF-8.") from None
    return words


def check_label(label: object) -> str:
    if label not in ANNOTATION_LABELS:
        raise unknown("label", str(label)[:50], ANNOTATION_LABELS)
    return str(label)


def check_annotator(annotator: Annotator) -> Annotator:
    if not check_words("annotator's id", annotator.id, 200):
        raise InputError("The annotator has no id. Reload the page.")
    return Annotator(annotator.id, check_words("name", annotator.name, MAX_NAME_CHARACTERS).strip())
