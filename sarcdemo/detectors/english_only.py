"""Keeps a model that learnt only from English from labelling posts in other languages."""

from abc import abstractmethod
from collections.abc import Sequence

from sarcdemo.core import Detector, Post, Prediction
from sarcdemo.data.language import foreign_language


class LanguageChecked(Detector):
    """A detector that, when it is `english_only`, refuses posts that are clearly in another language."""

    @abstractmethod
    def judge(self, posts: Sequence[Post]) -> list[Prediction]:
        """Predict the posts that it did not refuse."""

    def refusal(self, post: Post) -> Prediction | None:
        if not self.english_only or not (language := foreign_language(post.text)):
            return None
        message = f"The post seems to be in {language}, and this model was trained only on English."
        return Prediction("unsupported", message=message, language=language)

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        refusals = [self.refusal(post) for post in posts]
        accepted = [post for post, refusal in zip(posts, refusals, strict=True) if refusal is None]
        answers = iter(self.judge(accepted) if accepted else [])
        return [refusal or next(answers) for refusal in refusals]
