"""The built-in prompting modes. A new one is a module here, and an entry in MODES."""

from sarcdemo.core.modes import contradiction, cot, headline, label_only, pragmatic

MODES = {
    mode.name: mode
    for mode in (
        label_only.ZERO_SHOT,
        label_only.FEW_SHOT,
        cot.COT,
        contradiction.CONTRADICTION,
        pragmatic.PRAGMATIC,
        headline.HEADLINE,
    )
}
DEFAULT_MODE = label_only.ZERO_SHOT.name
