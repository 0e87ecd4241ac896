"""Writes the pay sheet, which is the only export with the participants' real ids."""

from pathlib import Path
from typing import Any

from sarcdemo.annotation.study import people, planning
from sarcdemo.data import tables
from sarcdemo.storage import backup
from sarcdemo.storage.annotations.events import Event

COLUMNS = (
    *("participant_id", "platform", "submission", "pseudonym", "status", "set_aside", "started_at", "finished_at"),
    *("minutes", "posts", "posts_assigned", "checks_passed", "checks_answered", "passed", "failed", "concerns"),
)
QUOTED_CHARACTERS = 60  # of a check, to tell which it was


def write(path: Path) -> int:
    """Write a row for each participant, in the order in which they started, and return how many there are."""
    tables.check_output(path := path.expanduser())
    backup.require_restored(path)
    planning.require()
    rows = [_row(each) for each in sorted(people.reports(), key=lambda each: each.person.started_at)]
    tables.write(path, COLUMNS, ([row[name] for name in COLUMNS] for row in rows))
    return len(rows)


def _row(report: people.Report) -> dict[str, Any]:
    person, finish = report.person, report.person.finish
    return report.record() | {
        "participant_id": person.enrolment.platform_id,
        "platform": person.enrolment.platform,
        "submission": finish.details["submission"] if finish else person.enrolment.submission,
        "pseudonym": person.id,
        "started_at": person.started_at,
        "finished_at": finish.created_at if finish else "",
        "passed": _quoted(report.passed),
        "failed": _quoted(report.failed),
        "concerns": ", ".join(report.concerns),
    }


def _quoted(checks: list[Event]) -> str:
    texts = sorted(" ".join(each.text.split()) or each.post_key for each in checks)
    return " | ".join(text[:QUOTED_CHARACTERS] + "…" * (len(text) > QUOTED_CHARACTERS) for text in texts)
