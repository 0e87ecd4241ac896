"""The prompting modes. A new one is a module here, and an entry in MODES."""

from sarcdemo.core.modes import contradiction, cot, headline, label_only, pragmatic
from sarcdemo.core.modes.mode import Mode
from sarcdemo.errors import unknown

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


def mode_named(name: str | Mode) -> Mode:
    """Look a mode up by its name. A Mode is returned as it is."""
    if isinstance(name, Mode):
        return name
    if name not in MODES:
        raise unknown("mode", name, MODES)
    return MODES[name]
