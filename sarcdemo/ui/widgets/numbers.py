"""A field for a number that may be left empty. A gr.Number starts at 0, which as a cap lets nothing run."""

import math

import gradio as gr

from sarcdemo.errors import InputError


def field(label: str, if_empty: str, info: str | None = None) -> gr.Textbox:
    return gr.Textbox(label=label, placeholder=if_empty, info=info, max_lines=1)


def whole(typed: str | None, what: str, least: int = 1) -> int | None:
    if not (text := (typed or "").strip()):
        return None
    if not (text.isdecimal() and len(text) < 16 and int(text) >= least):
        raise InputError(f"For {what}, type a whole number of at least {least} in plain digits, or leave it empty.")
    return int(text)


def dollars(typed: str | None) -> float | None:
    if not (text := (typed or "").strip()):
        return None
    try:
        amount = float(text.removeprefix("$"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise InputError("For the cap in dollars, type an amount such as 2.50, or leave it empty.")
    return amount
