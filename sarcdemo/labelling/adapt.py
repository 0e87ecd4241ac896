"""The `adapt` job: learns from the review of a labelled file's sample, and labels the file again if that is better."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sarcdemo.core import SARCASTIC, Example, Post
from sarcdemo.errors import InputError
from sarcdemo.files import sha256_of, validated
from sarcdemo.labelling import review
from sarcdemo.labelling import run as labelling
from sarcdemo.labelling.formatting import counted, duration
from sarcdemo.labelling.request import Request
from sarcdemo.labelling.tally import Drawn, Summary
from sarcdemo.training.adapting import reviews, timing
from sarcdemo.training.adapting import run as adapting
from sarcdemo.training.adapting.comparison import Comparison

STAND_IN = "fast"  # adapted for a file whose own detector cannot learn


class Adaptation(BaseModel):
    """What an `adapt` job is asked to do. It holds no post."""

    label: Request  # of the job whose file was reviewed
    summary: Summary  # and its result
    answers: list[review.Answer]

    @property
    def parent(self) -> str:
        """Name the checkpoint that learns: the detector, or else its first part that can, or else the stand-in."""
        names = [self.label.detector, *(part.info.name for part in self.label.load_detector().parts())]
        return next(filter(reviews.can_learn, names), STAND_IN)

    def sample(self) -> list[Drawn]:
        return review.sample_of(self.summary)

    def usable_reviews(self) -> reviews.Reviews:
        answered = zip(self.sample(), self.answers, strict=False)
        return reviews.usable(self.parent, [Example(_post(drawn), answer) for drawn, answer in answered if answer])

    def check_source(self) -> None:
        source = self.label.source
        if not source.is_file() or self.label.sha256 not in (None, sha256_of(source)):
            raise InputError(f"{source.name} is gone, or has changed. Label it again; your review will still count.")


def plan(asked: Adaptation) -> tuple[list[str], bool]:
    """Say what adapting will do, what it needs and how long it will take, and whether it can start."""
    asked.check_source()
    detector, parent, usable = asked.label.detector, asked.parent, asked.usable_reviews()
    lines = [] if parent == detector else [f"{detector} cannot learn, so {parent} will, and is compared with it."]
    if shortfall := usable.shortfall():
        return [*lines, shortfall, *usable.notes], False
    lines += [f"It will learn from your {counted(len(usable.examples), 'reviewed post')}.", *usable.notes]
    if (pace := timing.seconds_a_post(usable.parent, usable.posts)) is None:
        return [*lines, f"The model of {parent} is downloaded first, so the time cannot be told yet."], True
    learning, again = timing.START_SECONDS + pace * len(usable.examples), pace * asked.summary.posts
    time = f"Time, by a short trial: {duration(learning)} to learn, and {duration(again)} to label the file again."
    return [*lines, time], True


def run_job(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Give the result of learning. If the file was labelled again, `label` is that request and `summary` its result."""
    asked = validated(Adaptation, request, "The adapt job")
    asked.check_source()
    result = adapting.once(folder, lambda: _learn(asked, folder))
    if not Comparison.model_validate(result["comparison"]).is_better:
        return result
    changes = {
        "detector": result["detector"],
        "output": Path(Path(asked.summary.output).name),
        "threshold": None,
        "any_language": not asked.summary.other_language,  # so that the same rows are posts, and the sample holds
    }
    again = asked.label.model_copy(update=changes).model_dump(mode="json")
    return result | {"label": again, "summary": labelling.run_job(again, folder)}


def _learn(asked: Adaptation, folder: Path) -> dict[str, Any]:
    usable, label = asked.usable_reviews(), asked.label
    usable.require_enough("Review more posts.")
    rival = None
    if label.threshold or asked.parent != label.detector:
        rival = label.detector + f" at {label.threshold}" * bool(label.threshold), _verdicts(asked)
    return adapting.learn(usable, adapting.new_name(asked.parent, ending="adapted"), folder, rival=rival)


def _verdicts(asked: Adaptation) -> dict[Post, bool]:
    """Give the file's verdicts on the reviewed posts. One that is missing counts as wrong, as in a benchmark."""
    answered = zip(asked.sample(), asked.answers, strict=False)
    return {
        _post(drawn): drawn.label == SARCASTIC if drawn.label else answer != SARCASTIC for drawn, answer in answered
    }


def _post(drawn: Drawn) -> Post:
    return Post(drawn.text, context=drawn.context)
