"""What a kind of model provides, so that training and the registry need know nothing else about it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from sarcdemo.runtime.checkpoint import Checkpoint, Manifest
from sarcdemo.settings.section import Section

if TYPE_CHECKING:
    from sarcdemo.models.text_model import TextModel

SpecT = TypeVar("SpecT", bound=Section)


@dataclass(frozen=True)
class TrainingSetup:
    texts: Iterable[str]  # the training texts, for a vocabulary
    datasets: str  # their datasets' names, for the summary
    device: str
    compile: bool  # run the model's layers through torch.compile


@dataclass(frozen=True)
class TextKind(Generic[SpecT]):
    """A kind of text classifier. Its functions import torch themselves, so that start-up does not."""

    spec: type[SpecT]  # checks a recipe's [model] table
    create: Callable[[SpecT, TrainingSetup], tuple["TextModel", Manifest]]  # untrained, and how to rebuild it
    load: Callable[[SpecT, Checkpoint], "TextModel"]  # trained, and ready to predict
