"""`checkpoint/USER/NAME`: a checkpoint on the Hugging Face Hub. Only its data is downloaded, never any code."""

import re
from functools import cache
from pathlib import Path

from sarcdemo.errors import InputError
from sarcdemo.runtime import checkpoint, hub

PREFIX = "checkpoint/"
REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
FILES = (checkpoint.MANIFEST, checkpoint.WEIGHTS, checkpoint.SEEN, checkpoint.CARD)


@cache  # the Hub is asked once, so a process keeps to one version
def fetch(name: str) -> Path:
    """Return the folder of the checkpoint with this name, which may end in @REVISION."""
    repository, _, revision = name.removeprefix(PREFIX).partition("@")
    if not REPOSITORY.fullmatch(repository):
        raise InputError(f"{name} is not a checkpoint's folder. For one on the Hub, write {PREFIX}USER/NAME.")
    folder = hub.fetch_newest(repository, FILES, revision or None)
    if not checkpoint.is_checkpoint(folder):
        raise InputError(
            f"{repository} holds no sarcdemo checkpoint. If it is a text classifier, use classifier/{repository}."
        )
    return folder
