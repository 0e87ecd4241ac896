"""Where annotations are backed up."""

from pathlib import Path
from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from sarcdemo.settings.section import Section

FOLDER_VARIABLE = "SARCDEMO_BACKUP_DIR"
DATASET_VARIABLE = "SARCDEMO_BACKUP_DATASET"


class Backup(Section):
    """The [backup] table. `SARCDEMO_BACKUP_DIR` and `SARCDEMO_BACKUP_DATASET` override `folder` and `dataset`."""

    folder: Path | None = None
    dataset: str | None = Field(default=None, pattern=r"^[\w.-]+/[\w.-]+$")  # a private dataset on the Hub
    every_seconds: PositiveFloat = 60  # between uploads to a dataset, looks at other copies' files, and retries

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.folder and self.dataset:
            raise ValueError("set either a backup folder or a backup dataset, not both")
        return self
