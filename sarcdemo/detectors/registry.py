"""Turns a name into a detector."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sarcdemo.core import Detector, DetectorInfo, Options
from sarcdemo.detectors import cascade, classifier, cue, predictions_file, vote
from sarcdemo.detectors.baselines import trivial
from sarcdemo.detectors.custom import names
from sarcdemo.detectors.fusion import FusionDetector
from sarcdemo.detectors.prompted import api_family, local_family
from sarcdemo.detectors.trained import TrainedDetector
from sarcdemo.errors import InputError, SarcdemoError, unknown
from sarcdemo.models.clip.spec import CueSpec
from sarcdemo.models.fusion.spec import FusionSpec
from sarcdemo.models.registry import KINDS
from sarcdemo.runtime import checkpoint, hub_checkpoints
from sarcdemo.settings import mode_named, settings


@dataclass(frozen=True)
class Family:
    """The detectors whose names share the part before the first slash."""

    build: Callable[[str, Options], Detector]  # from the whole name, without loading a model
    listed: Callable[[], list[str]] = list  # the names to offer


FAMILIES: dict[str, Family] = {
    "cue": Family(cue.build, lambda: [cue.NAME]),
    "hf": Family(local_family.build, local_family.listed),
    "openai": Family(api_family.build, api_family.listed),
    "anthropic": Family(api_family.build, api_family.listed),
    "classifier": Family(classifier.build),
    "vote": Family(lambda name, options: vote.build(name, options, load)),
    "cascade": Family(lambda name, options: cascade.build(name, options, load), cascade.listed),
    "predictions": Family(predictions_file.build),
    "baseline": Family(trivial.build, trivial.listed),
}


def load(name: str, options: Options | None = None) -> Detector:
    """Return the detector of this name. It is cheap, since the model loads at the first prediction."""
    options = options or Options()
    mode_named(options.mode)  # a misspelt mode is refused, even by a detector that would ignore it
    configured = settings()
    name = configured.aliases.get(name, name)
    if name in configured.endpoints:
        return api_family.build(name, options)
    family = FAMILIES.get(name.partition("/")[0])
    if users_own := names.find(name, in_a_family=family is not None):
        return users_own
    if family:
        return family.build(name, options)
    folder = checkpoint.folders().get(name) or Path(name).expanduser()
    if name.startswith(hub_checkpoints.PREFIX) and not checkpoint.is_checkpoint(folder):
        folder = hub_checkpoints.fetch(name)
    if not name or not checkpoint.is_checkpoint(folder):
        raise unknown("detector", name, listed_names())
    saved = checkpoint.read(folder)
    if saved.manifest.kind not in KINDS:
        raise InputError(f"The checkpoint {folder} is of an unknown kind, {saved.manifest.kind!r}. Upgrade sarcdemo.")
    spec = KINDS[saved.manifest.kind].spec
    if spec is CueSpec:
        return cue.CueDetector(name, saved)
    if issubclass(spec, FusionSpec):
        return FusionDetector(name, saved, spec)
    return TrainedDetector(name, saved, options.any_language, options.float32)


def listed_names() -> list[str]:
    """The detectors on offer: the only names that a visitor may use."""
    configured = settings()
    in_families = [name for family in FAMILIES.values() for name in family.listed()]
    chosen = [*configured.default_detectors, *configured.default_picture_detectors]
    return list(
        dict.fromkeys([*checkpoint.folders(), *configured.aliases, *configured.endpoints, *in_families, *chosen])
    )


def describe(name: str, options: Options | None = None) -> DetectorInfo:
    """Describe a detector, or say why it cannot be loaded, so that one damaged checkpoint does not empty a list."""
    try:
        return load(name, options).info
    except SarcdemoError as error:
        return DetectorInfo(name, "Cannot be loaded.", unavailable=str(error))
