"""The Text tab."""

from sarcdemo.core import Post
from sarcdemo.ui.widgets import comparing

EXAMPLES = (
    Post("Oh good, another meeting that could have been an email."),
    Post("I love it when the bus leaves early."),
    Post("The soup was cold and we waited an hour for it."),
    Post("Area man finishes to-do list by deleting it"),
    Post("Great, thanks a lot.", context=("I fixed the bug for you.",)),
    Post("Great, thanks a lot.", context=("I deleted your thesis.",)),
)


def build() -> None:
    comparing.form("text", EXAMPLES)
