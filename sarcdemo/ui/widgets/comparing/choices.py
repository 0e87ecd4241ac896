"""What a person may choose under "Detectors and settings", and what they chose."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field, SecretStr

from sarcdemo.core import DEFAULT_MODE, DetectorInfo, Mode, Options
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.evaluation.measured import NOT_MEASURED, measured, score_line
from sarcdemo.files import validated
from sarcdemo.settings import all_modes, settings
from sarcdemo.settings.prompts import Prompt
from sarcdemo.ui.markup import Markup, render
from sarcdemo.ui.server import allowance
from sarcdemo.ui.server.access import Visitor

Kind = Literal["text", "image"]

SHOTS = (2, 4, 6, 8)
TYPED_MODE = "Your prompt"  # with a space, so that no [prompts.NAME] can have the same name


class Choices(BaseModel):
    kind: Kind = "text"
    detectors: list[str] | None = None  # the defaults if None
    other: str = ""  # a name that the owner typed
    modes: list[str] = [DEFAULT_MODE, "few-shot"]
    prompt: str = ""  # a template that the owner typed
    prompt_labels: str = ""  # its two replies, with a comma between them
    prompt_reasons: bool = False
    shots: int = Field(default=SHOTS[0], le=SHOTS[-1])
    pool: str = Options().pool
    generate: bool = False
    any_language: bool = False
    api_key: SecretStr = SecretStr("")

    def names(self, visitor: Visitor) -> list[str]:
        ticked = default_names(self.kind, visitor) if self.detectors is None else self.detectors
        return [*ticked, self.other.strip()] if self.other.strip() else ticked

    def promptings(self, visitor: Visitor) -> list[str | Mode]:
        """List the modes that are ticked, and the owner's own prompt."""
        if not self.prompt.strip():
            return [*self.modes]
        if not visitor.is_owner:
            raise InputError("Only the owner may write a prompt. Choose among the listed modes.")
        labels = {"labels": self.prompt_labels.split(",")} if self.prompt_labels.strip() else {}
        typed = validated(Prompt, {"template": self.prompt, "reasons": self.prompt_reasons, **labels}, TYPED_MODE)
        return [*self.modes, typed.mode(TYPED_MODE)]

    def options(self) -> Options:
        key = self.api_key.get_secret_value().strip() or None
        return Options(
            shots=self.shots, pool=self.pool, generate=self.generate, api_key=key, any_language=self.any_language
        )


@dataclass(frozen=True)
class Offer:
    name: str
    info: DetectorInfo
    obstacle: str | None
    score: str = NOT_MEASURED

    @property
    def group(self) -> str:
        if self.info.modes:
            return "LLMs behind an API" if self.info.remote else "LLMs on this machine"
        return "Trivial baselines, for comparison" if self.name.startswith("baseline/") else "Trained classifiers"


def default_names(kind: Kind, visitor: Visitor) -> list[str]:
    configured, allowed = settings(), allowance.offered(visitor)
    defaults = configured.default_picture_detectors if kind == "image" else configured.default_detectors
    return [name for name in defaults if name in allowed] or allowed[:1]


def offer(name: str, visitor: Visitor, options: Options) -> Offer:
    try:
        detector = registry.load(name, options)
    except SarcdemoError as error:
        return Offer(name, DetectorInfo(name, "Cannot be loaded."), visitor.fit_to_see(str(error)))
    obstacle = allowance.obstacle(detector, visitor, options)
    return Offer(
        name, detector.info, obstacle and visitor.fit_to_see(obstacle), score_line(measured(name, None, options))
    )


def show(chosen: Choices, visitor: Visitor) -> Markup:
    offers = [offer(name, visitor, chosen.options()) for name in allowance.offered(visitor)]
    groups: dict[str, list[Offer]] = {}
    for each in sorted(offers, key=lambda each: (each.name.startswith("baseline/"), bool(each.info.modes))):
        if chosen.kind == "image" or not each.info.needs_picture:
            groups.setdefault(each.group, []).append(each)
    return render(
        "comparing/choices.html",
        groups=groups,
        chosen=chosen,
        ticked=chosen.names(visitor),
        modes=all_modes(),
        shots=SHOTS,
        pools=_pools() if visitor.is_owner else [],
        is_owner=visitor.is_owner,
    )


def _pools() -> list[str]:
    from sarcdemo.data.catalog import DATASETS

    return list(DATASETS)
