"""What Prolific and Mechanical Turk put in a study's address, and how a participant is sent back to them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from sarcdemo.storage.annotations.design import Design

PROLIFIC, MTURK = "Prolific", "Mechanical Turk"
OWN_PARAMETER = "participant"  # for people who are recruited elsewhere, or who type their id
PROLIFIC_QUERY = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?cc="
MTURK_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
MTURK_SITES = ("https://www.mturk.com", "https://workersandbox.mturk.com")
NEEDS_HTTPS = "Paid participants need a public address that starts with https://, such as a Space's."

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@+-]{0,99}")  # which a placeholder that was never filled in is not
# The parameter that names the person, the platform, and the parameter that names this attempt.
_PLATFORMS = (("prolific_pid", PROLIFIC, "session_id"), ("workerid", MTURK, "assignmentid"), (OWN_PARAMETER, "", ""))


@dataclass(frozen=True)
class Arrival:
    """Who has come, as far as the address says."""

    platform: str = ""
    platform_id: str = ""
    submission: str = ""
    submit_to: str = ""  # where Mechanical Turk's frame takes the finished assignment
    is_preview: bool = False  # a worker who has not accepted the task


def arrival(query: Iterable[tuple[str, str]]) -> Arrival:
    """Read an address's parameters. One can come twice, when a platform appends what the link already had."""
    given = [(name.casefold(), value.strip()) for name, value in query]
    ids = {name: value for name, value in given if _ID.fullmatch(value)}
    if ids.get("assignmentid") == MTURK_PREVIEW:
        return Arrival(MTURK, is_preview=True)
    site = dict(given).get("turksubmitto", "").rstrip("/")
    for person, platform, attempt in _PLATFORMS:
        if person in ids:
            is_framed = platform == MTURK and attempt in ids and site in MTURK_SITES
            return Arrival(platform, ids[person], ids.get(attempt, ""), f"{site}/mturk/externalSubmit" * is_framed)
    return Arrival()


def return_url(design: Design, platform: str) -> str:
    return design.return_url or (PROLIFIC_COMPLETION + design.completion_code if platform == PROLIFIC else "")


def links(design: Design, address: str) -> dict[str, str]:
    """Make the links to hand out, by whom they are for. `address` is where participants reach the page."""
    link = _link(design, address)
    return {PROLIFIC: f"{link}?{PROLIFIC_QUERY}", f"{MTURK}, or anyone else": link}


def preview_link(design: Design, address: str) -> str:
    return f"{_link(design, address)}?preview"


def _link(design: Design, address: str) -> str:
    return f"{address.rstrip('/')}/study/{design.key}"
