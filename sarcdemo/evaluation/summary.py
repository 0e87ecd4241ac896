"""Sums up several verdicts on one post, led by that of the best measured detector."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sarcdemo.core import SARCASTIC, Prediction, Verdict
from sarcdemo.evaluation.measured import BENCHMARKS, Measured

WAITING = "Asking the detectors…"
UNPROVEN = "None of the detectors that answered has been shown to beat guessing on our benchmarks."


@dataclass(frozen=True)
class Summary:
    headline: str
    details: list[str]  # how the other verdicts fall
    reason: str = ""  # whose verdict leads, or why none does
    leader: Verdict | None = None


def summarise(verdicts: Mapping[int, Verdict], scores: Sequence[Measured | None]) -> Summary:
    """Sum up the verdicts so far. They go by their place in `scores`, which has every detector that was asked."""
    waiting = len(scores) - len(verdicts)
    to_come = [f"{waiting} still to come"] if waiting else []
    for place in ranking(scores):
        if place not in verdicts:  # no lesser verdict leads meanwhile, only to be replaced
            return Summary(WAITING, to_come)
        if (leader := verdicts[place]).prediction.label:
            others = [verdict.prediction for at, verdict in verdicts.items() if at != place]
            name = f"{leader.detector} ({leader.mode})" if leader.mode else leader.detector
            reason = f"According to {name}, the best measured detector that answered."
            return Summary(_headline(leader.prediction), _against(leader.prediction, others) + to_come, reason, leader)
    predictions = [verdict.prediction for verdict in verdicts.values()]
    if not any(prediction.label for prediction in predictions):
        return Summary(WAITING if waiting else "No detector gave a verdict", [])
    return Summary("No proven verdict", _tally(predictions) + to_come, UNPROVEN)


def ranking(scores: Sequence[Measured | None]) -> list[int]:
    """Order the places of the detectors that beat chance, the best first, by the benchmarks that they all share."""
    proven = {place: score for place, score in enumerate(scores) if score and score.beats_chance}
    shared = [name for name in BENCHMARKS if all(name in score.figures for score in proven.values())]
    if not shared:  # then only the breadth of the evidence can be compared
        return sorted(proven, key=lambda place: -len(proven[place].figures))
    return sorted(proven, key=lambda place: -proven[place].lower_bound(shared))


def _leaning(prediction: Prediction) -> str:
    return "sarcastic" if prediction.label == SARCASTIC else "not sarcastic"


def _headline(prediction: Prediction) -> str:
    return f"Unsure, leaning {_leaning(prediction)}" if prediction.unsure else _leaning(prediction).capitalize()


def _against(lead: Prediction, others: Sequence[Prediction]) -> list[str]:
    sure = Counter(each.label == lead.label for each in others if each.label and not each.unsure)
    agreement = _counted(sure[True], "other agrees", "others agree") + _counted(sure[False], "disagrees", "disagree")
    return agreement + _undecided(others)


def _tally(predictions: Sequence[Prediction]) -> list[str]:
    answered = sum(each.label is not None for each in predictions)
    sure = Counter(_leaning(each) for each in predictions if each.label and not each.unsure)
    return [
        f"{count} of {answered} {'says' if count == 1 else 'say'} {leaning}" for leaning, count in sure.most_common()
    ] + _undecided(predictions)


def _undecided(predictions: Sequence[Prediction]) -> list[str]:
    unsure, silent = sum(each.unsure for each in predictions), sum(each.label is None for each in predictions)
    return _counted(unsure, "is unsure", "are unsure") + _counted(silent, "gave no verdict", "gave no verdict")


def _counted(count: int, one: str, several: str) -> list[str]:
    return [f"{count} {one if count == 1 else several}"] if count else []
