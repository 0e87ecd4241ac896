"""The grid of verdicts: a row for each detector, and for LLMs a column for each mode."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sarcdemo.core import NON_SARCASTIC, SARCASTIC, DetectorInfo
from sarcdemo.evaluation.measured import Measured
from sarcdemo.evaluation.summary import summarise
from sarcdemo.predicting.compare import Cell
from sarcdemo.runtime.downloads import Download
from sarcdemo.ui.markup import Markup, render
from sarcdemo.ui.widgets import evidence, flagging
from sarcdemo.ui.widgets.flagging import Case

Scores = Sequence[Measured | None]  # by place
DISSENT = {SARCASTIC: "sincere", NON_SARCASTIC: "sarcastic"}  # the tone that goes against a label


@dataclass
class BoardRow:
    name: str
    info: DetectorInfo
    places: dict[str | None, int] = field(default_factory=dict)  # by mode
    scores: dict[str | None, Measured] = field(default_factory=dict)  # of the modes that were measured

    @property
    def title(self) -> str:
        """An LLM's own name, without its family and maker."""
        return self.name.rpartition("/")[2] if self.name.startswith(("hf/", "openai/", "anthropic/")) else self.name


def rows_of(cells: Sequence[Cell], scores: Scores) -> list[BoardRow]:
    rows: dict[str, BoardRow] = {}
    for place, (cell, score) in enumerate(zip(cells, scores, strict=True)):
        row = rows.setdefault(cell.name, BoardRow(cell.name, cell.detector.info))
        row.places[cell.mode] = place
        if score:
            row.scores[cell.mode] = score
    return list(rows.values())


def frame(cells: Sequence[Cell], scores: Scores, case: Case | None) -> Markup:
    """Draw the grid with its cells empty. Without a case, it shows which detectors will be asked."""
    rows = rows_of(cells, scores)
    return render(
        "comparing/board.html",
        case=case,
        trained=[row for row in rows if None in row.places],
        prompted=[row for row in rows if None not in row.places],
        modes={cell.mode: cell.detector.prompting for cell in cells if cell.mode},
    )


def arrival(case: Case, place: int, scores: Scores) -> dict[str, str]:
    """The parts of the frame that change when a verdict arrives."""
    verdict = case.verdicts[place]
    prediction = verdict.prediction
    can_be_wrong = prediction.status not in ("error", "unsupported")
    flag = flagging.button(case, place) if can_be_wrong else None
    parts = {
        "summary": render("comparing/summary.html", summary=summarise(case.verdicts, scores), dissent=DISSENT),
        f"cell-{place}": render("comparing/cell.html", prediction=prediction, place=place, flag=flag),
        f"evidence-{place}": evidence.show(verdict),
    }
    return {name: str(html) for name, html in parts.items()}


def download(now: Download) -> dict[str, str]:
    """Say how far the downloads are. They are not named, since one may be another person's."""
    return {"download": f"Downloading a model: {now.done:,} of {now.total:,} MB." if now.total else ""}


def picture_words(words: str) -> dict[str, str]:
    return {"words": str(render("comparing/picture_words.html", words=words))}
