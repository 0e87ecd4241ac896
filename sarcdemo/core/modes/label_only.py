"""`zero-shot` and `few-shot`: the model replies with a label alone."""

from sarcdemo.core.modes.mode import TASK, Mode, Template

# Chat models open a reply with a capital whatever they are asked, and only the spelling given here is scored.
_PROMPT = Template(
    f"{TASK} Reply with the label only: Sarcastic or Non-sarcastic.", labels=("Sarcastic", "Non-sarcastic")
)

ZERO_SHOT = Mode("zero-shot", "Zero-shot", "just asked", _PROMPT)
FEW_SHOT = Mode(
    "few-shot", "Few-shot", "shown similar posts", _PROMPT, takes_demonstrations=True, without_demonstrations=ZERO_SHOT
)
