"""What the trained classifiers of posts with pictures share."""

from abc import abstractmethod
from collections.abc import Sequence

from sarcdemo.core import Detector, Post, Prediction


class PictureClassifier(Detector):
    """Answers `unsupported` for a post that lacks what the model reads, and gives the model the rest."""

    chunk_size = 64

    def answer(self, posts: Sequence[Post]) -> list[Prediction]:
        refusals = [self._refusal(post) for post in posts]
        readable = [post for post, refusal in zip(posts, refusals, strict=True) if refusal is None]
        answers = iter(self._predict(readable) if readable else [])
        return [refusal or next(answers) for refusal in refusals]

    def _refusal(self, post: Post) -> Prediction | None:
        if self.info.needs_picture and post.image is None:
            return Prediction("unsupported", message="This model needs a picture, and the post has none.")
        if not self.info.needs_picture and not post.text.strip():
            return Prediction("unsupported", message="This model reads text, and the post has none.")
        return None

    @abstractmethod
    def _predict(self, posts: Sequence[Post]) -> list[Prediction]: ...
