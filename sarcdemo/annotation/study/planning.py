"""Creates the study, changes it, and tells its lead where it stands."""

import hmac
import math
import re
import secrets
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from sarcdemo.annotation.checks import check_words
from sarcdemo.annotation.study import assignment
from sarcdemo.annotation.study.questions import QUESTIONS
from sarcdemo.errors import InputError, unknown
from sarcdemo.settings import settings
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import design as designs
from sarcdemo.storage.annotations import log, participants
from sarcdemo.storage.annotations.design import Design
from sarcdemo.storage.annotations.events import Event
from sarcdemo.storage.annotations.schema import STORE
from sarcdemo.storage.database import Database

NO_STUDY = "There is no study yet. Create it with `sarcdemo study create`, or under “Paid study” on the Annotate tab."
TEXT_LIMITS = {"title": 200, "consent": 20_000, "completion_code": 100, "return_url": 2_000}
RANGES = {"posts_per_person": (1, 1_000), "checks_per_person": (0, 100), "places": (0, 100_000), "seed": (0, 2**32 - 1)}
WORDS = {
    "title": "title",
    "consent": "consent text",
    "completion_code": "completion code",
    "return_url": "return address",
    "posts_per_person": "number of posts for each person",
    "checks_per_person": "number of checks for each person",
    "places": "number of places",
    "seed": "seed",
}


@dataclass(frozen=True)
class Overview:
    design: Design
    state: str  # open, closed, full or busy, as a newcomer finds it
    posts: int
    people_needed: int  # for every post to have its votes, with those who are working now
    checks: list[Event]
    practice: list[Event]

    def lines(self) -> list[str]:
        if not self.posts and self.design.is_open:
            return ["The study is not ready. Add a file of posts to the review queue."]
        design, checks = self.design, min(self.design.checks_per_person, len(self.checks))
        state = {"busy": "full until someone finishes or leaves"}
        places = f" It has {counted(design.places, 'place')}." if design.places else ""
        return [
            f"The study is {state.get(self.state, self.state)}.{places} To complete its {counted(self.posts, 'post')}, "
            f"{counted(self.people_needed, 'more person', 'more people')} must finish.",
            f"Each person gets {counted(len(self.practice), 'practice post')}, then "
            f"{counted(min(design.posts_per_person, self.posts), 'post')} and {counted(checks, 'attention check')}.",
        ]

    def warnings(self) -> list[str]:
        target = backup.status().target
        found = {
            "No posts are queued, so nobody can start.": not self.posts,
            "There are no attention checks, so careless people will be hard to find.": not self.checks,
            "There is no backup, so the answers and the pay sheet are on this machine alone.": not target,
            f"The backup in {target} holds the participants' real ids, so that the pay sheet survives a restore. "
            "Whoever can read the backup can read them.": bool(target),
            "A participant who shortens the link reaches the main page and its models. To prevent that, set "
            "`require_sign_in`; the study's link works without signing in.": not settings().sharing.require_sign_in,
        }
        return [warning for warning, applies in found.items() if applies]


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or f'{one}s'}"


def find() -> Design | None:
    backup.restore()
    with STORE.reading() as db:
        return designs.current(db)


def require() -> Design:
    backup.require_restored()
    if not (design := find()):
        raise InputError(NO_STUDY)
    return design


def blank() -> Design:
    """Make a design with new secrets, and the defaults."""
    return Design(secrets.token_hex(12), secrets.token_hex(32), secrets.token_hex(4).upper())


def save(**changes: Any) -> Design:
    """Change some of the study's settings, and create it if there is none."""
    backup.require_restored()  # or a second study would take the place of the one in the backup
    with backup.backed_up_write(), STORE.writing() as db:
        return save_in(db, **changes)


def save_in(db: Database, **changes: Any) -> Design:
    before = designs.current(db)
    design = _checked(replace(before or blank(), **changes))
    if design != before:
        log.append_in(db, [Event(source="design", details=asdict(design))])
    return design


def set_open(is_open: bool) -> str:
    """Open or close the study to newcomers, and say so."""
    require()
    save(is_open=is_open)
    return "The study admits people again." if is_open else "The study is closed. Whoever has started can still finish."


def overview(design: Design) -> Overview:
    with STORE.reading() as db:
        posts, missing, most = designs.missing_reviews(db, design)
        needed = max(math.ceil(missing / design.posts_per_person), most)
        checks, practice = designs.gold_posts(db, design, "checks"), designs.gold_posts(db, design, "practice")
        return Overview(design, assignment.state(db, design), posts, needed, checks, practice)


def pseudonym(design: Design, platform_id: str) -> str:
    """Derive the name that stands for a platform's id. Without the salt, nobody can test a guess against it."""
    hashed = hmac.new(design.salt.encode(), platform_id.strip().casefold().encode(errors="replace"), "sha256")
    return participants.PREFIX + hashed.hexdigest()[:12]


def _checked(design: Design) -> Design:
    texts: dict[str, Any] = {
        name: check_words(WORDS[name], getattr(design, name), limit).strip() for name, limit in TEXT_LIMITS.items()
    }
    for name in ("consent", "title", "completion_code"):
        if not texts[name]:
            raise InputError(f"The study needs a {WORDS[name]}, and it is empty.")
    for name, (least, most) in RANGES.items():
        if type(number := getattr(design, name)) is not int or not least <= number <= most:
            raise InputError(f"The {WORDS[name]} must be a whole number from {least:,} to {most:,}.")
    if not re.fullmatch(r"[\w-]+", texts["completion_code"], re.ASCII):
        raise InputError("The completion code may hold only letters, digits and hyphens. Give an address separately.")
    if texts["return_url"] and not is_web_address(texts["return_url"]):
        raise InputError("The return address must be a whole web address, starting with https://.")
    if strange := [name for name in design.questions if name not in QUESTIONS]:
        raise unknown("question", str(strange[0])[:40], QUESTIONS)
    return replace(design, **texts, questions=tuple(name for name in QUESTIONS if name in design.questions))


def is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)
