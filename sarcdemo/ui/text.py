"""The Text tab."""

from sarcdemo.ui import comparing

EXAMPLES = (
    "Oh good, another meeting that could have been an email.",
    "Thanks for staying late to fix the printer, you saved my morning.",
    "Love it when the train leaves early for the first time ever, just as I reach the platform.",
    "The soup was cold and we waited an hour for it.",
    "Area man heroically finishes entire to-do list by deleting it",
)


def build() -> None:
    comparing.form("text", EXAMPLES)
