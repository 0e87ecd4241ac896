"""The Text tab."""

from sarcdemo.ui.widgets import comparing

EXAMPLES = (
    "Oh good, another meeting that could have been an email.",
    "Thanks for fixing the printer, you saved my morning.",
    "I love it when the bus leaves early.",
    "The soup was cold and we waited an hour for it.",
    "Area man finishes to-do list by deleting it",
)


def build() -> None:
    comparing.form("text", EXAMPLES)
