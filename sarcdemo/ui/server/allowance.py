"""Which detectors a visitor may run, and at whose cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event

from sarcdemo.core import Detector, Mode, Options, Post, Prediction, Verdict
from sarcdemo.detectors import registry
from sarcdemo.detectors.prompted.budget import Settle, charged_to
from sarcdemo.errors import InputError, SarcdemoError, unknown
from sarcdemo.predicting import compare
from sarcdemo.predicting.compare import Cell
from sarcdemo.runtime import hub
from sarcdemo.settings import SMALL_LLM, price_of, settings
from sarcdemo.storage import budget
from sarcdemo.ui.server import zero_gpu
from sarcdemo.ui.server.access import PATH, Visitor

MAX_VISITOR_CELLS = 12
OWN_KEY = "Enter a key of your own under “Detectors and settings”."
SEND_THE_TOKEN = "Check its spelling, or send the owner's token as `Authorization: Bearer TOKEN` to use any detector."


@dataclass(frozen=True)
class BarredCell(Cell):
    reason: str

    def judge(self, post: Post) -> Verdict:
        return Verdict(self.name, self.mode, None, Prediction("error", message=self.reason))


@dataclass(frozen=True)
class BudgetedCell(Cell):
    """Charges each request that uses a key of the owner's to the visitors' daily budget."""

    def judge(self, post: Post) -> Verdict:
        with charged_to(self):
            return super().judge(post)

    def reserve(self, name: str, dollars: float, stop: Event) -> Settle:
        if not any(part.info.name == name and _uses_owners_key(part) for part in self.detector.parts()):
            return lambda _: None
        day = budget.today()
        if not budget.reserve(day, dollars, settings().sharing.daily_budget_dollars):
            raise SarcdemoError(f"Today's budget for visitors is used up. {OWN_KEY}")
        return lambda charged: budget.settle(day, dollars, dollars if charged is None else charged)


def offered(visitor: Visitor) -> list[str]:
    chosen = settings().sharing.detectors
    if visitor.is_owner:
        return list(dict.fromkeys([*registry.listed_names(), *(chosen or ())]))
    return registry.listed_names() if chosen is None else list(chosen)


def check_listed_for_script(visitor: Visitor, names: Sequence[str]) -> None:
    """Refuse an unlisted name from a local script, which is probably the owner's and only lacks the token."""
    if visitor.is_local and (unlisted := [name for name in names if name not in offered(visitor)]):
        name = "A path" if PATH.search(unlisted[0]) else repr(unlisted[0][:100])  # visitors are shown no path
        raise InputError(f"{name} is not among those of `sarcdemo detectors`. {SEND_THE_TOKEN}")


def plan(
    visitor: Visitor, names: Sequence[str], modes: Sequence[str | Mode], options: Options, posts: int = 1
) -> list[Cell]:
    """Plan a comparison of each of `posts` within the visitor's rights. A name is checked before it is looked up."""
    if not visitor.is_owner:
        allowed = offered(visitor)
        if strangers := [name for name in names if name not in allowed]:
            raise unknown("detector", strangers[0][:100], allowed)
        if options.pool != Options().pool:
            raise InputError(f"Only the owner may choose where examples come from. Use {Options().pool!r}.")
        count_model_run(visitor, "comparisons", posts)
    cells = compare.plan(names, modes, options)
    if not visitor.is_owner and len(cells) > MAX_VISITOR_CELLS:
        raise InputError(
            f"A visitor may compare {MAX_VISITOR_CELLS} verdicts at once. Choose fewer detectors or modes."
        )
    return [_within_rights(cell, visitor, options) for cell in cells]


def count_model_run(visitor: Visitor, what: str, amount: int = 1) -> None:
    visitor.count(what, settings().sharing.comparisons_per_minute, amount)


def _within_rights(cell: Cell, visitor: Visitor, options: Options) -> Cell:
    if reason := obstacle(cell.detector, visitor, options):
        return BarredCell(cell.name, cell.mode, cell.detector, reason)
    if not visitor.is_owner and not options.api_key and any(map(_uses_owners_key, cell.detector.parts())):
        return BudgetedCell(cell.name, cell.mode, cell.detector)
    return zero_gpu.placed(cell, options)


def obstacle(detector: Detector, visitor: Visitor, options: Options) -> str | None:
    """Say why this visitor cannot run the detector and how to turn it on, or return None if they can."""
    if visitor.is_owner:
        return detector.info.unavailable
    for part in detector.parts():
        if part.repository and f"hf/{part.repository}" != SMALL_LLM and not hub.is_cached(part.repository):
            return "It is a large download, which only the owner can start, by running it once."
        if _uses_owners_key(part) and not options.api_key:
            if part.info.unavailable or not settings().sharing.daily_budget_dollars:
                return f"Needs an API key. {OWN_KEY}"
            if price_of(part.info.name, 0, 0) is None:
                return f"The owner has set no price for it, so the visitors' budget cannot cover it. {OWN_KEY}"
    return detector.info.unavailable


def _uses_owners_key(part: Detector) -> bool:
    """Whether the part needs an API key, which is the owner's unless a visitor gives one."""
    endpoint = settings().endpoints.get(part.info.name)
    return part.info.remote and (endpoint is None or endpoint.api_key_variable is not None)
