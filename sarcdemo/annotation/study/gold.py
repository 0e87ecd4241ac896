"""Reads the study's gold posts from a file: its attention checks, or its practice posts."""

from dataclasses import dataclass
from pathlib import Path

from sarcdemo.annotation import sources
from sarcdemo.annotation.checks import MAX_NOTE_CHARACTERS, check_words
from sarcdemo.annotation.study import planning
from sarcdemo.data.read_options import DEFAULTS, Question, ReadOptions
from sarcdemo.errors import InputError
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import design as designs
from sarcdemo.storage.annotations import log
from sarcdemo.storage.annotations.design import Role
from sarcdemo.storage.annotations.events import UNSURE, Event
from sarcdemo.storage.annotations.schema import STORE

LIMITS: dict[Role, int] = {"checks": 500, "practice": 20}
NAMES: dict[Role, str] = {"checks": "attention check", "practice": "practice post"}
EXPLANATION = "explanation"  # the heading of the column that a practice post's feedback quotes


@dataclass(frozen=True)
class Loaded:
    role: Role
    posts: int
    notes: tuple[str, ...]  # how the file was read

    def summary(self) -> str:
        return f"The study now has {planning.counted(self.posts, NAMES[self.role])}."


def load_file(role: Role, path: Path, options: ReadOptions = DEFAULTS) -> Loaded:
    """Replace the checks or the practice posts. People who have started keep theirs, but get corrected answers."""
    design = planning.require()
    with sources.opened(path, options, labelled=True) as incoming:
        posts = _read(incoming, role, taken=design.practice if role == "checks" else design.checks)
        images = [incoming.picture(post.picture) for post in posts.values() if post.picture]
        notes = incoming.file.reading.lines()
    with backup.backed_up_write(), STORE.writing() as db:
        log.append_in(db, [post for key, post in posts.items() if _differs(post, designs.gold(db, key))], images)
        planning.save_in(db, **{role: tuple(posts)})
        if queued := sum(designs.is_offered(db, key) for key in posts):
            notes.append(f"Also in the queue: {queued:,}. Participants get those only as {NAMES[role]}s.")
    return Loaded(role, len(posts), tuple(notes))


def clear(role: Role) -> Loaded:
    planning.require()
    planning.save(**{role: ()})
    return Loaded(role, 0, ())


def _differs(post: Event, stored: Event | None) -> bool:
    return not stored or (post.label, post.note) != (stored.label, stored.note)


def _read(incoming: sources.IncomingFile, role: Role, taken: tuple[str, ...]) -> dict[str, Event]:
    file, posts = incoming.file, dict[str, Event]()
    if (explained := file.column(EXPLANATION)) and explained == file.text_column and not file.options.text_column:
        cause = f"{file.table.path.name} has no column of posts: {explained!r} is for the explanations."
        raise Question(cause, "Add one, or name it with --text-column.", "text_column")
    for row in incoming.rows():
        with row.named_in_errors(sources.NOTHING_ADDED):
            if (label := row.meaning()) == "skip":
                file.reading.skipped["no label"] += 1
                continue
            post, picture = incoming.checked(row)
            note = check_words("explanation", row.under(EXPLANATION).strip(), MAX_NOTE_CHARACTERS)
            event = Event(source="gold", text=post.text, context=post.context, picture=picture, label=label, note=note)
            if label == UNSURE and role == "checks":
                raise InputError("A check needs a clear answer, and this one is 'unsure'. Remove it.")
            if event.post_key in taken:
                raise InputError("A post cannot be both a check and practice, which shows its answer. Remove it.")
            if posts.setdefault(event.post_key, event).label != label:
                raise InputError("An earlier row gives this post another label. Keep one of them.")
            if len(posts) > LIMITS[role]:
                raise InputError(f"A study can have {LIMITS[role]} {NAMES[role]}s. Shorten the file.")
    if not posts:
        cause = f"No row of {file.table.path.name} has both a text and a label."
        raise Question(cause, "Fill them in, or choose another column with --label-column.", "label_column")
    return posts
