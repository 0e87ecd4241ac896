"""The grid of verdicts: a row for each detector, and for LLMs a column for each mode."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sarcdemo.core import MODES, DetectorInfo, Verdict
from sarcdemo.predicting.compare import Cell
from sarcdemo.ui.markup import Markup, render, tone
from sarcdemo.ui.widgets import evidence, flagging
from sarcdemo.ui.widgets.comparing import scores
from sarcdemo.ui.widgets.flagging import Case

LEANINGS = {"sarcastic": "sarcastic", "sincere": "not sarcastic"}


@dataclass
class BoardRow:
    name: str
    info: DetectorInfo
    places: dict[str | None, int] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """An LLM's own name, without its family and maker."""
        return self.name.rpartition("/")[2] if self.name.startswith(("hf/", "openai/", "anthropic/")) else self.name

    @cached_property
    def scores(self) -> str | None:
        return scores.line(self.info)


@dataclass(frozen=True)
class Summary:
    headline: str
    details: list[str]
    majority: str = ""  # a tone
    odd_one: str = ""  # the tone that goes against it


def summarise(verdicts: Sequence[Verdict], expected: int) -> Summary:
    tones = Counter(tone(verdict.prediction) for verdict in verdicts)
    answered, waiting = len(verdicts) - tones["none"], expected - len(verdicts)
    most, least = sorted(LEANINGS, key=lambda leaning: -tones[leaning])
    details = [
        f"{count} {one if count == 1 else several}"
        for count, one, several in (
            (tones[least] if tones[least] < tones[most] else 0, "disagrees", "disagree"),
            (tones["unsure"] if tones[most] else 0, "is unsure", "are unsure"),
            (tones["none"] if answered else 0, "gave no verdict", "gave no verdict"),
            (waiting if answered else 0, "still to come", "still to come"),
        )
        if count
    ]
    if not answered:
        return Summary("Asking the detectors…" if waiting else "No detector gave a verdict", details)
    if not tones[most]:
        return Summary("Too close to call", details, "unsure")
    if tones[most] == tones[least]:
        return Summary(f"Split: {_say(tones[most])} sarcastic, {_say(tones[least])} not", details, "unsure")
    verb = "says" if tones[most] == 1 else "say"
    return Summary(f"{tones[most]} of {answered} {verb} {LEANINGS[most]}", details, most, least)


def _say(count: int) -> str:
    return "1 says" if count == 1 else f"{count} say"


def rows_of(cells: Sequence[Cell]) -> list[BoardRow]:
    rows: dict[str, BoardRow] = {}
    for place, cell in enumerate(cells):
        rows.setdefault(cell.name, BoardRow(cell.name, cell.detector.info)).places[cell.mode] = place
    return list(rows.values())


def frame(cells: Sequence[Cell], case: Case | None) -> Markup:
    """Draw the grid with its cells empty. Without a case, it shows which detectors will be asked."""
    rows = rows_of(cells)
    return render(
        "comparing/board.html",
        case=case,
        trained=[row for row in rows if None in row.places],
        prompted=[row for row in rows if None not in row.places],
        modes={cell.mode: MODES[cell.mode] for cell in cells if cell.mode},
    )


def arrival(case: Case, place: int, expected: int) -> dict[str, str]:
    """The parts of the frame that change when a verdict arrives."""
    verdict = case.verdicts[place]
    prediction = verdict.prediction
    can_be_wrong = prediction.status not in ("error", "unsupported")
    flag = flagging.button(case, place) if can_be_wrong else None
    parts = {
        "summary": render("comparing/summary.html", summary=summarise(case.in_order(), expected)),
        f"cell-{place}": render("comparing/cell.html", prediction=prediction, place=place, flag=flag),
        f"evidence-{place}": evidence.show(verdict),
    }
    return {name: str(html) for name, html in parts.items()}


def picture_words(words: str) -> dict[str, str]:
    return {"words": str(render("comparing/picture_words.html", words=words))}
