"""Draws the evidence behind a verdict: its prompt, reply, timing and word attributions."""

from collections.abc import Sequence

from sarcdemo.core import Verdict
from sarcdemo.ui.markup import Markup, render

SMALLEST_ATTRIBUTION = 0.01  # a word that moves the score by less is left plain


def show(verdict: Verdict) -> Markup:
    prediction = verdict.prediction
    seconds, extras = prediction.seconds, prediction.extras
    facts = [
        seconds is not None and (f"{seconds:.1f} s" if seconds >= 1 else f"{max(1, round(seconds * 1000))} ms"),
        prediction.input_tokens and f"{prediction.input_tokens:,} tokens read",
        prediction.output_tokens and f"{prediction.output_tokens:,} written",
        extras.get("served_by") and f"answered by {extras['served_by']}",
        extras.get("cut_off") and "its reasoning reached the length limit",
        extras.get("rejected_parameters") and f"the server refused {', '.join(extras['rejected_parameters'])}",
    ]
    return render("evidence.html", prediction=prediction, extras=extras, facts=list(filter(None, facts)))


def show_attributions(attributions: Sequence[tuple[str, float]]) -> Markup:
    strongest = max(SMALLEST_ATTRIBUTION, *(abs(weight) for _, weight in attributions))
    words = [
        (text, weight, abs(weight) / strongest if abs(weight) >= SMALLEST_ATTRIBUTION else 0)
        for text, weight in attributions
    ]
    return render("word_attributions.html", words=words)
