"""The `cue` detector."""

from sarcdemo.core import Detector, Options
from sarcdemo.errors import UnavailableError


def listed() -> list[str]:
    return ["cue"]


def build(name: str, options: Options) -> Detector:
    raise UnavailableError("CLIP is not set up.")
