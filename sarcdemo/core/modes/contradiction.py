"""`contradiction`: the model compares a post's surface sentiment with its writer's real intent (Yao et al., 2024)."""

from sarcdemo.core.modes.mode import ANSWER_LINE, REASONING_TOKENS, TASK, Mode, Template

CONTRADICTION = Mode(
    "contradiction",
    "Contradiction",
    "compares tone and intent",
    Template(
        f"{TASK} Take three steps, in one short sentence each. "
        'After "Surface:", name the sentiment that the words show. '
        'After "Intent:", say what the writer really means. '
        f'After "Comparison:", say whether the two contradict each other. {ANSWER_LINE}',
        cue="Steps:",
    ),
    reasons=True,
    new_tokens=REASONING_TOKENS,
)
