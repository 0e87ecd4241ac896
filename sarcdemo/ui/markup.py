"""HTML that is safe by default: whatever is not already `Markup` is escaped on its way in.

    html("<p>{} said {}</p>", name, text)        # never an f-string
    notice("Saved.", "success") + table(["Detector", "F1"], rows)
    render("job.html", job=job)                  # a Jinja template in server/, widgets/, tabs/ or participant/
    panel()                                      # the gr.HTML to show it in

base.css has the tokens (--sd-text, -muted, -line, -surface, -sunken, -accent, -sarcastic, -sincere, -unsure, -danger,
-success, the last six also as -NAME-soft; -radius; all follow dark mode) and these classes: sd-card, sd-stack, sd-row,
sd-title, sd-lead, sd-muted, sd-post, sd-pre, sd-tag, sd-button (+ primary, quiet), sd-table, sd-scroll, sd-empty,
sd-field, sd-choice, sd-unseen (for screen readers), kbd, and owner-only or visitor-only
(hidden from the other, which is no protection).
"""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

import gradio as gr
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from sarcdemo.core import SARCASTIC, Picture, Prediction

FOLDER = Path(__file__).parent
STATUS_WORDS = {
    "unparsed": "No clear answer",
    "refused": "Refused",
    "truncated": "Reply truncated",
    "unsupported": "Cannot judge this",
    "error": "Failed",
}


def html(template: str, *values: object, **named: object) -> Markup:
    return Markup(template).format(*values, **named)


def join(parts: Iterable[object], separator: str = "") -> Markup:
    return escape(separator).join(escape(part) for part in parts)


def render(template: str, **values: Any) -> Markup:
    return Markup(_templates().get_template(template).render(values))


@cache
def _templates() -> Environment:
    loader = FileSystemLoader([FOLDER / part for part in ("server", "widgets", "tabs", "participant")])
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals.update(notice=notice, chip=chip, bar=bar, picture=picture, percent=percent, tone=tone)
    templates.filters["with_code"] = with_code
    return templates


def panel(value: str = "", **options: Any) -> gr.HTML:
    """A gr.HTML without Gradio's prose styles and click event."""
    return gr.HTML(str(value), **{"apply_default_css": False, "js_on_load": None} | options)


def notice(text: object, kind: Literal["info", "success", "warning", "error"] = "info") -> Markup:
    role = "alert" if kind == "error" else "status"
    return html('<div class="sd-notice {}" role="{}"><div>{}</div></div>', kind, role, text)


def with_code(text: str) -> Markup:
    """Mark up the parts of a message that stand between backticks as code."""
    return join(html("<code>{}</code>", part) if at % 2 else part for at, part in enumerate(text.split("`")))


def heading(title: str, lead: object = "") -> Markup:
    return html('<h2 class="sd-title">{}</h2>', title) + (html('<p class="sd-lead">{}</p>', lead) if lead else "")


def table(headings: Sequence[object], rows: Iterable[Sequence[object]], caption: object = "") -> Markup:
    """Draw a table that scrolls sideways on a phone. None is an empty cell."""
    head = join(html('<th scope="col">{}</th>', each) for each in headings)
    body = join(
        html("<tr>{}</tr>", join(html("<td>{}</td>", "" if cell is None else cell) for cell in row)) for row in rows
    )
    return html(
        '<div class="sd-scroll" tabindex="0"><table class="sd-table">{}<thead><tr>{}</tr></thead>'
        "<tbody>{}</tbody></table></div>",
        html("<caption>{}</caption>", caption) if caption else "",
        head,
        body,
    )


def percent(share: float) -> str:
    """Format a share as a percentage, never rounding it to 0% or 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def tone(prediction: Prediction) -> str:
    if prediction.label is None:
        return "none"
    return "unsure" if prediction.unsure else "sarcastic" if prediction.label == SARCASTIC else "sincere"


def chip(answer: Prediction | str) -> Markup:
    """A verdict or a label, told by word, shape and colour."""
    if isinstance(answer, str):
        shade = {"sarcastic": "sarcastic", "non-sarcastic": "sincere"}.get(answer, "unsure")
    elif (shade := tone(answer)) == "none":
        return html('<span class="sd-chip none">{}</span>', STATUS_WORDS[answer.status])
    words = {"sarcastic": "Sarcastic", "sincere": "Not sarcastic", "unsure": "Unsure"}
    return html('<span class="sd-chip {}">{}</span>', shade, words[shade])


def bar(share: float, shade: str = "accent") -> Markup:
    """Draw a bar for a figure that is also given in words. `shade` names a colour token."""
    return html(
        '<span class="sd-bar" aria-hidden="true"><span style="width:{:.1%};background:var(--sd-{})"></span></span>',
        share,
        shade,
    )


def picture(shown: Picture, alt: str = "The post's picture", max_side: int = 800) -> Markup:
    """Draw a picture inline, so that it is never a file that someone else could fetch."""
    from sarcdemo.data.pictures.loading import data_url

    return html('<img class="sd-picture" src="{}" alt="{}">', data_url(shown, max_side), alt)
