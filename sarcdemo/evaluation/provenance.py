"""Records the software that a run's numbers came from."""

import platform
import sys
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version

from sarcdemo.evaluation.results import Provenance

PACKAGES = (
    *("sarcdemo", "torch", "transformers", "peft", "bitsandbytes", "onnxruntime", "open_clip_torch", "rapidocr"),
    *("openai", "anthropic", "scikit-learn", "numpy", "statsmodels"),
)


def provenance(seconds: float) -> Provenance:
    versions = {"python": platform.python_version()}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    machine = f"{platform.system()} {platform.machine()}"
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        machine += f", {torch.cuda.get_device_name()}"
    finished = datetime.now(UTC).isoformat(timespec="seconds")
    return Provenance(finished=finished, seconds=round(seconds, 1), versions=versions, platform=machine)
