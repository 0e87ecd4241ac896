"""The lead's view of the paid study. No handler here is public."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from sarcdemo.annotation import erasing
from sarcdemo.annotation.study import gold, methods, pay_sheet, people, planning, platforms
from sarcdemo.errors import unknown
from sarcdemo.storage.annotations.design import Role
from sarcdemo.storage.annotations.participants import DECISIONS
from sarcdemo.ui import markup
from sarcdemo.ui.tabs.annotate import files
from sarcdemo.ui.widgets import reading

PEOPLE_SHOWN = 300
QUESTIONS = {"rating": "A rating from 1 to 5", "reason": "A reason", "rewording": "A sincere rewording"}
GOLD: dict[Role, tuple[str, str]] = {
    "checks": (
        "Attention checks",
        "A table of posts with a label that no careful reader would miss. They are mixed in unmarked, so choose posts "
        "that look like the rest.",
    ),
    "practice": (
        "Practice posts",
        "A table of a few posts with their labels. Participants are told the answer, and the text in the column "
        "“explanation” if there is one.",
    ),
}


def build() -> None:
    markup.panel('<sd-paid-study every="15"></sd-paid-study>')
    markup.panel('<sd-remote from="study_form" once></sd-remote>')
    for role, (title, lead) in GOLD.items():
        with gr.Column(elem_classes="sd-card"):
            markup.panel(markup.heading(title, f"{lead} A new file replaces the old one."))
            upload = gr.File(label=title, height=150, elem_id=f"annotate-upload-{role}", elem_classes=files.UPLOAD)
            inputs = [reading.TablePreview(upload, "votes").chosen, gr.State(role)]
            loaded = files.start_button(f"Use these {title.lower()}", study_gold, inputs, upload)
            loaded.then(None, js="() => { document.querySelector('sd-paid-study').load(); }")


def study_gold(chosen: reading.Chosen, role: Role, bar: gr.Progress = gr.Progress()) -> files.Outcome:  # noqa: B008
    return files.take(chosen, bar, partial(gold.load_file, role))


def study_overview(address: str) -> str:
    if not (design := planning.find()):
        return markup.render("annotate/paid_study.html", overview=None)
    reports = people.reports()
    return markup.render(
        "annotate/paid_study.html",
        overview=planning.overview(design),
        links=platforms.links(design, address),
        preview=platforms.preview_link(design, address),
        insecure="" if address.startswith("https://") else platforms.NEEDS_HTTPS,
        people=[each.record() for each in reports],
        people_shown=PEOPLE_SHOWN,
        methods=methods.paragraph(reports),
    )


def study_form() -> str:
    design = planning.find()
    limits = planning.TEXT_LIMITS | planning.RANGES
    values = {"design": design or planning.blank(), "exists": bool(design), "limits": limits, "questions": QUESTIONS}
    return markup.render("annotate/paid_study_form.html", **values)


def study_save(form: dict[str, Any]) -> str:
    existed = planning.find()
    planning.save(**{name: form.get(name) for name in (*planning.TEXT_LIMITS, *planning.RANGES, "questions")})
    return "Saved. People who have started keep their posts." if existed else "Created. Its link is above."


def study_set_open(_: str, state: str) -> str:
    return planning.set_open(state == "open")


def study_clear_gold(role: Role) -> str:
    return gold.clear(role).summary()


def study_decide(person: str, decision: Any) -> str:
    if decision not in DECISIONS:
        raise unknown("decision", str(decision)[:40], DECISIONS)
    return people.decide([person], decision)[0]


def study_find(given: str) -> str:
    return people.require(given).id


def study_erase(person: str) -> str:
    erasing.erase_person(people.require(person).id)
    return "The participant's id and answers are erased."


def study_pay_sheet() -> str:
    """Return the pay sheet as CSV text, so that no file with real ids stays on the server."""
    with tempfile.TemporaryDirectory() as scratch:
        pay_sheet.write(path := Path(scratch) / "pay-sheet.csv")
        return path.read_bytes().decode()


HANDLERS = (
    study_overview,
    study_form,
    study_save,
    study_set_open,
    study_clear_gold,
    study_decide,
    study_find,
    study_erase,
    study_pay_sheet,
)
