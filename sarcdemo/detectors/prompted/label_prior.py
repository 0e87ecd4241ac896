"""A local model's label prior: how far it leans to one label whatever the post, measured on a few balanced posts."""

import json
import math
from dataclasses import replace
from statistics import fmean

from sarcdemo import progress
from sarcdemo.core import Detector, Post, Prediction, digest, label_of
from sarcdemo.errors import UnavailableError
from sarcdemo.files import replacing
from sarcdemo.settings import home

VERSION = 1  # of the method
# Model-written for this purpose, and in no dataset. They are sarcastic and sincere by turns, in varied styles.
REFERENCE_POSTS = (
    Post("Lovely, a parking fine on my birthday. Just what I asked for.", context=("Is that a ticket on your car?",)),
    Post("The library is shut on Monday, so I'll return the books today.", context=("Any plans for the afternoon?",)),
    Post("oh sure, because shouting at the referee always changes the score", context=("He should have protested.",)),
    Post("@user thank you!! the soup recipe turned out really well", context=("Did anyone try it yet?",)),
    Post("Council bravely fixes pothole after only eleven years", context=("What's in the local paper?",)),
    Post("I disagree. That study was too small to show what you claim.", context=("The research proves my point.",)),
    Post("nothing beats a 6am fire drill in the sleet #blessed", context=("How is life in the dorms?",)),
    Post("So tired of this cough, I barely slept last night", context=("You look worn out.",)),
)


def logistic(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2  # in a form that cannot overflow


def log_odds_of(prediction: Prediction) -> float:
    sarcastic, sincere = prediction.extras["log_likelihoods"].values()
    return sarcastic - sincere


def identity() -> list[object]:
    return [VERSION, *(post.key for post in REFERENCE_POSTS)]


class LabelPrior:
    """Corrects one model's scores in one mode. `uncorrected` is that detector, without the correction."""

    def __init__(self, uncorrected: Detector) -> None:
        self._uncorrected = uncorrected
        self._known: dict[tuple[bool, bool], float] = {}

    def corrected(self, prediction: Prediction, post: Post) -> Prediction:
        """Subtract the prior from the score's log-odds. The raw answer is kept as evidence."""
        if prediction.status != "ok":
            return prediction
        form = bool(post.context), bool(post.image)  # each changes the prompt, and so the prior
        if form not in self._known:
            self._known[form] = self._recall_or_measure(*form)
        prior = self._known[form]
        score = logistic(log_odds_of(prediction) - prior)
        raw = {"uncorrected": {"label": prediction.label, "score": prediction.score}, "label_prior": logistic(prior)}
        return replace(prediction, label=label_of(score >= 0.5), score=score, extras={**prediction.extras, **raw})

    def _recall_or_measure(self, with_context: bool, with_picture: bool) -> float:
        detector = self._uncorrected
        path = home("priors") / f"{digest([detector.fingerprint, identity(), with_context, with_picture])}.json"
        if not path.exists():
            progress.report(f"Measuring the label prior of {detector.info.name}")
            answers = detector.answer(reference_posts(with_context, with_picture))
            if not (log_odds := [log_odds_of(each) for each in answers if each.status == "ok"]):
                raise UnavailableError(
                    f"Cannot measure the label prior of {detector.info.name}, so run it with --uncorrected. "
                    f"{answers[0].message}"
                )
            with replacing(path) as draft:
                draft.write_text(json.dumps(fmean(log_odds)))
        return json.loads(path.read_bytes())


def reference_posts(with_context: bool, with_picture: bool) -> list[Post]:
    picture = None
    if with_picture:
        from PIL import Image

        from sarcdemo.data.pictures.loading import load_picture

        picture = load_picture(Image.new("RGB", (64, 64), "grey"))
    return [replace(post, image=picture, context=post.context if with_context else ()) for post in REFERENCE_POSTS]
