"""Changing the default detector, and changing it back. No checkpoint is touched."""

from sarcdemo.detectors import registry
from sarcdemo.detectors.trained import TrainedDetector
from sarcdemo.errors import InputError
from sarcdemo.settings import home, settings, settings_after
from sarcdemo.settings.promotions import Promotion, read_promotions, write_promotions


def promote(name: str) -> None:
    detector = registry.load(name)
    if name != settings().default_detector:
        parent = detector.checkpoint.manifest.recipe.get("parent") if isinstance(detector, TrainedDetector) else None
        write_promotions(home(), [*read_promotions(home()), Promotion(detector=name, replaces=parent)])


def previous() -> str | None:
    """The default that `go_back` would restore."""
    promotions = read_promotions(home())
    return settings_after(promotions[:-1]).default_detector if promotions else None


def go_back() -> None:
    if previous() is None:
        raise InputError(f"The default has not been changed: it is {settings().default_detector}.")
    write_promotions(home(), read_promotions(home())[:-1])
