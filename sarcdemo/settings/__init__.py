"""The home folder, and the settings in `sarcdemo.toml`."""

import os
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat

from sarcdemo.core import MODES, Mode
from sarcdemo.errors import InputError, is_out_of_room, no_room, unknown
from sarcdemo.files import read_toml
from sarcdemo.settings.backup import Backup
from sarcdemo.settings.llms import Api, Endpoint, Price
from sarcdemo.settings.promotions import Promotion, read_promotions
from sarcdemo.settings.prompts import Prompt, PromptName
from sarcdemo.settings.section import Section
from sarcdemo.settings.sharing import Sharing

DEFAULT_DETECTOR = "general"
SMALL_LLM = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"


class Settings(Section):
    default_detector: str = DEFAULT_DETECTOR  # for commands and endpoints that name none
    default_detectors: tuple[str, ...] = (DEFAULT_DETECTOR, "general-llm", SMALL_LLM)
    default_picture_detectors: tuple[str, ...] = (DEFAULT_DETECTOR, "cue")
    memory_budget_gb: PositiveFloat | None = None  # for loaded models; half of the machine's memory if unset
    aliases: dict[str, str] = Field(default_factory=dict)
    endpoints: dict[str, Endpoint] = Field(default_factory=dict)
    prices: dict[str, Price] = Field(default_factory=dict)
    prompts: dict[PromptName, Prompt] = Field(default_factory=dict)
    api: Api = Api()
    sharing: Sharing = Sharing()
    backup: Backup = Backup()


def home(*parts: str) -> Path:
    """Get the folder that holds everything stored, or a folder below it, and make it if need be."""
    folder = _home_path().joinpath(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        reason = None if os.access(folder, os.W_OK) else "Permission denied"
    except OSError as error:
        if is_out_of_room(error):
            raise no_room(folder, error.strerror) from error
        reason = error.strerror
    if reason:
        raise InputError(f"Cannot write to {folder}: {reason}. Set SARCDEMO_HOME to a folder that you can write to.")
    return folder


def _home_path() -> Path:
    return Path(os.environ.get("SARCDEMO_HOME") or user_data_path("sarcdemo")).expanduser().absolute()


def settings_file() -> Path | None:
    """Find `sarcdemo.toml` in the working folder, or else in the home."""
    return next((path for folder in (Path.cwd(), _home_path()) if (path := folder / "sarcdemo.toml").is_file()), None)


def settings() -> Settings:
    """Read the settings, afresh at each call, so that an edit needs no restart."""
    return settings_after(read_promotions(_home_path()))


def settings_after(promotions: list[Promotion]) -> Settings:
    path = settings_file()
    configured = read_toml(path, Settings) if path else Settings()
    for promotion in promotions:
        changes = {
            key: promotion.applied_to(getattr(configured, key))
            for key in ("default_detectors", "default_picture_detectors")
        }
        configured = configured.model_copy(update=changes | {"default_detector": promotion.detector})
    return configured


def all_modes() -> dict[str, Mode]:
    """List the built-in prompting modes, and those under [prompts], by name."""
    return MODES | {name: prompt.mode(name) for name, prompt in settings().prompts.items()}


def mode_named(name: str | Mode) -> Mode:
    """Look a mode up by its name. A Mode is returned as it is."""
    if isinstance(name, Mode):
        return name
    if name not in (modes := all_modes()):
        raise unknown("mode", name, modes)
    return modes[name]


def price_of(name: str, input_tokens: int, output_tokens: int) -> float | None:
    """Price a detector's tokens in dollars; None if [prices] has neither its name nor an alias of it."""
    configured = settings()
    aliases = [alias for alias, target in configured.aliases.items() if target == name]
    for known in (name, configured.aliases.get(name, name), *aliases):
        if price := configured.prices.get(known):
            return (input_tokens * price.input + output_tokens * price.output) / 1e6
    return None


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))
