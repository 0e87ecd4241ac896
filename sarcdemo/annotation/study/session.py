"""Takes a participant through the study. Their place follows from their events, so a browser has to keep nothing."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from itertools import dropwhile, islice
from typing import Any, NamedTuple

from sarcdemo.annotation.study import assignment, planning, questions
from sarcdemo.annotation.study.platforms import Arrival
from sarcdemo.errors import InputError
from sarcdemo.storage import backup, pictures
from sarcdemo.storage.annotations import design as designs
from sarcdemo.storage.annotations import log, participants, queue
from sarcdemo.storage.annotations.design import Design
from sarcdemo.storage.annotations.events import Annotator, Event, EventSource
from sarcdemo.storage.annotations.participants import FINISH, Enrolment, Participant
from sarcdemo.storage.annotations.queue import Task
from sarcdemo.storage.annotations.schema import STORE
from sarcdemo.storage.database import Database

CONSENT = "consent"
ANSWERED = "You had already answered that post, perhaps in another tab, and your first answer stays."
OUT_OF_DATE = "That page was out of date, so its answer was not stored. Please go on from here."

Form = Mapping[str, str]


class Step(NamedTuple):
    kind: str  # guidelines, practice, feedback or post; a check is a post like any other
    number: int = 1
    of: int = 1
    post_key: str = ""

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.number}"


@dataclass(frozen=True)
class Screen:
    """All that a participant may be shown. Nothing in it tells a check from another post."""

    kind: str  # a step's kind, consent, done, or the reason why they cannot take part
    step: str = ""  # which the form sends back, so that an answer never lands on another post
    number: int = 0
    of: int = 0
    post: Task | None = None
    given: str = ""  # this and the next two are a practice post's feedback
    right: str = ""
    explanation: str = ""
    problem: str = ""


def visit(design: Design, arrival: Arrival, form: Form) -> Screen:
    """Store what the form holds, if it answers the person's next step, and return the screen that they are at."""
    pseudonym, problem = planning.pseudonym(design, arrival.platform_id), ""
    with backup.backed_up_write(), STORE.writing() as db:
        if not (person := participants.load(db, pseudonym)):
            if (state := "erased" if log.was_erased(db, pseudonym) else assignment.state(db, design)) != "open":
                return Screen(state)
            if form.get("step") != CONSENT:
                return Screen(CONSENT, CONSENT)
            if "decline" in form:
                return Screen("declined")
            _record(db, pseudonym, "enrolment", asdict(assignment.draw(db, design, pseudonym, arrival)))
        elif form.get("step", CONSENT) != CONSENT and not person.finish:
            try:
                _answer(db, design, person, form)
            except InputError as error:
                problem = str(error)
        return replace(_resume(db, pseudonym, arrival), problem=problem)


def preview(design: Design, form: Form) -> Screen:
    """Return the screen that follows a form's, and store nothing. It lets the lead try the study."""
    if not (last := form.get("step")):
        return Screen(CONSENT, CONSENT)
    if "decline" in form:
        return Screen("declined")
    with STORE.reading() as db:
        enrolment = assignment.draw(db, design, "preview", Arrival())
        steps: Iterable[Step] = _steps(enrolment)
        if last != CONSENT:
            steps = islice(dropwhile(lambda step: step.name != last, steps), 1, None)
        found = _first_shown(db, enrolment, steps)
        return _screen(db, *found, given=form.get("label", "")) if found else Screen("done")


def _steps(enrolment: Enrolment) -> Iterator[Step]:
    yield Step("guidelines", of=len(enrolment.order))
    for number, key in enumerate(enrolment.practice, 1):
        yield from (Step(kind, number, len(enrolment.practice), key) for kind in ("practice", "feedback"))
    for number, key in enumerate(enrolment.order, 1):
        yield Step("post", number, len(enrolment.order), key)


def _next(db: Database, person: Participant) -> tuple[Step, Task | None] | None:
    waiting = (step for step in _steps(person.enrolment) if step.name not in person.steps)
    return None if person.finish else _first_shown(db, person.enrolment, waiting)


def _first_shown(db: Database, enrolment: Enrolment, steps: Iterable[Step]) -> tuple[Step, Task | None] | None:
    """Find the first step that can be shown, with its post. A post may since have been erased, or lost its picture."""
    for step in steps:
        if not (key := step.post_key):
            return step, None
        is_gold = key in enrolment.checks or key in enrolment.practice
        post = queue.task_in(db, key) if (designs.gold if is_gold else designs.is_offered)(db, key) else None
        if post and (not post.picture or pictures.path_of(post.picture).exists()):
            return step, post
    return None


def _resume(db: Database, pseudonym: str, arrival: Arrival) -> Screen:
    person = participants.load(db, pseudonym)
    assert person
    if found := _next(db, person):
        practised = person.steps.get(found[0]._replace(kind="practice").name)
        return _screen(db, *found, given=practised.label if practised else "")
    if not person.finish:
        submission = arrival.submission or person.enrolment.submission
        _record(db, pseudonym, "progress", {"step": FINISH, "submission": submission})
    elif arrival.submission and person.finish.details["submission"] not in ("", arrival.submission):
        return Screen("repeat")  # with no code, which would claim a second payment
    return Screen("done")


def _screen(db: Database, step: Step, post: Task | None, given: str) -> Screen:
    screen = Screen(step.kind, step.name, step.number, step.of, post)
    if step.kind == "feedback" and (gold := designs.gold(db, step.post_key)):
        return replace(screen, given=given, right=gold.label, explanation=gold.note)
    return screen


def _answer(db: Database, design: Design, person: Participant, form: Form) -> None:
    if earlier := person.steps.get(form["step"]):
        if earlier.label != form.get("label", ""):  # or else it is a double click, or a request that was sent again
            raise InputError(ANSWERED)
        return
    step, post = _next(db, person) or (None, None)
    if not step or step.name != form["step"]:
        raise InputError(OUT_OF_DATE)
    details: dict[str, Any] = {"step": step.name}
    if not post or step.kind == "feedback":
        _record(db, person.id, "progress", details)
        return
    label = questions.label_in(form)
    source: EventSource = "practice"
    if step.kind == "post":
        source = "check" if post.post_key in person.enrolment.checks else "review"
        seconds = max((datetime.now(UTC) - datetime.fromisoformat(person.active_at)).total_seconds(), 0)
        timing = {"study_position": str(step.number), "study_seconds": f"{seconds:.1f}"}
        details |= {"answers": timing | questions.answers_in(form, design.questions)}
        details |= queue.sampling_of(db, post.post_key)
    event = post.event(source, Annotator(person.id, person.id), label)
    log.append_in(db, [event.model_copy(update={"details": details})])


def _record(db: Database, pseudonym: str, source: EventSource, details: dict[str, Any]) -> None:
    log.append_in(db, [Event(source=source, annotator_id=pseudonym, annotator=pseudonym, details=details)])
