"""`pragmatic`: one call analyses what the writer implies, and a second reviews that and decides (Lee et al., 2024)."""

from sarcdemo.core.modes.mode import ANSWER_LINE, REASONING_TOKENS, TASK, Mode, Template

_ANALYSIS = Template(
    "Analyse a post, in one short sentence for each question. What does its writer imply? "
    "What do they really think? Are they pretending to think something else?",
    cue="Analysis:",
)
_REVIEW = Template(
    "Review your analysis in a few sentences. Check what the post implies, what it takes for granted, its writer's "
    f"intent, its polarity, and its literal against its implied meaning. {TASK} {ANSWER_LINE}",
    cue="Review:",
)

PRAGMATIC = Mode(
    "pragmatic",
    "Pragmatic",
    "analyses, then reviews",
    _REVIEW,
    first_calls=(_ANALYSIS,),
    reasons=True,
    new_tokens=REASONING_TOKENS,
)
