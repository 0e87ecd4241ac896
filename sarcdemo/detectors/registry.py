"""Turns a name into a detector."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from sarcdemo.core import Detector, DetectorInfo, Options
from sarcdemo.errors import InputError, SarcdemoError, unknown
from sarcdemo.runtime import checkpoint
from sarcdemo.settings import settings

# By the part of a name before its first slash. Each module has `build(name, options)` and `listed()`.
FAMILIES = {
    "cue": "cue",
    "hf": "prompted.local_family",
    "openai": "prompted.api_family",
    "anthropic": "prompted.api_family",
    "classifier": "classifier",
    "vote": "vote",
    "baseline": "baselines.trivial",
}
ENDPOINTS = "prompted.api_family"  # builds the names under [endpoints] in the settings

# By the `kind` in a checkpoint's manifest. Each module has `from_checkpoint(name, checkpoint)`.
CHECKPOINT_KINDS = {
    "lora": "trained",
    "full": "trained",
    "network": "trained",
    "cue": "cue",
}


def load(name: str, options: Options | None = None) -> Detector:
    """Cheap: the model itself loads at the first prediction."""
    options = options or Options()
    configured = settings()
    name = configured.aliases.get(name, name)
    if name in configured.endpoints:
        return _module(ENDPOINTS).build(name, options)
    if family := FAMILIES.get(name.partition("/")[0]):
        return _module(family).build(name, options)
    folder = checkpoint.folders().get(name) or Path(name).expanduser()
    if not name or not checkpoint.is_checkpoint(folder):
        raise unknown("detector", name, listed_names())
    saved = checkpoint.read(folder)
    if saved.manifest.kind not in CHECKPOINT_KINDS:
        raise InputError(f"The checkpoint {folder} is of an unknown kind, {saved.manifest.kind!r}. Upgrade sarcdemo.")
    return _module(CHECKPOINT_KINDS[saved.manifest.kind]).from_checkpoint(name, saved)


def listed_names() -> list[str]:
    """The detectors on offer: the only names that a visitor may use."""
    configured = settings()
    in_families = [name for family in dict.fromkeys(FAMILIES.values()) for name in _module(family).listed()]
    chosen = [*configured.default_detectors, *configured.default_picture_detectors]
    return list(
        dict.fromkeys([*checkpoint.folders(), *configured.aliases, *configured.endpoints, *in_families, *chosen])
    )


def describe(name: str, options: Options | None = None) -> DetectorInfo:
    """Never raises, so that one damaged checkpoint does not empty a list."""
    try:
        return load(name, options).info
    except SarcdemoError as error:
        return DetectorInfo(name, "Cannot be loaded.", unavailable=str(error))


def _module(name: str) -> ModuleType:
    return import_module(f"sarcdemo.detectors.{name}")
