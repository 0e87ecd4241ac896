from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table in a TOML file. A misspelt key is an error rather than a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True)
