"""The detectors that the owner has made the default, oldest first, so that each step can be taken back."""

from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from sarcdemo.errors import InputError
from sarcdemo.files import replacing

FILE_NAME = "defaults.json"


class Promotion(BaseModel):
    detector: str
    replaces: str | None = None  # its parent, whose place among the page's defaults it takes

    def applied_to(self, names: tuple[str, ...]) -> tuple[str, ...]:
        return (self.detector, *(name for name in names if name not in (self.detector, self.replaces)))


def read_promotions(home: Path) -> list[Promotion]:
    path = home / FILE_NAME
    try:
        return TypeAdapter(list[Promotion]).validate_json(path.read_bytes()) if path.is_file() else []
    except (OSError, ValueError):
        raise InputError(f"Cannot read {path}. Delete it to go back to the default detectors.") from None


def write_promotions(home: Path, promotions: list[Promotion]) -> None:
    with replacing(home / FILE_NAME) as draft:
        draft.write_bytes(TypeAdapter(list[Promotion]).dump_json(promotions, indent=1))
